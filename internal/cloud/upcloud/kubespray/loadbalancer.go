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
	planSetting, legacySetting, entries := c.frontendEntries()
	plan := cmp.Or(planSetting.text(), "development")
	balancer.setText("plan", plan)
	if plan == "development" {
		c.note(unsafe, planSetting,
			"development has one node, so the API is down during its maintenance; use production-small")
	}
	if legacySetting.isTrue() {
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

// frontendEntries returns the settings of the load balancer, and a map with an entry for each frontend. In Kubespray,
// those are the entries of loadbalancers. In Elastisys's fork, each of them is a load balancer with its own targets.
func (c *converter) frontendEntries() (plan, legacyNetwork, entries *value) {
	plan = c.vars.at("loadbalancer_plan")
	legacyNetwork = c.vars.at("loadbalancer_legacy_network")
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
		} else {
			plan = cmp.Or(entry.children["plan"], plan)
			legacyNetwork = cmp.Or(entry.children["legacy_network"], legacyNetwork)
		}
		hasBalancer = true
		c.noteAddresses(entry)
		for name, target := range targets.each {
			if entry.at("legacy_network").isTrue() {
				// Such a load balancer has no named networks to listen on, and each of its frontends is public.
				target.at("listen_public").scalar = "true"
			}
			entries.add(key+"-"+name, target)
		}
	}
	entries.nameChildren()
	return plan, legacyNetwork, entries
}

// noteAddresses notes where the addresses of one of the fork's load balancers are not those of Slipway's.
func (c *converter) noteAddresses(balancer *value) {
	isLegacy := balancer.at("legacy_network").isTrue()
	if public := balancer.at("public_network"); public.text() == "false" && !isLegacy {
		c.note(changed, public, "is off, but the load balancer has a public address here, for the API")
	}
	balancer.at("private_network").skip() // The members are always reached by the private network.
	const noFloating = "the load balancer has no floating address here; use its host name"
	c.drop(balancer.at("ip_addresses"), noFloating)
	if floating := balancer.at("create_floating_ip"); floating.isTrue() {
		c.drop(floating, noFloating)
	}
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
	if allowed := entry.at("allowed_cidrs"); !allowed.isEmpty() {
		frontend["public"] = false
		frontend["internal"] = true
		c.note(unsafe, allowed, "a frontend has no allow list here, so this one listens only on the private network; "+
			"with public: true, anyone could connect")
		allowed.skip()
	}
	return frontend
}
