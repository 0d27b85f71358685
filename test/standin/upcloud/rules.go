package upcloud

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// anyOf matches the property paths that a pattern names, and every path below them.
func anyOf(paths string) *regexp.Regexp { return regexp.MustCompile(`^(` + paths + `)($|[.\[])`) }

// replacedBy matches the property paths whose change replaces a resource.
var replacedBy = map[string]*regexp.Regexp{
	"Network":                         anyOf(`zone|ipNetwork\.address`),
	"NetworkPeering":                  anyOf(`network|peerNetwork`),
	"Server":                          anyOf(`zone|userData|login|template\.(storage|tier|encrypt)`),
	"Storage":                         anyOf(`zone|tier|encrypt`),
	"ServerFirewallRules":             anyOf(`serverId`),
	"Loadbalancer":                    anyOf(`zone|network|networks\[\d+\]\.(type|family|network)`),
	"LoadbalancerBackend":             anyOf(`loadbalancer|name`),
	"LoadbalancerStaticBackendMember": anyOf(`backend`),
	"LoadbalancerFrontend":            anyOf(`loadbalancer|name|defaultBackendName`),
	"LoadbalancerFrontendRule":        anyOf(`frontend|name|matchers|actions`),
	"Gateway":                         anyOf(`zone|features|router`),
	"GatewayConnection":               anyOf(`gateway|name|type`),
	"GatewayConnectionTunnel":         anyOf(`connectionId|name`),
	"KubernetesCluster":               anyOf(`name|zone|network|plan|privateNodeGroups|storageEncryption`),
	"KubernetesNodeGroup": anyOf(`name|cluster|plan|antiAffinity|storageEncryption|sshKeys|labels|taints|` +
		`customPlan|cloudNativePlan`),
}

