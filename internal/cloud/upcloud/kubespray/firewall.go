package kubespray

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
)

func (c *converter) firewall(public bool) section {
	v, s := c.vars, section{}
	enabled := v.at("firewall_enabled")
	if !enabled.isTrue() {
		c.note(unsafe, enabled, "is off, so every port was open; here the firewall is always on")
	}
	if deny := v.at("firewall_default_deny_in"); !deny.isTrue() {
		c.note(unsafe, deny, "is off, which left etcd, the kubelet and node ports open; here all that is not listed is dropped")
	}
	s.set("apiAllow", c.allowList(v.at("master_allowed_remote_ips")))
	if !public {
		s.set("sshAllow", c.allowList(v.at("bastion_allowed_remote_ips")))
		for _, key := range []string{"k8s_allowed_remote_ips", "master_allowed_ports", "worker_allowed_ports", "firewall_default_deny_out"} {
			c.drop(v.at(key), "private nodes have no public address to filter")
		}
		return s
	}
	s.set("sshAllow", c.allowList(v.at("k8s_allowed_remote_ips")))
	c.drop(v.at("bastion_allowed_remote_ips"), "with public addresses there is no bastion")
	if v.at("firewall_default_deny_out").isTrue() {
		s["denyOutbound"] = true
	}
	s.set("ports", slices.Concat(c.openings(v.at("master_allowed_ports"), config.ControlPlane), c.openings(v.at("worker_allowed_ports"), config.Worker)))
	return s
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

func (c *converter) openings(v *value, role config.Role) []section {
	var all []section
	for _, p := range v.each {
		protocol := p.at("protocol").text()
		if protocol != "tcp" && protocol != "udp" {
			c.drop(p, "only tcp and udp ports can be opened")
			continue
		}
		all = append(all, section{
			"role": role, "protocol": protocol, "from": []string{c.peer(p)},
			"ports": p.at("port_range_min").text() + "-" + p.at("port_range_max").text(),
		})
	}
	return all
}
