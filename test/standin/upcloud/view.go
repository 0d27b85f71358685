package upcloud

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// kindsByPath are the kinds of object that Slipway asks the API about.
var kindsByPath = map[string]string{
	"server":           "Server",
	"storage":          "Storage",
	"load-balancer":    "Loadbalancer",
	"gateway":          "Gateway",
	"kubernetes":       "KubernetesCluster",
	"object-storage-2": "ManagedObjectStorage",
	"network":          "Network",
}

// serveView shows the cloud's objects as UpCloud's HTTP API does, and returns the environment that leads to it.
// Only a server's firewall rules can be written.
func (c *Cloud) serveView(t *testing.T) []string {
	mux := http.NewServeMux()
	for _, path := range account.Paths {
		mux.Handle("GET "+path, c.Account)
	}
	handle := func(pattern string, handler http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			admitted := c.Account.Admit(w, r)
			if !admitted {
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			handler(w, r)
		})
	}
	handle("GET /1.3/server", func(w http.ResponseWriter, _ *http.Request) {
		account.Reply(w, http.StatusOK, Props{"servers": Props{"server": c.listed("Server")}})
	})
	handle("GET /1.3/storage/normal", func(w http.ResponseWriter, _ *http.Request) {
		account.Reply(w, http.StatusOK, Props{"storages": Props{"storage": c.listed("Storage")}})
	})
	handle("GET /1.3/{kind}", func(w http.ResponseWriter, r *http.Request) {
		account.Reply(w, http.StatusOK, c.listed(kindsByPath[r.PathValue("kind")]))
	})
	handle("GET /1.3/{kind}/{id}", c.ifExists(func(w http.ResponseWriter, _ *http.Request) {
		account.Reply(w, http.StatusOK, Props{})
	}))
	handle("GET /1.3/server/{id}/firewall_rule", c.ifExists(c.showRules))
	handle("PUT /1.3/server/{id}/firewall_rule", c.ifExists(c.setRules))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return []string{"UPCLOUD_DEBUG_API_BASE_URL=" + server.URL, "UPCLOUD_TOKEN=" + account.Token}
}

func (c *Cloud) listed(kind string) []Props {
	all := []Props{}
	for _, id := range slices.Sorted(maps.Keys(c.objects)) {
		o := c.objects[id]
		if o.Kind != kind {
			continue
		}
		labels := []Props{}
		given, _ := o.Props["labels"].(Props)
		for key, value := range given {
			labels = append(labels, Props{"key": key, "value": value})
		}
		entry := Props{"uuid": id, "name": o.Props["name"], "title": o.Props["title"], "labels": labels}
		if kind == "Server" {
			entry["labels"] = Props{"label": labels}
			entry["host"] = o.Props["host"]
			entry["state"] = "started"
			if o.Props["host"] == noHost {
				entry["host"] = nil
				entry["state"] = "stopped"
			}
		}
		all = append(all, entry)
	}
	return all
}

// ifExists runs the handler if the object that the path names exists, and otherwise answers 404.
func (c *Cloud) ifExists(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if c.objects[r.PathValue("id")] == nil {
			account.Fail(w, http.StatusNotFound, "NOT_FOUND", "The resource does not exist.")
			return
		}
		handler(w, r)
	}
}

// firewallOf returns the properties that hold a server's rules, which are empty if it has none.
func (c *Cloud) firewallOf(server string) Props {
	if rules := c.rulesOf(server); rules != nil {
		return rules.Props
	}
	return Props{}
}

func (c *Cloud) showRules(w http.ResponseWriter, r *http.Request) {
	rules := []Props{}
	for _, rule := range items(c.firewallOf(r.PathValue("id")), "firewallRules") {
		rules = append(rules, renameKeys(rule, snakeCase))
	}
	account.Reply(w, http.StatusOK, Props{"firewall_rules": Props{"firewall_rule": rules}})
}

func (c *Cloud) setRules(w http.ResponseWriter, r *http.Request) {
	var body map[string]map[string][]Props
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		account.Fail(w, http.StatusBadRequest, "JSON_MALFORMED", err.Error())
		return
	}
	rules := []any{}
	for _, rule := range body["firewall_rules"]["firewall_rule"] {
		rules = append(rules, renameKeys(rule, camelCase))
	}
	if o := c.rulesOf(r.PathValue("id")); o != nil {
		verb := "update"
		if len(list(o.Props, "firewallRules")) == 0 {
			verb = "create"
		}
		o.Props["firewallRules"] = rules
		c.events = append(c.events, verb+" "+o.Kind+" "+o.Name)
	}
	w.WriteHeader(http.StatusNoContent)
}

var (
	capital     = regexp.MustCompile(`[A-Z]`)
	underscored = regexp.MustCompile(`_[a-z]`)
)

// snakeCase converts a key of the plugin to the API's spelling.
func snakeCase(key string) string {
	return capital.ReplaceAllStringFunc(key, func(letter string) string { return "_" + strings.ToLower(letter) })
}

// camelCase converts a key of the API to the plugin's spelling.
func camelCase(key string) string {
	return underscored.ReplaceAllStringFunc(key, func(pair string) string { return strings.ToUpper(pair[1:]) })
}

func renameKeys(props Props, rename func(string) string) Props {
	converted := Props{}
	for key, value := range props {
		converted[rename(key)] = value
	}
	return converted
}
