// Package fake serves UpCloud's HTTP API from memory, for the official plugin to run against. It follows the traffic
// that UpCloud's Go client has recorded, and a comment says so wherever it guesses. It has no object storage.
package fake

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// Options lets a test put something behind the API. Each field may be nil.
type Options struct {
	// OnServer is called with Create, Stop, Start or Delete. It may block, and several calls may run at once. The
	// server reaches its new state when the call returns.
	OnServer func(verb Verb, server Server)
	// Address chooses a server's IPv4 address on a "private" or "public" network, or leaves that to the API with "".
	// It must not call the API.
	Address func(hostname, access string) string
	// DNSName chooses a load balancer's name on a "private" or "public" network. It must not call the API.
	DNSName func(balancer, access string) string
}

// API is one account at UpCloud.
type API struct {
	// URL is the value for UPCLOUD_DEBUG_API_BASE_URL.
	URL string
	// Account holds the logins, rights, zones, plans and templates.
	Account *account.Account

	t       testing.TB
	options Options
	mux     *http.ServeMux
	// callbacks counts the calls of OnServer that still run.
	callbacks sync.WaitGroup

	mu         sync.Mutex
	serial     int
	requests   []Request
	changes    []Change
	fail       func(Request) bool
	kubeconfig string

	routers   table[*router]
	networks  table[*network]
	peerings  table[*peering]
	storages  table[*storage]
	groups    table[*serverGroup]
	servers   table[*server]
	gateways  table[*gateway]
	balancers table[*balancer]
	clusters  table[*cluster]
}

// New serves an empty account on loopback until the test ends. A call that the API does not know fails the test.
func New(t testing.TB, options Options) *API {
	t.Helper()
	a := &API{Account: account.New(), t: t, options: options, mux: http.NewServeMux()}
	a.routeAccount()
	a.routeNetworks()
	a.routePeerings()
	a.routeStorages()
	a.routeServerGroups()
	a.routeServers()
	a.routeDevices()
	a.routeFirewalls()
	a.routeGateways()
	a.routeBalancers()
	a.routeBackends()
	a.routeFrontends()
	a.routeKubernetes()
	a.mux.HandleFunc("/", a.unknownCall)
	listener := httptest.NewServer(http.HandlerFunc(a.serve))
	a.URL = listener.URL
	t.Cleanup(func() {
		listener.Close()
		a.callbacks.Wait()
	})
	return a
}

// Request is one call of the API.
type Request struct {
	// Path has neither the API's version nor a trailing slash.
	Method, Path, Body string
}

func (r Request) String() string { return r.Method + " " + r.Path }

// Verb is what a request did.
type Verb string

// The verbs. Stop and Start are only for servers.
const (
	Create Verb = "create"
	Update Verb = "update"
	Stop   Verb = "stop"
	Start  Verb = "start"
	Delete Verb = "delete"
)

// Change is a request that changed something. Kind and ID are those that the plugin gives the resource.
type Change struct {
	Verb     Verb
	Kind, ID string
}

// Requests returns and forgets the calls so far, in order.
func (a *API) Requests() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	requests := a.requests
	a.requests = nil
	return requests
}

// Changes returns and forgets what was changed, in order.
func (a *API) Changes() []Change {
	a.mu.Lock()
	defer a.mu.Unlock()
	changes := a.changes
	a.changes = nil
	return changes
}

// FailWhen answers 503 to each request for which fail returns true. It must not call the API. Nil lets all succeed.
func (a *API) FailWhen(fail func(Request) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fail = fail
}

// Inventory lists all that the account holds, as "Server shop-apps-1" and the like.
func (a *API) Inventory() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all []string
	all = append(all, a.routers.describe("Router")...)
	all = append(all, a.networks.describe("Network")...)
	all = append(all, a.peerings.describe("NetworkPeering")...)
	all = append(all, a.storages.describe("Storage")...)
	all = append(all, a.groups.describe("ServerGroup")...)
	all = append(all, a.servers.describe("Server")...)
	all = append(all, a.gateways.describe("Gateway")...)
	all = append(all, a.balancers.describe("Loadbalancer")...)
	return append(all, a.clusters.describe("KubernetesCluster")...)
}

func (a *API) note(verb Verb, kind, id string) {
	a.changes = append(a.changes, Change{Verb: verb, Kind: kind, ID: id})
}
