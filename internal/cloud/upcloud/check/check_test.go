package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

type props = map[string]any

// world is a deployed stack of one node, with its account. A resource's name is also its URN and its ID.
type world struct {
	account  *account.Settings
	settings config.UpCloud
	planned  []plan.Resource
	state    []apitype.ResourceV3
	// live holds what the API lists, by path, and unlisted what it only finds by ID.
	live     map[string][]props
	unlisted []string
}

const nodePlan = "PREMIUM-2xCPU-4GB"

func ourLabels(more ...props) []props {
	return append(more, props{"key": "managed-by", "value": "slipway"}, props{"key": "cluster", "value": "shop"})
}

func liveServer(id string, labels ...props) props {
	return props{"uuid": id, "title": "shop-" + id, "host": 7, "state": "started", "labels": props{"label": ourLabels(labels...)}}
}

func server(name, generation, size string) plan.Resource {
	return plan.Resource{URN: name, Type: "upcloud:index/server:Server", Inputs: props{
		"title": "shop-" + name, "zone": "fi-hel2", "plan": size, "template": props{"storage": account.Ubuntu},
		"labels":         props{"managed-by": "slipway", "cluster": "shop", "generation": generation},
		"storageDevices": []props{{"storage": "data"}},
	}}
}

func newWorld(t *testing.T) *world {
	settings, err := config.Resolve("upcloud", config.UpCloud{
		Zone: "fi-hel2", Prefix: "shop", Pools: map[string]config.ServerPool{"a": {Role: config.ControlPlane, Plan: nodePlan}},
		ClusterCredentials: &config.Credentials{Username: account.SubUser, Password: account.SubPassword},
	})
	require.NoError(t, err)
	labels := props{"managed-by": "slipway", "cluster": "shop"}
	w := &world{
		settings: settings, unlisted: []string{"net", "root"},
		planned: []plan.Resource{
			server("a-1", "1", nodePlan),
			{URN: "net", Type: "upcloud:index/network:Network", Inputs: props{"name": "shop-net", "labels": labels}},
			{URN: "data", Type: "upcloud:index/storage:Storage", Inputs: props{"title": "shop-data", "labels": labels}},
			{URN: "rules", Type: FirewallType, Inputs: props{"serverId": "a-1"}},
		},
		live: map[string][]props{"server": {liveServer("a-1")}, "storage": {{"uuid": "data", "labels": ourLabels()}}},
	}
	for _, r := range w.planned {
		w.state = append(w.state, apitype.ResourceV3{
			URN: resource.URN(r.URN), ID: resource.ID(r.URN), Type: tokens.Type(r.Type), Inputs: r.Inputs,
		})
	}
	w.state[0].Outputs = props{"host": 7, "template": props{"id": "root"}}
	return w
}

// serve applies the edits to the world and its account.
func (w *world) serve(t *testing.T, edits ...func(*world)) *api.Client {
	owner := account.New()
	owner.Edit(func(s *account.Settings) {
		w.account = s
		for _, edit := range edits {
			edit(w)
		}
	})
	listener := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if slices.Contains(account.Paths, r.URL.Path) {
			owner.ServeHTTP(out, r)
		} else if owner.Admit(out, r) {
			w.answer(out, r)
		}
	}))
	t.Cleanup(listener.Close)
	client, err := api.NewAt(listener.URL, api.Credentials{Token: account.Token, Source: "UPCLOUD_TOKEN"})
	require.NoError(t, err)
	return client
}

func (w *world) answer(out http.ResponseWriter, r *http.Request) {
	kind, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/1.3/"), "/")
	switch {
	case kind == "server" && id == "" || id == "normal":
		account.Reply(out, http.StatusOK, props{kind + "s": props{kind: w.live[kind]}})
	case id == "" || slices.Contains(w.unlisted, id):
		account.Reply(out, http.StatusOK, w.live[kind])
	default:
		account.Fail(out, http.StatusNotFound, "NOT_FOUND", "")
	}
}

// The edits of a world.
func newStack(w *world)      { w.state, w.live = nil, map[string][]props{} }
func addNode(w *world)       { w.planned = append(w.planned, server("a-2", "1", nodePlan)) }
func addBastion(w *world)    { w.planned = append(w.planned, server("bastion", "1", "1xCPU-1GB")) }
func rebuildNode(w *world)   { w.planned[0] = server("a-1", "2", nodePlan) }
func retirePlan(w *world)    { delete(w.account.Plans, nodePlan) }
func retireImage(w *world)   { w.account.Templates = map[string]string{"d": account.Debian} }
func wrongPassword(w *world) { w.account.Passwords[account.SubUser] = "another" }
func noRights(w *world)      { w.account.Permissions = nil }
func strayServer(w *world)   { w.live["server"] = append(w.live["server"], liveServer("lost")) }
func deleteServer(w *world)  { w.live["server"] = nil }
func deleteDisks(w *world)   { w.live["storage"], w.unlisted = nil, []string{"net"} }
func otherAccount(w *world)  { w.live, w.unlisted = nil, nil }

