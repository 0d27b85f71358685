package kubespray

import (
	"cmp"
	"strconv"

	"github.com/slipway-platform/slipway/config"
)

func (c *converter) network(upcloud section) {
	v := c.vars
	peerings := section{}
	for key, p := range v.at("network_peerings").each {
		peerings.set(c.name(p, key), p.at("remote_network").text())
	}
	upcloud.set("peerings", peerings)
	c.drop(v.at("gateway_vpn_psks"), "secrets are never printed; set each tunnel's psk with `pulumi config set --secret --path`")
	if !v.at("router_enable").isTrue() {
		c.drop(v.at("static_routes"), "router_enable is off, so they were not in use")
		c.drop(v.at("gateways"), "router_enable is off, so they were not in use")
		return
	}
	routes, gateways := section{}, section{}
	for key, r := range v.at("static_routes").each {
		routes[c.name(r, key)] = section{"route": r.at("route").text(), "nextHop": r.at("nexthop").text()}
	}
	for key, g := range v.at("gateways").each {
		gateway, connections := section{"features": g.at("features").texts()}, section{}
		gateway.set("plan", g.at("plan").text())
		for key, connection := range g.at("connections").each {
			connections[c.name(connection, key)] = c.connection(connection)
		}
		gateway.set("connections", connections)
		gateways[c.name(g, key)] = gateway
	}
	upcloud.set("staticRoutes", routes)
	upcloud.set("gateways", gateways)
}

// only reads a type of which UpCloud has one.
func (c *converter) only(v *value, kind string) {
	if v.text() != kind {
		c.drop(v, "the only type is "+kind)
	}
}

func (c *converter) connection(v *value) section {
	s, tunnels := section{}, section{}
	c.only(v.at("type"), "ipsec")
	c.drop(v.at("name"), "the key is the name")
	for _, side := range []string{"local", "remote"} {
		routes := section{}
		for key, r := range v.at(side + "_routes").each {
			c.only(r.at("type"), "static")
			routes.set(c.name(r, key), r.at("static_network").text())
		}
		s.set(side+"Routes", routes)
	}
	for key, t := range v.at("tunnels").each {
		tunnel, p := section{"remoteAddress": t.at("remote_address").text()}, t.at("ipsec_properties")
		for from, to := range map[string]string{
			"child_rekey_time": "childRekeyTime", "rekey_time": "rekeyTime", "ike_lifetime": "ikeLifetime", "dpd_delay": "dpdDelay", "dpd_timeout": "dpdTimeout",
		} {
			tunnel.set(to, p.at(from).text())
		}
		for _, name := range []string{"phase1", "phase2"} {
			phase := section{}
			phase.set("algorithms", p.at(name+"_algorithms").texts())
			phase.set("integrity", p.at(name+"_integrity_algorithms").texts())
			phase.set("dhGroups", p.at(name+"_dh_group_numbers").texts())
			tunnel.set(name, phase)
		}
		tunnels[c.name(t, key)] = tunnel
	}
	s.set("tunnels", tunnels)
	return s
}

func (c *converter) loadBalancer() section {
	v, s := c.vars, section{}
	if enabled := v.at("loadbalancer_enabled"); !enabled.isTrue() {
		c.note(changed, enabled, "is off, but the API always has a load balancer here, which is billed")
		for _, key := range []string{"loadbalancers", "loadbalancer_plan", "loadbalancer_legacy_network", "loadbalancer_proxy_protocol"} {
			c.drop(v.at(key), "loadbalancer_enabled is off, so it was not in use")
		}
		return s
	}
	plan := v.at("loadbalancer_plan")
	if s.set("plan", cmp.Or(plan.text(), "development")); s["plan"] == "development" {
		c.note(unsafe, plan, "development has one node, so the API is down during its maintenance; use production-small")
	}
	if v.at("loadbalancer_legacy_network").isTrue() {
		s["legacyNetwork"] = true
	}
	allProxied, frontends := v.at("loadbalancer_proxy_protocol").isTrue(), section{}
	for key, l := range v.at("loadbalancers").each {
		port := l.at("port").text()
		target := cmp.Or(l.at("target_port").text(), port)
		if target == strconv.Itoa(config.APIPort) {
			c.drop(l, "the API's frontend is built in, on port 6443, and obeys firewall.apiAllow")
			continue
		}
		if (port == "80" || port == "443") && s["ingress"] == nil {
			s["ingress"] = false
			c.note(changed, l, "takes port %s, so Slipway's own ingress is not published; remove the frontends and loadBalancer.ingress to use it", port)
		}
		frontend := section{}
		frontend.set("port", port)
		frontend.set("targetPort", target)
		var members []string
		for _, server := range l.at("backend_servers").texts() {
			members = append(members, respell(server))
		}
		frontend.set("to", members)
		if l.at("proxy_protocol").isTrue() || allProxied {
			frontend["proxyProtocol"] = true
		}
		if l.at("allow_internal_frontend").isTrue() {
			frontend["internal"] = true
		}
		frontends[c.name(l, key)] = frontend
	}
	s.set("frontends", frontends)
	return s
}
