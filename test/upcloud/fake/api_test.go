package fake_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
	"github.com/slipway-platform/slipway/test/upcloud/fake"
)

var firstUUID = regexp.MustCompile(`"uuid":"([^"]+)"`)

func create(t *testing.T, api *fake.API, path, body string) (uuid string) {
	t.Helper()
	return firstUUID.FindStringSubmatch(api.Call(http.MethodPost, path, body))[1]
}

func newNetwork(t *testing.T, api *fake.API) string {
	t.Helper()
	return create(t, api, "/network/", `{"network": {"name": "net", "zone": "fi-hel2",
		"ip_networks": {"ip_network": [{"address": "172.16.0.0/22", "dhcp": "yes", "family": "IPv4"}]}}}`)
}

func newServer(t *testing.T, api *fake.API, network, hostname, cluster string) string {
	t.Helper()
	return create(t, api, "/server", fmt.Sprintf(`{"server": {"hostname": %q, "zone": "fi-hel2", "plan": "2xCPU-4GB",
		"labels": {"label": [{"key": "cluster", "value": %q}]}, "login_user": {"ssh_keys": {"ssh_key": ["a key"]}},
		"storage_devices": {"storage_device": [
			{"action": "clone", "storage": "01000000-0000-4000-8000-000020070100", "size": 10, "title": "root"}]},
		"networking": {"interfaces": {"interface": [{"type": "private", "network": %q}, {"type": "public"}]}}}}`,
		hostname, cluster, network))
}

func newBalancer(t *testing.T, api *fake.API, network string) (path string) {
	t.Helper()
	return "/load-balancer/" + create(t, api, "/load-balancer", fmt.Sprintf(`{"name": "lb", "zone": "fi-hel2",
		"networks": [{"name": "in", "type": "private", "uuid": %q}, {"name": "out", "type": "public"}]}`, network))
}

func awaitState(t *testing.T, api *fake.API, hostname, state string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		s, _ := api.Server(hostname)
		assert.Equal(t, state, s.State)
	}, time.Minute, time.Millisecond)
}

// send returns the status, the content type and the body of a reply.
func send(t *testing.T, api *fake.API, token, method, path string) string {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, api.URL+"/1.3"+path, strings.NewReader("{}"))
	require.NoError(t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return fmt.Sprintf("%d %s %s", reply.StatusCode, reply.Header.Get("Content-Type"), body)
}

func TestAServerWaitsForItsCallback(t *testing.T) {
	t.Parallel()
	calls := make(chan string, 1)
	release := make(chan bool, 1)
	api := fake.New(t, fake.Options{
		Address: func(_, access string) string { return map[string]string{"private": "172.16.3.3"}[access] },
		OnServer: func(verb fake.Verb, s fake.Server) {
			calls <- fmt.Sprintln(verb, s.PrivateAddress, s.SSHKeys)
			select {
			case <-release:
			case <-t.Context().Done():
			}
		},
	})
	path := "/server/" + newServer(t, api, newNetwork(t, api), "a", "shop")
	for _, step := range []struct{ verb, during, after string }{
		{"create", "maintenance", "started"},
		{"stop", "started", "stopped"},
		{"start", "maintenance", "started"},
		{"stop", "started", "stopped"},
	} {
		if step.verb != "create" {
			api.Call(http.MethodPost, path+"/"+step.verb, "{}")
		}
		assert.Equal(t, step.verb+" 172.16.3.3 [a key]\n", <-calls)
		assert.Contains(t, api.Call(http.MethodGet, path, ""), `"state":"`+step.during+`"`)
		release <- true
		awaitState(t, api, "a", step.after)
		assert.Equal(t, step.after == "started", strings.Contains(api.Call(http.MethodGet, path, ""), `"host":`))
	}
	release <- true
	assert.Equal(t, "204  ", send(t, api, account.Token, http.MethodDelete, path), "it has no content type")
	assert.Contains(t, <-calls, "delete")
	assert.Equal(t, []string{"Network net", "Storage root"}, api.Inventory())
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	api := fake.New(t, fake.Options{})
	network := newNetwork(t, api)
	server := newServer(t, api, network, "a", "shop")
	api.FailWhen(func(r fake.Request) bool { return r.String() == "GET /zone" })
	api.Changes()
	for _, c := range []struct{ token, method, path, want string }{
		{"wrong", "GET", "/server", `^401 .*"error_code":"AUTHENTICATION_FAILED"`},
		{account.Token, "GET", "/zone", `^503 .*injected failure`},
		{account.Token, "GET", "/server/none", `^404 application/json {"error":{"error_code":"SERVER_NOT_FOUND"`},
		{account.Token, "GET", "/load-balancer/none/backends/api", `^404 application/problem\+json .*"status":404`},
		{account.Token, "DELETE", "/server/" + server, `^409 .*SERVER_STATE_ILLEGAL`},
		{account.Token, "DELETE", "/network/" + network, `^409 .*NETWORK_NOT_EMPTY`},
	} {
		assert.Regexp(t, c.want, send(t, api, c.token, c.method, c.path))
	}
	assert.Empty(t, api.Changes())
}

func TestListsFollowLabelsAndPages(t *testing.T) {
	t.Parallel()
	api := fake.New(t, fake.Options{})
	network := newNetwork(t, api)
	newServer(t, api, network, "a", "shop")
	newServer(t, api, network, "b", "other")
	newServer(t, api, network, "c", "shop")
	for query, want := range map[string]string{
		"":                       "[{a} {b} {c}]",
		"label=cluster%3Dshop":   "[{a} {c}]",
		"label=cluster&label=no": "[]",
		"offset=1&limit=1":       "[{b}]",
		"offset=9":               "[]",
	} {
		var list struct {
			Servers struct{ Server []struct{ Hostname string } }
		}
		require.NoError(t, json.Unmarshal([]byte(api.Call(http.MethodGet, "/server?"+query, "")), &list))
		assert.Equal(t, want, fmt.Sprint(list.Servers.Server), query)
	}
}

func TestALoadBalancer(t *testing.T) {
	t.Parallel()
	api := fake.New(t, fake.Options{DNSName: func(name, access string) string { return name + "." + access + ".test" }})
	path := newBalancer(t, api, newNetwork(t, api))
	created := api.Call(http.MethodGet, path, "")
	assert.Regexp(t, `"running".*"dns_name":"lb.public.test".*"dns_name":"lb.private.test"`, created)

	api.Call(http.MethodPost, path+"/backends",
		`{"name": "api", "properties": {"timeout_server": 99, "outbound_proxy_protocol": "v2"}}`)
	merged := api.Call(http.MethodPatch, path+"/backends/api", `{"properties": {"outbound_proxy_protocol": null}}`)
	assert.Regexp(t, `"timeout_server":99,"timeout_tunnel":3600.*"outbound_proxy_protocol":""`, merged)

	api.Call(http.MethodPost, path+"/backends/api/members",
		`{"name": "c1", "ip": "172.16.0.2", "port": 6443, "enabled": true}`)
	api.Call(http.MethodPatch, path+"/backends/api/members/c1", `{"ip": "172.16.0.3"}`)
	assert.Equal(t, []fake.Member{{Name: "c1", IP: "172.16.0.3", Port: 6443, Enabled: true}}, api.Members("api"))
}
