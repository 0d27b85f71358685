package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The names of the built-in frontends.
const (
	FrontendAPI   = "api"
	FrontendHTTP  = "http"
	FrontendHTTPS = "https"
)

// APIPort is where the Kubernetes API listens.
const APIPort = 6443

// LoadBalancer configures UpCloud's managed load balancer.
type LoadBalancer struct {
	// The plan. The default one runs on two nodes. The development plan runs on one, and is down during maintenance.
	Plan string `json:"plan" default:"production-small"`
	// Publishes the ingress on ports 80 and 443, and on the ports in ingress.tcp. By default it is on when the ingress is
	// on and the tunnel is off.
	Ingress *bool `json:"ingress"`
	// Passes each client's address to the ingress by the PROXY protocol. The ingress is set up to expect it.
	ProxyProtocol *bool `json:"proxyProtocol" default:"true"`
	// How the load balancer checks a control plane. readyz asks the API server whether it is ready. tcp checks only that
	// the port is open.
	APIHealthCheck string `json:"apiHealthCheck" default:"readyz" enum:"readyz,tcp"`
	// Attaches the load balancer to the network in the way that UpCloud has deprecated. It then has no private host name.
	// It cannot change.
	LegacyNetwork bool `json:"legacyNetwork"`
	// More TCP frontends, by name. Anyone on the internet can connect to a public one.
	Frontends map[string]Frontend `json:"frontends" keys:"name"`

	// followsIngress tells that these settings were resolved together with the ingress's. A program that resolves
	// them alone arranges its ingress by itself, so the rules that would change or refuse its Service are skipped.
	followsIngress bool `json:"-"`
}

// Frontend forwards a port of the load balancer to nodes.
type Frontend struct {
	// The port on the load balancer.
	Port int `json:"port" min:"1" max:"65535" required:"a port"`
	// The port on the nodes. By default the same as port.
	TargetPort int `json:"targetPort" min:"1" max:"65535"`
	// The pools or nodes to forward to, by name. By default the workers, or the control planes if there is no worker.
	To []string `json:"to" format:"name"`
	// Listens on the public address.
	Public *bool `json:"public" default:"true"`
	// Listens on the private network.
	Internal bool `json:"internal"`
	// Sends the nodes the PROXY protocol header.
	ProxyProtocol bool `json:"proxyProtocol"`
}

// ServesIngress tells whether the load balancer publishes the ingress. It does when Ingress is not set.
func (l LoadBalancer) ServesIngress() bool { return l.Ingress == nil || *l.Ingress }

// SendsProxyHeader tells whether resolved settings send the ingress the PROXY header.
func (l LoadBalancer) SendsProxyHeader() bool { return isOn(l.ProxyProtocol) }

// IsPublic tells whether a resolved frontend listens on the public address.
func (f Frontend) IsPublic() bool { return isOn(f.Public) }

func (f *Frontend) defaults() { f.TargetPort = cmp.Or(f.TargetPort, f.Port) }

// addFrontend publishes a TCP port of the ingress, unless the settings have a frontend of the same name.
func (l *LoadBalancer) addFrontend(port RawPort) {
	name := fmt.Sprint("tcp-", port.Port)
	if _, overridden := l.Frontends[name]; overridden {
		return
	}
	if l.Frontends == nil {
		l.Frontends = map[string]Frontend{}
	}
	l.Frontends[name] = Frontend{
		Port:          port.Port,
		TargetPort:    port.NodePort,
		ProxyProtocol: l.ProxyProtocol == nil || *l.ProxyProtocol,
	}
}

// AllFrontends returns the built-in and the configured frontends of resolved settings.
func (u UpCloud) AllFrontends() map[string]Frontend {
	balancer := u.LoadBalancer
	api := Frontend{Port: APIPort, TargetPort: APIPort, Public: new(true), Internal: !balancer.LegacyNetwork}
	for name, pool := range u.Pools {
		if pool.Role == ControlPlane {
			api.To = append(api.To, name)
		}
	}
	all := map[string]Frontend{FrontendAPI: api}
	if balancer.ServesIngress() {
		proxy := balancer.SendsProxyHeader()
		all[FrontendHTTP] = Frontend{Port: 80, TargetPort: HTTPNodePort, Public: new(true), ProxyProtocol: proxy}
		all[FrontendHTTPS] = Frontend{Port: 443, TargetPort: HTTPSNodePort, Public: new(true), ProxyProtocol: proxy}
	}
	maps.Copy(all, balancer.Frontends)
	return all
}

// Members returns the nodes that the frontend forwards to.
func (f Frontend) Members(nodes []Node) []Node {
	defaultRole := ControlPlane
	if slices.ContainsFunc(nodes, func(node Node) bool { return node.Role == Worker }) {
		defaultRole = Worker
	}
	named := map[string]bool{}
	for _, name := range f.To {
		named[name] = true
	}
	var members []Node
	for _, node := range nodes {
		isNamed := named[node.Name] || named[node.Pool()]
		if isNamed || len(f.To) == 0 && node.Role == defaultRole {
			members = append(members, node)
		}
	}
	return members
}

// GuardedPorts are the ports of SSH, etcd, the API and the kubelet. No public frontend may forward to them.
var GuardedPorts = []int{22, 2379, 2380, APIPort, 10250}

func (u *UpCloud) checkFrontends(r report, isNode map[string]bool) {
	configured := u.LoadBalancer.Frontends
	nameByPort := map[int]string{}
	for name, frontend := range u.AllFrontends() {
		if _, isConfigured := configured[name]; !isConfigured {
			nameByPort[frontend.Port] = name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		frontend, at := configured[name], r.at("frontends").at(name)
		other := nameByPort[frontend.Port]
		switch {
		case name == FrontendAPI:
			at.addf("is built in; remove it, and set firewall.apiAllow")
		case other != "":
			at.at("port").addf("%d is already the port of frontend %q; choose another", frontend.Port, other)
		case frontend.IsPublic() && slices.Contains(GuardedPorts, frontend.TargetPort):
			at.at("targetPort").addf(
				"%d would be open to anyone, past the firewall's lists; set public: false and internal: true", frontend.TargetPort)
		case !frontend.IsPublic() && !frontend.Internal:
			at.at("internal").addf("is false, as is public, so nothing would listen; set one to true")
		case frontend.Internal && u.LoadBalancer.LegacyNetwork:
			at.at("internal").addf("needs a private address, which the legacy network lacks; remove it")
		}
		nameByPort[frontend.Port] = name
		for i, target := range entries(frontend.To) {
			if _, isPool := u.Pools[target]; !isPool && !isNode[target] {
				at.at("to").index(i).addf("%q is neither a pool nor a node; use a name from upcloud.pools", target)
			}
		}
	}
}
