package check

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

type props = map[string]any

// world is a deployed stack of one node, with its account. A resource's name is also its URN and its ID.
type world struct {
	account  *account.Settings
	settings config.UpCloud
	planned  []plan.Resource
	state    []apitype.ResourceV3
	// live holds what the API lists, by the first part of the path.
	live map[string][]props
	// unlisted holds the IDs of what the API finds only when it is asked for that ID.
	unlisted []string
}

const nodePlan = "PREMIUM-2xCPU-4GB"

func label(key, value string) props { return props{"key": key, "value": value} }

func stackLabels(more ...props) []props {
	return append(more, label("managed-by", "slipway"), label("cluster", "shop"))
}

func liveServer(id string, labels ...props) props {
	return props{
		"uuid":   id,
		"title":  "shop-" + id,
		"host":   7,
		"state":  "started",
		"labels": props{"label": stackLabels(labels...)},
	}
}

func server(name, generation, size string) plan.Resource {
	return plan.Resource{URN: name, Type: "upcloud:index/server:Server", Inputs: props{
		"title":          "shop-" + name,
		"zone":           "fi-hel2",
		"plan":           size,
		"template":       props{"storage": account.Ubuntu},
		"labels":         props{"managed-by": "slipway", "cluster": "shop", "generation": generation},
		"storageDevices": []props{{"storage": "data"}},
	}}
}

func newWorld(t *testing.T) *world {
	settings, err := config.Resolve("upcloud", config.UpCloud{
		Zone:               "fi-hel2",
		Prefix:             "shop",
		Pools:              map[string]config.ServerPool{"a": {Role: config.ControlPlane, Plan: nodePlan}},
		ClusterCredentials: &config.Credentials{Username: account.SubUser, Password: account.SubPassword},
	})
	require.NoError(t, err)
	labels := props{"managed-by": "slipway", "cluster": "shop"}
	w := &world{
		settings: settings,
		planned: []plan.Resource{
			server("a-1", "1", nodePlan),
			{URN: "net", Type: "upcloud:index/network:Network", Inputs: props{"name": "shop-net", "labels": labels}},
			{URN: "data", Type: "upcloud:index/storage:Storage", Inputs: props{"title": "shop-data", "labels": labels}},
			{URN: "rules", Type: FirewallType, Inputs: props{"serverId": "a-1"}},
		},
		live: map[string][]props{
			"server":  {liveServer("a-1")},
			"storage": {{"uuid": "data", "labels": stackLabels()}},
		},
		unlisted: []string{"net", "root"},
	}
	for _, r := range w.planned {
		w.state = append(w.state, apitype.ResourceV3{
			URN:    resource.URN(r.URN),
			ID:     resource.ID(r.URN),
			Type:   tokens.Type(r.Type),
			Inputs: r.Inputs,
		})
	}
	w.state[0].Outputs = props{"host": 7, "template": props{"id": "root"}}
	return w
}

// serve applies the edits to the world and its account, and returns a client of that account.
func (w *world) serve(t *testing.T, edits ...edit) *api.Client {
	standIn := account.New()
	standIn.Edit(func(settings *account.Settings) {
		w.account = settings
		for _, apply := range edits {
			apply(w)
		}
	})
	listener := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if slices.Contains(account.Paths, request.URL.Path) {
			standIn.ServeHTTP(out, request)
			return
		}
		admitted := standIn.Admit(out, request)
		if admitted {
			w.answer(out, request)
		}
	}))
	t.Cleanup(listener.Close)
	client, err := api.NewAt(listener.URL, api.Credentials{Token: account.Token, Source: "UPCLOUD_TOKEN"})
	require.NoError(t, err)
	return client
}

func (w *world) answer(out http.ResponseWriter, request *http.Request) {
	kind, id, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/1.3/"), "/")
	// The lists of servers and of disks are wrapped in two objects, and the others are not.
	isWrappedList := (kind == "server" && id == "") || id == "normal"
	switch {
	case isWrappedList:
		account.Reply(out, http.StatusOK, props{kind + "s": props{kind: w.live[kind]}})
	case id == "" || slices.Contains(w.unlisted, id):
		account.Reply(out, http.StatusOK, w.live[kind])
	default:
		account.Fail(out, http.StatusNotFound, "NOT_FOUND", "")
	}
}

// edit changes a world before it is served. The functions below are edits, or make them.
type edit func(*world)

func addNode(w *world)        { w.planned = append(w.planned, server("a-2", "1", nodePlan)) }
func addBastion(w *world)     { w.planned = append(w.planned, server("bastion", "1", "1xCPU-1GB")) }
func rebuildNode(w *world)    { w.planned[0] = server("a-1", "2", nodePlan) }
func resizeNode(w *world)     { w.state[0].Inputs = server("a-1", "1", "1xCPU-2GB").Inputs }
func removePlan(w *world)     { delete(w.account.Plans, nodePlan) }
func removeTemplate(w *world) { w.account.Templates = map[string]string{"d": account.Debian} }
func removeZone(w *world)     { w.account.Zones = []string{"nl-ams1"} }
func wrongToken(w *world)     { clear(w.account.Tokens) }
func wrongPassword(w *world)  { w.account.Passwords[account.SubUser] = "another" }
func noRights(w *world)       { w.account.Permissions = nil }
func orphanServer(w *world)   { w.live["server"] = append(w.live["server"], liveServer("lost")) }
func deleteServer(w *world)   { w.live["server"] = nil }

func newStack(w *world) {
	w.state = nil
	w.live = map[string][]props{}
}

func deleteDisks(w *world) {
	w.live["storage"] = nil
	w.unlisted = []string{"net"}
}

func otherAccount(w *world) {
	w.live = nil
	w.unlisted = nil
}

func stopServer(w *world) {
	w.live["server"][0]["host"] = nil
	w.live["server"][0]["state"] = "stopped"
}

func rightsToExistingOnly(w *world) {
	w.account.Permissions[0].Target = "a-1"
	w.account.Permissions[2].Target = "net"
}

// addOthersObjects adds a node of a managed cluster, a volume of the storage driver, and another stack's server.
func addOthersObjects(w *world) {
	w.live["server"] = append(w.live["server"], liveServer("node", label("capu_cluster_id", "x")), props{"uuid": "other"})
	w.live["storage"] = append(w.live["storage"], props{"uuid": "volume", "labels": []props{label("cluster", "shop")}})
}

// bootstrapped records a cluster whose only control plane is the world's server.
func bootstrapped(w *world) {
	members := []props{{"name": "shop-a-1", "role": config.ControlPlane}}
	inputs := props{"wanted": props{"members": members}}
	w.state = append(w.state, apitype.ResourceV3{Type: protocol.BootstrapType, Inputs: inputs})
}

func useTemplate(id string) edit {
	return func(w *world) {
		w.settings.Template = id
		w.planned[0].Inputs["template"] = props{"storage": id}
	}
}

func addUnlisted(id string) edit {
	return func(w *world) { w.unlisted = append(w.unlisted, id) }
}

func failing(path string) edit {
	return func(w *world) { w.account.Failing["/1.3"+path] = http.StatusForbidden }
}

func orphans(kinds ...string) edit {
	return func(w *world) {
		for _, kind := range kinds {
			w.live[kind] = append(w.live[kind], props{"uuid": "lost", "name": "shop-x", "labels": stackLabels()})
		}
	}
}
