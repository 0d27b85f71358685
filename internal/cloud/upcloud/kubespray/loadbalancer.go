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
	planSetting, entries := c.frontendEntries()
	plan := cmp.Or(planSetting.text(), "development")
	balancer.setText("plan", plan)
	if plan == "development" {
		c.note(unsafe, planSetting,
			"development has one node, so the API is down during its maintenance; use production-small")
	}
	if vars.at("loadbalancer_legacy_network").isTrue() {
		balancer["legacyNetwork"] = true
	}

	frontends := section{}
	for key, entry := range entries.each {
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
		frontend := c.frontend(entry)
		frontend.setText("port", port)
		frontend.setText("targetPort", targetPort)
		frontends[c.name(entry, key)] = frontend
	}
	balancer.setSection("frontends", frontends)
	return balancer
}

// frontendEntries returns the setting that has the plan, and a map with an entry for each frontend. In Kubespray,
// those are the entries of loadbalancers. In Elastisys's fork, each of them is a load balancer with a plan and targets.
func (c *converter) frontendEntries() (plan, entries *value) {
	plan = c.vars.at("loadbalancer_plan")
	entries = &value{children: map[string]*value{}}
	hasBalancer := false
	for key, entry := range c.vars.at("loadbalancers").each {
		targets, isBalancer := entry.children["targets"]
		if !isBalancer {
			entries.add(key, entry)
			continue
		}
		if hasBalancer {
			c.note(changed, entry, "shares the one load balancer that a stack has, and its address")
			c.drop(entry.at("plan"), "the first load balancer's plan holds")
		} else if !entry.at("plan").isEmpty() {
			plan = entry.at("plan")
		}
		hasBalancer = true
		for name, target := range targets.each {
			entries.add(key+"-"+name, target)
		}
	}
	entries.nameChildren()
	return plan, entries
}

// frontend converts all of a frontend but its ports.
func (c *converter) frontend(entry *value) section {
	frontend := section{}
	var members []string
	for _, server := range entry.at("backend_servers").texts() {
		members = append(members, c.vars.at("machines").at(server).name)
	}
	frontend.setList("to", members)
	allProxied := c.vars.at("loadbalancer_proxy_protocol").isTrue()
	if entry.at("proxy_protocol").isTrue() || allProxied {
		frontend["proxyProtocol"] = true
	}
	if entry.at("allow_internal_frontend").isTrue() || entry.at("listen_private").isTrue() {
		frontend["internal"] = true
	}
	if entry.at("listen_public").text() == "false" {
		frontend["public"] = false
	}
	return frontend
}
