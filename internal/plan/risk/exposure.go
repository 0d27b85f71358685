package risk

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// exposure compares who can reach what. It reads the resources and not the config, so it also sees an edit of the program.
func (f *finder) exposure() {
	before, after := doors(f.Before), doors(f.After)
	for _, door := range slices.Sorted(maps.Keys(after)) {
		if more := beyond(after[door], before[door]); more != "" {
			f.add(Exposure, "%s opens to %s.", door, more)
		}
	}
	if fewer := beyond(before[apiDoor], after[apiDoor]); fewer != "" && after[apiDoor] != nil {
		f.add(Outage, "%s closes to %s. %s", apiDoor, unlisted(fewer), lockout)
	}
	f.serverRules()
	f.list(Exposure, "New ways lead in from other networks", pick(f.Changes, kindAndName, func(c change.Change) bool {
		joins := slices.Contains([]string{"upcloud:NetworkPeering", "upcloud:GatewayConnectionTunnel"}, c.Resource.Class())
		return joins && (c.Action == change.Create || c.Touches("peerNetwork", "remoteAddress")) || opensTunnel(c)
	}))
	f.list(Exposure, "More SSH keys get access", pick(f.Changes, title, func(c change.Change) bool {
		return slices.ContainsFunc(c.Fields, func(field change.Field) bool { return field.Path[0] == "authorizedKeys" && field.After != nil })
	}))
	namespaceGoes := map[string]bool{}
	for _, c := range f.Changes {
		if c.Resource.Class() == "kubernetes:Namespace" && c.Action == change.Delete {
			namespaceGoes[plan.Inputs[object](c.Resource).Metadata.Name] = true
		}
	}
	f.list(Exposure, "Network policies are deleted while their pods stay", pick(f.Changes, title, func(c change.Change) bool {
		return c.Resource.Class() == "kubernetes:NetworkPolicy" && c.Action == change.Delete && !namespaceGoes[plan.Inputs[object](c.Resource).Metadata.Namespace]
	}))
}

func opensTunnel(c change.Change) bool {
	return c.Action == change.Create && c.Resource.Kind() == "Deployment" && strings.Contains(c.URN, "slipway:index:Tunnel$")
}

type object struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct {
		Type                     string
		Prune                    bool
		LoadBalancerSourceRanges []string
		Ports                    []struct {
			Port     int
			Protocol string
		}
	}
}

var (
	allIPv4, allIPv6 = netipx.RangeOfPrefix(config.AllIPv4), netipx.RangeOfPrefix(config.AllIPv6)
	anyone           = []netipx.IPRange{allIPv4}
)

const (
	apiDoor  = "The Kubernetes API"
	everyone = "everyone"
	lockout  = "Check that whoever runs up keeps access."
)

// unlisted words those who lose access.
func unlisted(peers string) string {
	return strings.Replace(peers, everyone, "all but the allow-list", 1)
}

// doors gives the addresses that can reach each port that leads in from outside, by a name for it.
func doors(resources []plan.Resource) map[string][]netipx.IPRange {
	open := map[string][]netipx.IPRange{}
	var apiAllow []netipx.IPRange
	// Slipway does not filter the node ports of servers that it did not make.
	unfiltered := slices.ContainsFunc(resources, func(r plan.Resource) bool { return r.Type == protocol.HostType }) &&
		!slices.ContainsFunc(resources, func(r plan.Resource) bool { return r.Class() == "upcloud:Server" })
	for _, r := range resources {
		switch r.Class() {
		case "upcloud:LoadbalancerFrontend":
			type network struct{ Name string }
			in := plan.Inputs[struct {
				Name     string
				Port     int
				Networks []network
			}](r)
			if in.Name == config.FrontendAPI {
				open[apiDoor] = anyone
			} else if len(in.Networks) == 0 || slices.Contains(in.Networks, network{"public"}) {
				open[fmt.Sprint("The load balancer's port ", in.Port)] = anyone
			}
		case "upcloud:LoadbalancerFrontendRule":
			for _, source := range plan.Inputs[struct {
				Matchers struct{ SrcIPs []struct{ Value string } }
			}](r).Matchers.SrcIPs {
				apiAllow = append(apiAllow, ranges(source.Value)...)
			}
		case "upcloud:KubernetesCluster":
			apiAllow = append(apiAllow, ranges(plan.Inputs[struct{ ControlPlaneIPFilters []string }](r).ControlPlaneIPFilters...)...)
		case "upcloud:GatewayConnection":
			for _, route := range plan.Inputs[struct {
				RemoteRoutes []struct{ StaticNetwork string }
			}](r).RemoteRoutes {
				open["The VPN "+r.Name] = append(open["The VPN "+r.Name], ranges(route.StaticNetwork)...)
			}
		case "slipway:Kind":
			for _, m := range plan.Inputs[struct{ PortMappings []config.PortMapping }](r).PortMappings {
				if !m.ListenAddress.IsLoopback() {
					open[fmt.Sprintf("This machine's %s port %d", m.Protocol, m.HostPort)] = anyone
				}
			}
		case "kubernetes:Service":
			if spec := plan.Inputs[object](r).Spec; spec.Type == "LoadBalancer" || spec.Type == "NodePort" && unfiltered {
				sources := ranges(spec.LoadBalancerSourceRanges...)
				if len(sources) == 0 {
					sources = anyone
				}
				for _, port := range spec.Ports {
					open[fmt.Sprintf("The %s port %d of Service %s", cmp.Or(port.Protocol, "TCP"), port.Port, r.Name)] = sources
				}
			}
		}
	}
	if len(apiAllow) > 0 {
		open[apiDoor] = apiAllow
	}
	return open
}

// ranges leaves out placeholders, which stand for the stack's own addresses.
func ranges(networks ...string) (all []netipx.IPRange) {
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network); err == nil {
			all = append(all, netipx.RangeOfPrefix(prefix))
		}
	}
	return all
}

func merged(all []netipx.IPRange) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, r := range all {
		builder.AddRange(r)
	}
	set, _ := builder.IPSet() // it leaves out a range that is not valid
	return set
}

// beyond names the addresses that are allowed now and were not before, or is empty.
func beyond(now, before []netipx.IPRange) string {
	var builder netipx.IPSetBuilder
	all := merged(now)
	builder.AddSet(all)
	builder.RemoveSet(merged(before))
	added, _ := builder.IPSet() // it was given valid sets
	if all.ContainsRange(allIPv4) && added.OverlapsRange(allIPv4) || all.ContainsRange(allIPv6) && added.OverlapsRange(allIPv6) {
		return everyone
	}
	var names []string
	for _, r := range added.Ranges() {
		if prefix, ok := r.Prefix(); ok {
			names = append(names, prefix.String())
		} else {
			names = append(names, r.String())
		}
	}
	return abridge(names)
}
