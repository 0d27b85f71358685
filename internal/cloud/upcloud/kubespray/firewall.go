package kubespray

import "github.com/slipway-platform/slipway/config"

// firewall converts the firewall's settings. public tells whether the nodes have public addresses.
func (c *converter) firewall(public bool) section {
	vars := c.vars
	if enabled := vars.at("firewall_enabled"); !enabled.isTrue() {
		c.note(unsafe, enabled, "is off, so every port was open; here the firewall is always on")
	}
	if deny := vars.at("firewall_default_deny_in"); !deny.isTrue() {
		c.note(unsafe, deny,
			"is off, which left etcd, the kubelet and node ports open; here all that is not listed is dropped")
	}
	firewall := section{}
	firewall.setList("apiAllow", c.allowList(vars.at("master_allowed_remote_ips")))
	if !public {
		firewall.setList("sshAllow", c.allowList(vars.at("bastion_allowed_remote_ips")))
		for _, key := range []string{
			"k8s_allowed_remote_ips", "master_allowed_ports", "worker_allowed_ports", "firewall_default_deny_out",
		} {
			c.drop(vars.at(key), "private nodes have no public address to filter")
		}
		return firewall
	}
	firewall.setList("sshAllow", c.allowList(vars.at("k8s_allowed_remote_ips")))
	c.drop(vars.at("bastion_allowed_remote_ips"), "with public addresses there is no bastion")
	if vars.at("firewall_default_deny_out").isTrue() {
		firewall["denyOutbound"] = true
	}
	ports := c.openings(vars.at("master_allowed_ports"), config.ControlPlane)
	ports = append(ports, c.openings(vars.at("worker_allowed_ports"), config.Worker)...)
	if len(ports) > 0 {
		firewall["ports"] = ports
	}
	return firewall
}

func (c *converter) allowList(v *value) []string {
	if v.isEmpty() {
		c.note(unsafe, v, "is empty, which meant open to all; here it is an error until you list your networks")
	}
	var list []string
	for _, entry := range v.each {
		list = append(list, c.peer(entry))
	}
	return list
}

func (c *converter) peer(v *value) string {
	first, last := v.at("start_address").text(), v.at("end_address").text()
	switch {
	case first == "0.0.0.0" && last == "255.255.255.255":
		c.note(unsafe, v, "is open to the whole internet; list your own networks instead")
		return config.AllIPv4.String()
	case first == last:
		return first
	}
	return first + "-" + last
}

func (c *converter) openings(list *value, role config.Role) []section {
	var openings []section
	for _, entry := range list.each {
		protocol := entry.at("protocol").text()
		if protocol != "tcp" && protocol != "udp" {
			c.drop(entry, "only tcp and udp ports can be opened")
			continue
		}
		openings = append(openings, section{
			"role":     role,
			"protocol": protocol,
			"from":     []string{c.peer(entry)},
			"ports":    entry.at("port_range_min").text() + "-" + entry.at("port_range_max").text(),
		})
	}
	return openings
}