func failing(path string) func(*world) {
	return func(w *world) { w.account.Failing["/1.3"+path] = http.StatusForbidden }
}

func stray(kind string) func(*world) {
	return func(w *world) {
		w.live[kind] = append(w.live[kind], props{"uuid": "lost", "name": "shop-x", "labels": ourLabels()})
	}
}

type edits = []func(*world)

// want has a part of each finding, in order.
type want struct{ refusals, warnings, stale []string }

func (w want) check(t *testing.T, found Findings) {
	t.Helper()
	for _, pair := range [][2][]string{{w.refusals, found.Refusals}, {w.warnings, found.Warnings}} {
		require.Len(t, pair[1], len(pair[0]), "%q", found)
		for i, part := range pair[0] {
			assert.Contains(t, pair[1][i], part)
		}
	}
	assert.Equal(t, w.stale, found.Stale)
	assert.NotContains(t, fmt.Sprint(found), "planted")
}

func refusals(parts ...string) want { return want{refusals: parts} }
func warnings(parts ...string) want { return want{warnings: parts} }

func TestBeforeUp(t *testing.T) {
	const uuid = "01000000-0000-4000-8000-0000000000aa"
	byUUID := func(id string) func(*world) {
		return func(w *world) { w.settings.Template, w.planned[0].Inputs["template"] = id, props{"storage": id} }
	}
	for name, c := range map[string]struct {
		edits edits
		want  want
	}{
		"a sound stack":   {},
		"a sound new one": {edits: edits{newStack}},
		"a wrong token": {
			edits{func(w *world) { clear(w.account.Tokens) }}, refusals("UPCLOUD_TOKEN: the login failed, so nothing else was checked"),
		},
		"all faults together": {
			edits{newStack, wrongPassword, retirePlan, retireImage, strayServer, func(w *world) { w.account.Zones = []string{"nl-ams1"} }},
			refusals(
				`not in its state: server "shop-lost" (lost)`,
				`upcloud.clusterCredentials: "cluster" cannot log in`,
				`upcloud.zone: UpCloud has no zone "fi-hel2"; use one of: nl-ams1`,
				`upcloud.pools.a.plan: UpCloud has no server plan "PREMIUM-2xCPU-4GB"; use another, such as: PREMIUM-2xCPU-8GB,`,
				`upcloud.template: UpCloud has no template "Ubuntu Server 24.04 LTS (Noble Numbat)"; use one of: Debian`,
			),
		},
		"the same faults, with nothing to buy": {
			edits{wrongPassword, retirePlan, retireImage, strayServer},
			warnings("shop-lost", "cannot log in", "which this run does not buy", "which this run does not buy"),
		},
		"a rebuild needs the template": {edits{rebuildNode, retireImage}, refusals("upcloud.template:")},
		"a resize needs the plan alone": {
			edits{retirePlan, retireImage, func(w *world) { w.state[0].Inputs = server("a-1", "1", "1xCPU-2GB").Inputs }},
			want{refusals: []string{"upcloud.pools.a.plan:"}, warnings: []string{"upcloud.template:"}},
		},
		"a bastion needs no sub-account": {edits{addBastion, wrongPassword, retirePlan}, warnings("cannot log in", "does not buy")},
		"a template by its UUID":         {edits: edits{newStack, byUUID("01000000-0000-4000-8000-000020070100")}},
		"a disk as the template":         {edits: edits{newStack, byUUID(uuid), func(w *world) { w.unlisted = []string{uuid} }}},
		"an unknown UUID":                {edits{newStack, byUUID(uuid)}, refusals("upcloud.template:")},
		"no rights": {
			edits{addNode, noRights},
			want{refusals: []string{"no right to all servers"}, warnings: []string{"all storage", "all private networks"}},
		},
		"rights to today's servers do not cover a new one": {
			edits{addNode, func(w *world) { w.account.Permissions[0].Target, w.account.Permissions[2].Target = "a-1", "net" }},
			refusals("no right to all servers"),
		},
		"the main account in the cluster": {
			edits{addNode, noRights, func(w *world) { w.account.Tokens[account.Token] = account.SubUser }},
			warnings("also the account that runs `up`"),
		},
		"a stray of each kind": {
			edits{addNode, stray("storage"), stray("load-balancer"), stray("gateway"), stray("kubernetes"), stray("object-storage-2")},
			want{
				refusals: []string{`disk "shop-x" (lost), gateway "shop-x" (lost), load balancer "shop-x" (lost), managed cluster "shop-x" (lost).`},
				warnings: []string{"earlier cluster's backups"},
			},
		},
		"what Kubernetes or another stack made": {edits: edits{addNode, func(w *world) {
			w.live["server"] = append(w.live["server"], liveServer("node", props{"key": "capu_cluster_id", "value": "x"}), props{"uuid": "other"})
			w.live["storage"] = append(w.live["storage"], props{"uuid": "volume", "labels": ourLabels()[1:]})
		}}},
		"an API that refuses": {edits{addNode, failing("/account")}, warnings("the account at UpCloud could not be checked")},
		"lists that fail": {
			edits{addNode, failing("/gateway"), failing("/permission"), failing("/plan")},
			warnings(
				"left a gateway at UpCloud could not be checked", "rights of upcloud.clusterCredentials could not be checked",
				"upcloud.bastionPlan, upcloud.pools.a.plan could not be checked",
			),
		},
		"a program that needs the engine": {edits{func(w *world) { w.planned = nil }}, warnings("could not be checked beforehand")},
		"a deleted server": {
			edits{deleteServer},
			want{warnings: []string{`server "shop-a-1" (a-1) was deleted`, "root disk root of shop-a-1 is left"}, stale: []string{"a-1", "rules"}},
		},
		"a deleted server is a purchase": {
			edits{deleteServer, deleteDisks, retireImage},
			want{[]string{"upcloud.template:"}, []string{"shop-a-1", "shop-data"}, []string{"a-1", "data", "rules"}},
		},
		"a server between its deletion and its replacement": {
			edits: edits{deleteServer, func(w *world) { w.state[0].PendingReplacement = true }},
		},
		"a disk that was deleted alone": {edits{deleteDisks}, warnings("`up --refresh` would do")},
		"a server without its labels":   {edits: edits{deleteServer, func(w *world) { w.unlisted = append(w.unlisted, "a-1") }}},
		"another account's token":       {edits{otherAccount}, refusals(`UPCLOUD_TOKEN: this account does not have the stack's network`)},
		"a moved server":                {edits{func(w *world) { w.live["server"][0]["host"] = 8 }}, want{stale: []string{"a-1"}}},
		"a stopped server": {
			edits{func(w *world) { w.live["server"][0]["host"], w.live["server"][0]["state"] = nil, "stopped" }},
			want{warnings: []string{"is stopped"}, stale: []string{"a-1"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := w.serve(t, c.edits...)
			c.want.check(t, BeforeUp(t.Context(), client, Stack{Settings: &w.settings, Planned: w.planned, State: w.state}))
		})
	}
}

func TestBeforeFirstUp(t *testing.T) {
	noServicePlans := func(w *world) {
		w.account.BalancerPlans, w.account.GatewayPlans, w.account.KubernetesPlans = nil, nil, nil
	}
	publicZone := func(w *world) { w.settings.PublicZone = "nl-ams1" }
	for name, c := range map[string]struct {
		managed bool
		edit    func(*world)
		want    want
	}{
		"the services' plans":   {false, noServicePlans, refusals("upcloud.loadBalancer.plan:", "upcloud.natPlan:")},
		"those of uks":          {true, noServicePlans, refusals("upcloud.loadBalancer.plan:", "upcloud.natPlan:", "upcloud.kubernetesPlan:")},
		"uks needs no template": {true, retireImage, want{}},
		"a lost state":          {false, strayServer, refusals("bring that back instead")},
		"two public zones":      {false, publicZone, refusals(`upcloud.publicZone: "nl-ams1" is only for a private cloud`)},
		"a private cloud": {false, func(w *world) {
			w.account.PrivateClouds, w.settings.Zone, w.settings.PublicZone = []string{"nl-own1"}, "nl-own1", "nl-ams1"
		}, want{}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := w.serve(t, newStack, c.edit)
			c.want.check(t, BeforeFirstUp(t.Context(), client, Stack{Settings: &w.settings, Managed: c.managed}))
		})
	}
}

