package check

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// catalog is one of UpCloud's lists of what it offers. Its value is what a message calls an entry.
type catalog string

const (
	zones         catalog = "zone"
	serverPlans   catalog = "server plan"
	templates     catalog = "template"
	balancerPlans catalog = "load balancer plan"
	gatewayPlans  catalog = "gateway plan"
	clusterPlans  catalog = "Kubernetes plan"
)

// catalogs has the order in which findings are reported.
var catalogs = []catalog{zones, serverPlans, templates, balancerPlans, gatewayPlans, clusterPlans}

// planCatalogs has the catalog that each kind of object takes its plan from.
var planCatalogs = map[api.Kind]catalog{
	api.Server:            serverPlans,
	nodeGroup:             serverPlans,
	api.LoadBalancer:      balancerPlans,
	api.Gateway:           gatewayPlans,
	api.KubernetesCluster: clusterPlans,
}

// offer is one entry of a catalog.
type offer struct {
	catalog catalog
	name    string
}

// choices has the names that the settings pick from each catalog, by the key of the setting.
type choices map[catalog]map[string]string

// add skips a setting that is not set.
func (c choices) add(from catalog, key, name string) {
	if name == "" {
		return
	}
	if c[from] == nil {
		c[from] = map[string]string{}
	}
	c[from]["upcloud."+key] = name
}

// choicesOf leaves out the settings that the stack makes no use of.
func choicesOf(settings config.UpCloud, managed bool) choices {
	chosen := choices{}
	chosen.add(zones, "zone", settings.Zone)
	chosen.add(zones, "publicZone", settings.PublicZone)
	chosen.add(balancerPlans, "loadBalancer.plan", settings.LoadBalancer.Plan)
	for name, gateway := range settings.AllGateways() {
		// The gateway that Slipway adds for NAT has a key of its own.
		key := "natPlan"
		if _, configured := settings.Gateways[name]; configured {
			key = "gateways." + name + ".plan"
		}
		chosen.add(gatewayPlans, key, gateway.Plan)
	}
	for name, pool := range settings.Pools {
		if !managed && pool.Shape().Size() == 0 {
			continue
		}
		chosen.add(serverPlans, "pools."+name+".plan", pool.Plan)
		chosen.add(templates, "pools."+name+".template", pool.Template)
		if !managed && pool.Template == "" {
			chosen.add(templates, "template", settings.Template)
		}
	}
	hasBastion := !managed && settings.Access == config.AccessPrivate
	if hasBastion {
		chosen.add(serverPlans, "bastionPlan", settings.BastionPlan)
		chosen.add(templates, "template", settings.Template)
	}
	if managed {
		chosen.add(clusterPlans, "kubernetesPlan", settings.KubernetesPlan)
	}
	return chosen
}

// checkChoices finds the names, by the keys of their settings, that a catalog does not have.
func (f *Findings) checkChoices(
	ctx context.Context, client *api.Client, from catalog, chosen map[string]string, bought purchases,
) {
	keys := slices.Sorted(maps.Keys(chosen))
	offered, err := from.list(ctx, client)
	if err != nil {
		f.unchecked(strings.Join(keys, ", "), err)
		return
	}
	for _, key := range keys {
		name := chosen[key]
		isOffered := slices.Contains(offered, name)
		if from == templates && uuid.MatchString(name) {
			isOffered, err = isClonable(ctx, client, name)
			if err != nil {
				f.unchecked(key, err)
				continue
			}
		}
		if isOffered {
			continue
		}
		advice := alternatives(name, offered)
		if bought.includes(offer{catalog: from, name: name}) {
			f.refuse("%s: UpCloud has no %s %q; %s", key, from, name, advice)
		} else {
			f.warn("%s: UpCloud has no %s %q, which this run does not buy; before one does, %s", key, from, name, advice)
		}
	}
}

// checkPublicZone finds a load balancer that would be outside the zone of its network.
func (f *Findings) checkPublicZone(ctx context.Context, client *api.Client, settings config.UpCloud, bought purchases) {
	all, _ := client.Zones(ctx) // The check of the zones reports a failure.
	zoneIsPublic := slices.Contains(all, api.Zone{ID: settings.Zone, Public: "yes"})
	if !zoneIsPublic || settings.PublicZone == settings.Zone {
		return
	}
	isBought := bought.includes(offer{catalog: zones, name: settings.PublicZone})
	f.refuseOrWarn(isBought, "upcloud.publicZone: %q is only for a private cloud, and %q is a public zone, "+
		"so the load balancer could not reach the network; remove the key", settings.PublicZone, settings.Zone)
}

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// isClonable looks beyond the templates, since the plugin clones any disk that is named by its UUID.
func isClonable(ctx context.Context, client *api.Client, id string) (bool, error) {
	all, err := client.Templates(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(all, func(template api.Template) bool { return template.UUID == id }) {
		return true, nil
	}
	return client.Exists(ctx, api.Storage, id)
}

// list returns the names in a catalog.
func (c catalog) list(ctx context.Context, client *api.Client) ([]string, error) {
	switch c {
	case zones:
		all, err := client.Zones(ctx)
		var ids []string
		for _, zone := range all {
			ids = append(ids, zone.ID)
		}
		return ids, err
	case templates:
		all, err := client.Templates(ctx)
		var titles []string
		for _, template := range all {
			titles = append(titles, template.Title)
		}
		return titles, err
	case balancerPlans:
		return client.PlanNames(ctx, api.LoadBalancer)
	case gatewayPlans:
		return client.PlanNames(ctx, api.Gateway)
	case clusterPlans:
		return client.PlanNames(ctx, api.KubernetesCluster)
	default:
		return client.PlanNames(ctx, api.Server)
	}
}

const maxAlternatives = 8

// alternatives names the entries that begin most like a wrong one, as UpCloud has over a hundred plans.
func alternatives(wrong string, offered []string) string {
	names := slices.Clone(offered)
	slices.SortStableFunc(names, func(a, b string) int {
		return commonPrefixLength(wrong, b) - commonPrefixLength(wrong, a)
	})
	if len(names) > maxAlternatives {
		return "use another, such as: " + strings.Join(names[:maxAlternatives], ", ")
	}
	return "use one of: " + strings.Join(names, ", ")
}

// commonPrefixLength ignores letter case.
func commonPrefixLength(a, b string) int {
	a = strings.ToLower(a)
	b = strings.ToLower(b)
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
