package kubespray

import (
	"cmp"
	"fmt"

	"github.com/slipway-platform/slipway/config"
)

// roles maps Kubespray's node types to Slipway's roles.
var roles = map[string]config.Role{"master": config.ControlPlane, "worker": config.Worker}

// pool is a set of machines that have the same settings.
type pool struct {
	role     config.Role
	settings section
	names    []string
}

// addMachines adds the pools and the server groups. The machines keep their names.
func (c *converter) addMachines(upcloud section) {
	groups, groupByMachine := c.serverGroups()
	pools := section{}
	countByRole := map[config.Role]int{}
	for _, pool := range c.pools(groupByMachine) {
		name := "workers"
		if pool.role == config.ControlPlane {
			name = "control"
		}
		countByRole[pool.role]++
		if count := countByRole[pool.role]; count > 1 {
			name = fmt.Sprintf("%s-%d", name, count)
		}
		pool.settings["names"] = pool.names
		pools[name] = pool.settings
	}
	upcloud.setSection("pools", pools)
	upcloud.setSection("serverGroups", groups)
}

// pools groups the machines by their settings.
func (c *converter) pools(groupByMachine map[string]string) []pool {
	var pools []pool
	indexBySettings := map[string]int{}
	for key, machine := range c.vars.at("machines").each {
		nodeType := machine.at("node_type").text()
		role, isNode := roles[nodeType]
		if !isNode {
			const why = "its node_type %q is neither master nor worker; private access brings its own bastion"
			c.drop(machine, fmt.Sprintf(why, nodeType))
			continue
		}
		settings := c.poolSettings(machine, role, groupByMachine[key])
		name := c.name(machine, key)
		// Maps are printed in the order of their keys.
		identity := fmt.Sprintf("%#v", settings)
		if i, found := indexBySettings[identity]; found {
			pools[i].names = append(pools[i].names, name)
		} else {
			indexBySettings[identity] = len(pools)
			pools = append(pools, pool{role: role, settings: settings, names: []string{name}})
		}
	}
	return pools
}

// poolSettings converts one machine. group is the server group that lists it, if one does.
func (c *converter) poolSettings(machine *value, role config.Role, group string) section {
	settings := section{"role": role}
	if plan := machine.at("plan").text(); plan != "" {
		settings.setText("plan", plan)
		c.drop(machine.at("cpu"), "the plan decides it")
		c.drop(machine.at("mem"), "the plan decides it")
	} else {
		settings.setText("cpu", machine.at("cpu").text())
		settings.setText("memory", machine.at("mem").text())
	}
	settings.setText("diskSize", machine.at("disk_size").text())
	group = cmp.Or(machine.at("server_group").text(), group)
	settings.setText("serverGroup", c.vars.at("server_groups").at(group).name)
	disks := section{}
	for key, entry := range machine.at("additional_disks").each {
		disk := section{}
		disk.setText("size", entry.at("size").text())
		disk.setText("tier", entry.at("tier").text())
		disks[c.name(entry, key)] = disk
	}
	settings.setSection("disks", disks)
	if force := machine.at("force_public_ip"); force.isTrue() {
		c.note(dropped, force, "upcloud.access holds for all nodes")
	}
	c.drop(machine.at("dns_servers"), "upcloud.dnsServers holds for all nodes")
	return settings
}

// serverGroups converts the server groups. In older releases a group lists its machines, so it also returns the
// group of each machine that is listed.
func (c *converter) serverGroups() (section, map[string]string) {
	groups := section{}
	groupByMachine := map[string]string{}
	for key, group := range c.vars.at("server_groups").each {
		// Older releases have a switch in place of the policy.
		olderPolicy := "no"
		if group.at("anti_affinity").isTrue() {
			olderPolicy = "yes"
		}
		groups[c.name(group, key)] = cmp.Or(group.at("anti_affinity_policy").text(), olderPolicy)
		for _, machine := range group.at("servers").texts() {
			groupByMachine[machine] = key
		}
	}
	return groups, groupByMachine
}
