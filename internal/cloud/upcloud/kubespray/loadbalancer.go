package kubespray

import (
	"cmp"
	"strconv"

	"github.com/slipway-platform/slipway/config"
)

func (c *converter) loadBalancer() section {
	vars := c.vars
	balancer := section{}
	if enabled := vars.at("loadbalancer_enabled"); !enabled.isTrue() {
		c.note(changed, enabled, "is off, but the API always has a load balancer here, which is billed")
		for _, key := range []string{
			"loadbalancers", "loadbalancer_plan", "loadbalancer_legacy_network", "loadbalancer_proxy_protocol",
		} {
			c.drop(vars.at(key), "loadbalancer_enabled is off, so it was not in use")
		}
		return balancer
	}
	plan := cmp.Or(vars.at("loadbalancer_plan").text(), "development")
	balancer.setText("plan", plan)
	if plan == "development" {
		c.note(unsafe, vars.at("loadbalancer_plan"),
			"development has one node, so the API is down during its maintenance; use production-small")
	}
	if vars.at("loadbalancer_legacy_network").isTrue() {
		balancer["legacyNetwork"] = true
	}

	allProxied := vars.at("loadbalancer_proxy_protocol").isTrue()
	frontends := section{}
	for key, entry := range vars.at("loadbalancers").each {
		port := entry.at("port").text()
		targetPort := cmp.Or(entry.at("target_port").text(), port)
		if targetPort == strconv.Itoa(config.APIPort) {
			c.drop(entry, "the API's frontend is built in, on port 6443, and obeys firewall.apiAllow")
			continue
		}
		if (port == "80" || port == "443") && balancer["ingress"] == nil {
			balancer["ingress"] = false
			c.note(changed, entry, "takes port %s, so Slipway's own ingress is not published; "+
				"remove the frontends and loadBalancer.ingress to use it", port)
		}
		frontend := section{}
		frontend.setText("port", port)
		frontend.setText("targetPort", targetPort)
		var members []string
		for _, server := range entry.at("backend_servers").texts() {
			members = append(members, respell(server))
		}
		frontend.setList("to", members)
		proxied := entry.at("proxy_protocol").isTrue()
		if proxied || allProxied {
			frontend["proxyProtocol"] = true
		}
		if entry.at("allow_internal_frontend").isTrue() {
			frontend["internal"] = true
		}
		frontends[c.name(entry, key)] = frontend
	}
	balancer.setSection("frontends", frontends)
	return balancer
}
