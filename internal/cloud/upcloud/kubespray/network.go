package kubespray

// addNetwork adds the peerings, the static routes and the gateways.
func (c *converter) addNetwork(upcloud section) {
	vars := c.vars
	peerings := section{}
	for key, peering := range vars.at("network_peerings").each {
		peerings.setText(c.name(peering, key), peering.at("remote_network").text())
	}
	upcloud.setSection("peerings", peerings)
	c.drop(vars.at("gateway_vpn_psks"),
		"secrets are never printed; set each tunnel's psk with `pulumi config set --secret --path`")
	if !vars.at("router_enable").isTrue() {
		c.drop(vars.at("static_routes"), "router_enable is off, so they were not in use")
		c.drop(vars.at("gateways"), "router_enable is off, so they were not in use")
		return
	}

	routes := section{}
	for key, route := range vars.at("static_routes").each {
		routes[c.name(route, key)] = section{"route": route.at("route").text(), "nextHop": route.at("nexthop").text()}
	}
	upcloud.setSection("staticRoutes", routes)

	gateways := section{}
	for key, gateway := range vars.at("gateways").each {
		converted := c.gateway(gateway)
		gateways[c.name(gateway, key)] = converted
	}
	upcloud.setSection("gateways", gateways)
}

func (c *converter) gateway(from *value) section {
	gateway := section{"features": from.at("features").texts()}
	gateway.setText("plan", from.at("plan").text())
	connections := section{}
	for key, connection := range from.at("connections").each {
		name := c.name(connection, key)
		connections[name] = c.connection(connection)
	}
	gateway.setSection("connections", connections)
	return gateway
}

// expectType reads a type for which UpCloud offers one value only, so that Slipway has no setting for it.
func (c *converter) expectType(given *value, only string) {
	if given.text() != only {
		c.drop(given, "the only type is "+only)
	}
}

func (c *converter) connection(from *value) section {
	c.expectType(from.at("type"), "ipsec")
	c.drop(from.at("name"), "the key is the name")
	connection := section{}
	for _, side := range []string{"local", "remote"} {
		routes := section{}
		for key, route := range from.at(side + "_routes").each {
			c.expectType(route.at("type"), "static")
			routes.setText(c.name(route, key), route.at("static_network").text())
		}
		connection.setSection(side+"Routes", routes)
	}
	tunnels := section{}
	for key, tunnel := range from.at("tunnels").each {
		tunnels[c.name(tunnel, key)] = ipsecTunnel(tunnel)
	}
	connection.setSection("tunnels", tunnels)
	return connection
}

func ipsecTunnel(from *value) section {
	properties := from.at("ipsec_properties")
	tunnel := section{"remoteAddress": from.at("remote_address").text()}
	tunnel.setText("childRekeyTime", properties.at("child_rekey_time").text())
	tunnel.setText("rekeyTime", properties.at("rekey_time").text())
	tunnel.setText("ikeLifetime", properties.at("ike_lifetime").text())
	tunnel.setText("dpdDelay", properties.at("dpd_delay").text())
	tunnel.setText("dpdTimeout", properties.at("dpd_timeout").text())
	for _, name := range []string{"phase1", "phase2"} {
		phase := section{}
		phase.setList("algorithms", properties.at(name+"_algorithms").texts())
		phase.setList("integrity", properties.at(name+"_integrity_algorithms").texts())
		phase.setList("dhGroups", properties.at(name+"_dh_group_numbers").texts())
		tunnel.setSection(name, phase)
	}
	return tunnel
}
