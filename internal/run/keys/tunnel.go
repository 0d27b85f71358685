package keys

import (
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

const otherTunnel = "Slipway does not know whether this is for the same tunnel, or which routes Cloudflare has for it."

// orderedList is the only list in which the first match decides.
const orderedList = "tunnel.routes"

var tunnelKeys = merge(
	table{
		"enabled": all(
			exposure(turnedOn, "The tunnel's routes are published through Cloudflare.").inResources(),
			outage(turnedOff, "Nothing is published through Cloudflare any more."),
			deletesNamespace,
		),
		"token":       notJudged(set|replaced, otherTunnel),
		"credentials": notJudged(set|replaced, otherTunnel),
		"routes": all(
			exposure(changed, "Anyone on the internet can reach what a new route leads to.").when(publishesMore),
			outage(changed, "Requests for a host name do not reach their Service any more.").when(publishesLess),
			notJudged(changed, "Routes that may match the same request change places, so it may go to another Service.").
				when(swapsRivalRoutes),
		),
		"namespace": data(changed, "The old namespace is deleted, with everything in it.").inResources(),
		"tier":      harmless,
		"image":     runsImage,
		"replicas":  losesRedundancy,
		"timeout":   harmless,

		"tlsSecret":             outage(unset, "What uses the Secret loses its certificate."),
		"tlsSecret.name":        outage(changed, "What uses the Secret by its old name loses its certificate."),
		"tlsSecret.certificate": harmless,
		"tlsSecret.key":         harmless,

		"networkPolicy.enabled": all(
			exposure(turnedOff, "The tunnel's routes can lead to any address that the nodes reach.").inResources(),
			outage(turnedOn, "Routes to origins outside the cluster stop, unless allowTo lists them."),
		),
		"networkPolicy.allowTo": all(
			exposure(added, "The tunnel's routes can lead to more addresses.").when(gains(tunnelOrigins)),
			outage(removed, "Routes to these addresses stop.").when(loses(tunnelOrigins)),
		),
	}.under("tunnel"),
	resourceKeys.under("tunnel"),
	entryKeys("tunnel.routes", "hostname", "path", "service"),
)

func tunnelOrigins(s *settings) []string { return networkTexts(s.Tunnel.NetworkPolicy.AllowTo) }

func publishesMore(c change) bool {
	return leadsElsewhere(c.after.Tunnel.Routes, c.before.Tunnel.Routes)
}
func publishesLess(c change) bool {
	return leadsElsewhere(c.before.Tunnel.Routes, c.after.Tunnel.Routes)
}

// leadsElsewhere tells whether some routes send requests to a service that other routes do not send them to.
func leadsElsewhere(routes, others []config.Route) bool {
	return slices.ContainsFunc(without(routes, others), func(route config.Route) bool {
		first := slices.IndexFunc(others, func(other config.Route) bool { return matchesAllOf(other, route) })
		return first < 0 || others[first].Service != route.Service
	})
}

// matchesAllOf tells whether a route matches every request that another does.
func matchesAllOf(outer, inner config.Route) bool {
	return matchesHostOf(outer, inner) && (outer.Path == "" || outer.Path == inner.Path)
}

func matchesHostOf(outer, inner config.Route) bool {
	suffix, isWildcard := strings.CutPrefix(outer.Hostname, "*")
	return outer.Hostname == inner.Hostname || isWildcard && strings.HasSuffix(inner.Hostname, suffix)
}

// swapsRivalRoutes tells whether two routes change places that share a host name and lead to different services.
func swapsRivalRoutes(c change) bool {
	oldPosition := map[config.Route]int{}
	for position, route := range c.before.Tunnel.Routes {
		oldPosition[route] = position
	}
	kept := slices.DeleteFunc(slices.Clone(c.after.Tunnel.Routes), func(route config.Route) bool {
		_, existed := oldPosition[route]
		return !existed
	})
	for position, route := range kept {
		for _, later := range kept[position+1:] {
			sharesHost := matchesHostOf(route, later) || matchesHostOf(later, route)
			if sharesHost && route.Service != later.Service && oldPosition[later] < oldPosition[route] {
				return true
			}
		}
	}
	return false
}