var (
	validName     = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	validHostname = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,126}[a-z0-9])?$`)
)

// refusals collects the broken rules.
type refusals []error

// unless adds a refusal with the message unless the rule holds.
func (r *refusals) unless(holds bool, message string) {
	if !holds {
		*r = append(*r, errors.New(message))
	}
}

// checkLimits is what the plugin and the API refuse in one resource's inputs.
func checkLimits(kind string, p Props) error {
	var r refusals
	leaf := Flatten("", p)
	within := func(path string, low, high float64) {
		n, set := leaf[path].(float64)
		r.unless(!set || (low <= n && n <= high), path+" is out of range")
	}
	if name, set := p["name"].(string); set {
		r.unless(validName.MatchString(name), "the name is invalid")
	} else {
		needsNoName := p["title"] != nil || p["username"] != nil || kind == "ServerFirewallRules"
		r.unless(needsNoName, "without a name, the plugin adds a random one")
	}
	switch kind {
	case "Router":
		for _, route := range items(p, "staticRoute") {
			r.unless(route["type"] == nil, "a route's type is read-only")
		}
	case "Server":
		r.unless(validHostname.MatchString(fmt.Sprint(p["hostname"])), "the hostname is invalid")
		r.unless((p["plan"] != nil) != (p["cpu"] != nil && p["mem"] != nil), "give a plan, or cpu and mem")
		r.unless(p["metadata"] == true, "METADATA_DISABLED_ON_CLOUD-INIT")
		r.unless(leaf["login.keys[0]"] != nil, "a cloud-init template needs an SSH key")
		within("template.size", 10, 2048)
	case "Storage":
		within("size", 1, 4096)
	case "ServerGroup":
		r.unless(p["trackMembers"] == false && p["members"] == nil, "the group would undo its servers' membership")
	case "ServerFirewallRules":
		r.checkFirewall(items(p, "firewallRules"))
	case "Loadbalancer":
		r.unless((p["network"] != nil) != (p["networks"] != nil), "give network or networks")
		for _, network := range items(p, "networks") {
			r.unless((network["type"] == "private") == (network["network"] != nil), "only a private network has an ID")
		}
	case "LoadbalancerBackend":
		within("properties.timeoutServer", 1, 86400)
		protocol := leaf["properties.outboundProxyProtocol"]
		r.unless(slices.Contains([]any{"", "v1", "v2"}, protocol), "unknown PROXY protocol")
	case "LoadbalancerStaticBackendMember":
		within("maxSessions", 0, 500000)
		r.unless(strings.HasPrefix(fmt.Sprint(p["ip"]), "172.16."), "a member must be on the private network")
	case "LoadbalancerFrontendRule":
		within("priority", 0, 100)
		r.unless(leaf["matchers.srcIps[100].value"] == nil, "more than 100 matchers")
	case "Gateway":
		r.unless(leaf["router.id"] != nil, "a gateway needs a router")
		if slices.Contains(list(p, "features"), "vpn") {
			r.unless(p["plan"] == "production" || p["plan"] == "advanced", "the plan has no VPN")
		}
	case "GatewayConnection":
		r.unless(len(list(p, "localRoutes"))+len(list(p, "remoteRoutes")) > 0, "a connection needs a route")
	case "KubernetesCluster":
		r.unless(len(list(p, "controlPlaneIpFilters")) > 0, "an empty filter denies everyone")
	}
	return errors.Join(r...)
}

func (r *refusals) checkFirewall(rules []Props) {
	r.unless(len(rules) >= 2 && len(rules) <= 1000, "a server takes up to 1000 rules")
	for i, given := range rules {
		rule := setLeaves(given)
		if i >= len(rules)-2 {
			r.unless(len(rule) == 2, "a closing rule holds only action and direction")
			continue
		}
		r.unless(rule["family"] != nil, "a rule needs a family")
		for _, field := range []string{"sourceAddress", "destinationAddress", "sourcePort", "destinationPort"} {
			start, set := rule[field+"Start"].(string)
			hasEnd := rule[field+"End"] != nil
			r.unless(set == hasEnd && !strings.Contains(start, "/"), field+" needs both ends, and no CIDR")
			r.unless(!set || rule["protocol"] != "icmp" || strings.HasSuffix(field, "Address"), "ICMP has no ports")
		}
	}
}

// parents are the properties under which a name must be unique.
var parents = []string{"loadbalancer", "backend", "frontend", "gateway", "connectionId", "cluster"}

// checkAgainstOthers is what the API refuses because of other objects.
func (c *Cloud) checkAgainstOthers(o *Object) error {
	var r refusals
	p := o.Props
	for path, value := range Flatten("", p) {
		if id, _ := value.(string); strings.HasPrefix(id, idPrefix) && !strings.HasSuffix(path, "dnsName") {
			r.unless(c.objects[id] != nil, path+" names something that does not exist")
		}
	}
	hasNAT, hasBackend := false, false
	for _, other := range c.objects {
		if other.Kind == "Gateway" && slices.Contains(list(other.Props, "features"), "nat") {
			hasNAT = true
		}
		if other.Kind == "LoadbalancerBackend" && other.Props["name"] == p["defaultBackendName"] {
			hasBackend = true
		}
		otherParent := slices.ContainsFunc(parents, func(key string) bool { return other.Props[key] != p[key] })
		if other == o || other.Kind != o.Kind || otherParent {
			continue
		}
		r.unless(p["name"] == nil || other.Props["name"] != p["name"], "the name is taken")
		r.unless(o.Kind != "LoadbalancerFrontend" || other.Props["port"] != p["port"], "the port is taken")
	}
	switch o.Kind {
	case "Server":
		isPublic := func(nic Props) bool { return nic["type"] == "public" }
		public := slices.ContainsFunc(items(p, "networkInterfaces"), isPublic)
		r.unless(public || hasNAT, "the server could not reach the internet")
		r.unless(!public || p["firewall"] == true, "the firewall is off")
	case "KubernetesCluster":
		r.unless(p["privateNodeGroups"] != true || hasNAT, "private node groups need a NAT gateway")
	case "LoadbalancerFrontend":
		r.unless(hasBackend, "the default backend does not exist")
		balancer := c.objects[fmt.Sprint(p["loadbalancer"])]
		legacy := balancer != nil && balancer.Props["network"] != nil
		namesNetworks := len(list(p, "networks")) > 0
		r.unless(legacy != namesNetworks, "a frontend names networks unless the load balancer is a legacy one")
	}
	return errors.Join(r...)
}

// checkUnused refuses to delete what another object needs.
func (c *Cloud) checkUnused(o *Object) error {
	for _, other := range c.objects {
		if other == c.rulesOf(o.ID) {
			continue
		}
		isDefaultBackend := o.Kind == "LoadbalancerBackend" && other.Props["defaultBackendName"] == o.Props["name"]
		for _, value := range Flatten("", other.Props) {
			if value == o.ID || isDefaultBackend {
				return fmt.Errorf("it is in use by %s %s", other.Kind, other.Name)
			}
		}
	}
	return nil
}
