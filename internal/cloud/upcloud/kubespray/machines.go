package kubespray

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// machines makes a pool of each set of like machines, and keeps their names.
func (c *converter) machines(upcloud section) {
	groups, groupOf := c.serverGroups()
	var shapes []section
	var names [][]string
	for key, m := range c.vars.at("machines").each {
		role := m.at("node_type").text()
		if role != "master" && role != "worker" {
			c.drop(m, fmt.Sprintf("its node_type %q is neither master nor worker; private access brings its own bastion", role))
			continue
		}
		shape := c.shape(m, role, groupOf[key])
		i := slices.IndexFunc(shapes, func(other section) bool { return reflect.DeepEqual(other, shape) })
		if i < 0 {
			i, shapes, names = len(shapes), append(shapes, shape), append(names, nil)
		}
		names[i] = append(names[i], c.name(m, key))
	}
	pools, count := section{}, map[string]int{}
	for i, shape := range shapes {
		name := "workers"
		if shape["role"] == "control-plane" {
			name = "control"
		}
		if count[name]++; count[name] > 1 {
			name += fmt.Sprint("-", count[name])
		}
		shape["names"], pools[name] = names[i], shape
	}
	upcloud.set("pools", pools)
	upcloud.set("serverGroups", groups)
}

func (c *converter) shape(m *value, role, group string) section {
	s := section{"role": map[string]string{"master": "control-plane", "worker": "worker"}[role]}
	if plan := m.at("plan").text(); plan != "" {
		s.set("plan", plan)
		c.drop(m.at("cpu"), "the plan decides it")
		c.drop(m.at("mem"), "the plan decides it")
	} else {
		s.set("cpu", m.at("cpu").text())
		s.set("memory", m.at("mem").text())
	}
	s.set("diskSize", m.at("disk_size").text())
	if own := m.at("server_group").text(); own != "" {
		group = own
	}
	s.set("serverGroup", respell(group))
	disks := section{}
	for key, d := range m.at("additional_disks").each {
		disk := section{}
		disk.set("size", d.at("size").text())
		disk.set("tier", d.at("tier").text())
		disks[c.name(d, key)] = disk
	}
	s.set("disks", disks)
	if force := m.at("force_public_ip"); force.isTrue() {
		c.note(dropped, force, "upcloud.access holds for all nodes")
	}
	c.drop(m.at("dns_servers"), "upcloud.dnsServers holds for all nodes")
	return s
}

// serverGroups also reads the older shape, in which a group lists its servers and has a plain switch.
func (c *converter) serverGroups() (groups section, groupOf map[string]string) {
	groups, groupOf = section{}, map[string]string{}
	for key, g := range c.vars.at("server_groups").each {
		policy := g.at("anti_affinity_policy").text()
		if older := g.at("anti_affinity").text(); policy == "" && older == "true" {
			policy = "yes"
		}
		groups[c.name(g, key)] = cmp.Or(policy, "no")
		for _, server := range g.at("servers").texts() {
			groupOf[server] = key
		}
	}
	return groups, groupOf
}
