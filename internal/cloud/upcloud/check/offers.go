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

// catalog is one of UpCloud's lists of what can be had. Its value is what a message calls an entry.
type catalog string

const (
	zones         catalog = "zone"
	serverPlans   catalog = "server plan"
	templates     catalog = "template"
	balancerPlans catalog = "load balancer plan"
	gatewayPlans  catalog = "gateway plan"
	clusterPlans  catalog = "Kubernetes plan"
)

var planCatalogs = map[api.Kind]catalog{
	api.Server: serverPlans, nodeGroup: serverPlans, api.LoadBalancer: balancerPlans,
	api.Gateway: gatewayPlans, api.KubernetesCluster: clusterPlans,
}

// offer is one entry of a catalog.
type offer struct {
	catalog catalog
	name    string
}

// choices are what the settings pick from one catalog, by key.
type choices struct {
	catalog catalog
	byKey   map[string]string
}

func choicesOf(s config.UpCloud, managed bool) []choices {
	byCatalog := map[catalog]map[string]string{}
	add := func(from catalog, key, name string) {
		if name == "" {
			return
		}
		if byCatalog[from] == nil {
			byCatalog[from] = map[string]string{}
		}
		byCatalog[from]["upcloud."+key] = name
	}
	add(zones, "zone", s.Zone)
	add(zones, "publicZone", s.PublicZone)
	add(balancerPlans, "loadBalancer.plan", s.LoadBalancer.Plan)
	for name, gateway := range s.AllGateways() {
		key := "natPlan"
		if _, configured := s.Gateways[name]; configured {
			key = "gateways." + name + ".plan"
		}
		add(gatewayPlans, key, gateway.Plan)
	}
	hasBastion := !managed && s.Access == config.AccessPrivate
	usesTemplate := hasBastion
	for name, pool := range s.Pools {
		if !managed && pool.Shape().Size() == 0 {
			continue
		}
		add(serverPlans, "pools."+name+".plan", pool.Plan)
		add(templates, "pools."+name+".template", pool.Template)
		usesTemplate = usesTemplate || !managed && pool.Template == ""
	}
	if hasBastion {
		add(serverPlans, "bastionPlan", s.BastionPlan)
	}
	if usesTemplate {
		add(templates, "template", s.Template)
	}
	if managed {
		add(clusterPlans, "kubernetesPlan", s.KubernetesPlan)
	}
	var all []choices
	for _, from := range []catalog{zones, serverPlans, templates, balancerPlans, gatewayPlans, clusterPlans} {
		if len(byCatalog[from]) > 0 {
			all = append(all, choices{from, byCatalog[from]})
		}
	}
	return all
}

// offered finds the choices that UpCloud does not list.
func (f *Findings) offered(ctx context.Context, client *api.Client, c choices, bought purchases) {
	keys := slices.Sorted(maps.Keys(c.byKey))
	names, err := c.catalog.list(ctx, client)
	if err != nil {
		f.unchecked(strings.Join(keys, ", "), err)
		return
	}
	for _, key := range keys {
		name := c.byKey[key]
		found := slices.Contains(names, name)
		if c.catalog == templates && uuid.MatchString(name) {
			found, err = isClonable(ctx, client, name)
			if err != nil {
				f.unchecked(key, err)
				continue
			}
		}
		switch {
		case found:
		case bought.includes(offer{c.catalog, name}):
			f.refuse("%s: UpCloud has no %s %q; %s", key, c.catalog, name, alternatives(name, names))
		default:
			f.warn("%s: UpCloud has no %s %q, which this run does not buy; before one does, %s",
				key, c.catalog, name, alternatives(name, names))
		}
	}
}

// publicZone finds a load balancer that would be outside the zone of its network.
func (f *Findings) publicZone(ctx context.Context, client *api.Client, s config.UpCloud, bought purchases) {
	all, _ := client.Zones(ctx) // the check of the zones reports a failure
	if s.PublicZone != s.Zone && slices.Contains(all, api.Zone{ID: s.Zone, Public: "yes"}) {
		f.refuseIf(bought.includes(offer{zones, s.PublicZone}), "upcloud.publicZone: %q is only for a private cloud, and %q "+
			"is a public zone, so the load balancer could not reach the network; remove the key", s.PublicZone, s.Zone)
	}
}

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// isClonable looks beyond the templates, since the plugin clones any disk that is named by its UUID.
func isClonable(ctx context.Context, client *api.Client, id string) (bool, error) {
	all, err := client.Templates(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(all, func(t api.Template) bool { return t.UUID == id }) {
		return true, nil
	}
	return client.Exists(ctx, api.Storage, id)
}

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
func alternatives(wrong string, names []string) string {
	alike := func(name string) (length int) {
		a, b := strings.ToLower(wrong), strings.ToLower(name)
		for length < min(len(a), len(b)) && a[length] == b[length] {
			length++
		}
		return length
	}
	names = slices.Clone(names)
	slices.SortStableFunc(names, func(a, b string) int { return alike(b) - alike(a) })
	if len(names) > maxAlternatives {
		return "use another, such as: " + strings.Join(names[:maxAlternatives], ", ")
	}
	return "use one of: " + strings.Join(names, ", ")
}