func TestBeforeCreate(t *testing.T) {
	w := newWorld(t)
	client := w.serve(t, func(w *world) {
		w.live["server"] = []props{liveServer("a-1", props{"key": "generation", "value": "1"})}
	})
	for _, c := range []struct {
		server plan.Resource
		want   want
	}{
		{server("a-1", "1", nodePlan), refusals(`server "shop-a-1" (a-1)`)},
		{server("a-1", "2", nodePlan), want{}},
		{server("a-2", "1", nodePlan), want{}},
	} {
		c.want.check(t, BeforeCreate(t.Context(), client, api.Server, c.server.Inputs))
	}
}

func TestBeforeDestroyRefusesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*world)
		want want
	}{
		"a stray":                 {stray("load-balancer"), warnings(`not in its state: load balancer "shop-x" (lost)`)},
		"a wrong token":           {func(w *world) { clear(w.account.Tokens) }, warnings("the login failed")},
		"another account's token": {otherAccount, warnings("does not have the stack's network")},
		"a deleted server": {
			deleteServer, want{warnings: []string{"was deleted", "root disk"}, stale: []string{"a-1", "net", "data", "rules"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.want.check(t, BeforeDestroy(t.Context(), w.serve(t, c.edit), w.state))
		})
	}
}

func TestTheOverrideOnlyWarns(t *testing.T) {
	t.Setenv(Override, "1")
	w := newWorld(t)
	client := w.serve(t, newStack, wrongPassword)
	warnings("cannot log in").check(t, BeforeFirstUp(t.Context(), client, Stack{Settings: &w.settings}))
}
