package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The frontends that need no settings.
const (
	FrontendAPI   = "api"
	FrontendHTTP  = "http"
	FrontendHTTPS = "https"
)

// APIPort is where the Kubernetes API listens.
const APIPort = 6443

// LoadBalancer configures UpCloud's managed load balancer.
type LoadBalancer struct {
	// The plan. The default has two nodes; development has one, and is down during maintenance.
	Plan string `json:"plan" default:"production-small"`
	// Publishes the ingress on ports 80 and 443, and its TCP ports. By default on, unless the tunnel is.
	Ingress *bool `json:"ingress"`
	// Sends the ingress each client's address by the PROXY protocol, and has the ingress expect it.
	ProxyProtocol *bool `json:"proxyProtocol" default:"true"`
	// How it tests a control plane. readyz asks the API server whether it is ready; tcp only sees whether the port is open.
	APIHealthCheck string `json:"apiHealthCheck" default:"readyz" enum:"readyz,tcp"`
	// Attaches it in UpCloud's deprecated way, which has no private name. It cannot change.
	LegacyNetwork bool `json:"legacyNetwork"`
	// More TCP frontends, by name. Anyone can reach a public one.
	Frontends map[string]Frontend `json:"frontends" keys:"name"`

	// followsIngress tells that these settings were resolved together with the ingress's. A program that resolves
	// them alone arranges its ingress by itself, so the rules that would change or refuse its Service are skipped.
	followsIngress bool `json:"-"`
}

// Frontend leads a port of the load balancer to nodes.
type Frontend struct {
	// The port on the load balancer.
	Port int `json:"port" min:"1" max:"65535" required:"a port"`
	// The port on the nodes. By default the same.
	TargetPort int `json:"targetPort" min:"1" max:"65535"`
	// Pools or nodes, by name. By default the workers, or the control planes if there is none.
	To []string `json:"to" format:"name"`
	// Listens on the public address.
	Public *bool `json:"public" default:"true"`
	// Listens on the private network.
	Internal bool `json:"internal"`
	// Sends the nodes the PROXY protocol header.
	ProxyProtocol bool `json:"proxyProtocol"`
}

// ServesIngress tells whether resolved settings publish the ingress. Alone, without a stack to say otherwise, they do.
func (l LoadBalancer) ServesIngress() bool { return l.Ingress == nil || *l.Ingress }

// SendsProxyHeader tells whether resolved settings send the ingress the PROXY header.
func (l LoadBalancer) SendsProxyHeader() bool { return isOn(l.ProxyProtocol) }

// IsPublic tells whether a resolved frontend listens on the public address.
func (f Frontend) IsPublic() bool { return isOn(f.Public) }

func (f *Frontend) defaults() { f.TargetPort = cmp.Or(f.TargetPort, f.Port) }

func (l *LoadBalancer) addFrontend(raw RawPort) {
	if l.Frontends == nil {
		l.Frontends = map[string]Frontend{}
	}
	name := fmt.Sprint("tcp-", raw.Port)
	if _, overridden := l.Frontends[name]; !overridden {
		l.Frontends[name] = Frontend{Port: raw.Port, TargetPort: raw.NodePort, ProxyProtocol: l.ProxyProtocol == nil || *l.ProxyProtocol}
	}
}

// AllFrontends returns the built-in and the configured frontends of resolved settings.
func (u UpCloud) AllFrontends() map[string]Frontend {
	l := u.LoadBalancer
	api := Frontend{Port: APIPort, TargetPort: APIPort, Public: new(true), Internal: !l.LegacyNetwork}
	for name, pool := range u.Pools {
		if pool.Role == ControlPlane {
			api.To = append(api.To, name)
		}
	}
	all := map[string]Frontend{FrontendAPI: api}
	if l.ServesIngress() {
		all[FrontendHTTP] = Frontend{Port: 80, TargetPort: HTTPNodePort, Public: new(true), ProxyProtocol: l.SendsProxyHeader()}
		all[FrontendHTTPS] = Frontend{Port: 443, TargetPort: HTTPSNodePort, Public: new(true), ProxyProtocol: l.SendsProxyHeader()}
	}
	maps.Copy(all, l.Frontends)
	return all
}

// Members picks a frontend's nodes.
func (f Frontend) Members(nodes []Node) []Node {
	role := ControlPlane
	if slices.ContainsFunc(nodes, func(n Node) bool { return n.Role == Worker }) {
		role = Worker
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool {
		if len(f.To) == 0 {
			return n.Role != role
		}
		return !slices.Contains(f.To, n.Name) && !slices.Contains(f.To, n.Pool())
	})
}

// GuardedPorts are those of SSH, etcd, the API and the kubelet.
var GuardedPorts = []int{22, 2379, 2380, APIPort, 10250}

func (u *UpCloud) checkFrontends(r report, nodes map[string]bool) {
	all, owners := u.AllFrontends(), map[int]string{}
	for name, f := range all {
		if _, configured := u.LoadBalancer.Frontends[name]; !configured {
			owners[f.Port] = name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.LoadBalancer.Frontends)) {
		f, at := all[name], r.at("frontends").at(name)
		switch {
		case name == FrontendAPI:
			at.addf("is built in; remove it, and set firewall.apiAllow")
		case owners[f.Port] != "":
			at.at("port").addf("%d is already the port of frontend %q; choose another", f.Port, owners[f.Port])
		case f.IsPublic() && slices.Contains(GuardedPorts, f.TargetPort):
			at.at("targetPort").addf("%d would be open to anyone, past the firewall's lists; set public: false and internal: true", f.TargetPort)
		case !f.IsPublic() && !f.Internal:
			at.at("internal").addf("is false, as is public, so nothing would listen; set one to true")
		case f.Internal && u.LoadBalancer.LegacyNetwork:
			at.at("internal").addf("needs a private address, which the legacy network lacks; remove it")
		}
		owners[f.Port] = name
		for i, target := range entries(f.To) {
			if _, isPool := u.Pools[target]; !isPool && !nodes[target] {
				at.at("to").index(i).addf("%q is neither a pool nor a node; use a name from upcloud.pools", target)
			}
		}
	}
}
