package upcloud

// byHand changes the server of a host name behind Pulumi's back. It adds nothing to Events.
func (c *Cloud) byHand(hostname string, change func(*Object)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.objects {
		if o.Kind == "Server" && o.Props["hostname"] == hostname {
			change(o)
			return
		}
	}
	panic("there is no server " + hostname)
}

// DeleteServer deletes a server, and so its rules.
func (c *Cloud) DeleteServer(hostname string) {
	var deleted Object
	c.byHand(hostname, func(o *Object) {
		deleted = *o
		c.remove(o)
	})
	c.tell("delete", deleted)
}

// StopServer stops a server, which then has no host.
func (c *Cloud) StopServer(hostname string) {
	c.byHand(hostname, func(o *Object) { o.Props["host"] = noHost })
}

// MoveServer puts a server on another host, as UpCloud does for maintenance.
func (c *Cloud) MoveServer(hostname string) {
	c.byHand(hostname, c.boot)
}

// LabelServer adds a label to a server.
func (c *Cloud) LabelServer(hostname, key, value string) {
	c.byHand(hostname, func(o *Object) { o.Props = overlay(o.Props, Props{"labels": Props{key: value}}) })
}

// KeepRules removes all but the first rules of a server's firewall.
func (c *Cloud) KeepRules(hostname string, count int) {
	c.byHand(hostname, func(server *Object) {
		rules := c.rulesOf(server.ID)
		rules.Props["firewallRules"] = list(rules.Props, "firewallRules")[:count]
	})
}

// rulesOf returns nil for a server without rules.
func (c *Cloud) rulesOf(serverID any) *Object {
	for _, o := range c.objects {
		if o.Kind == "ServerFirewallRules" && o.Props["serverId"] == serverID {
			return o
		}
	}
	return nil
}

// remove deletes an object. A server's rules are a part of it, and go with it.
func (c *Cloud) remove(o *Object) {
	delete(c.objects, o.ID)
	if rules := c.rulesOf(o.ID); rules != nil {
		delete(c.objects, rules.ID)
	}
}
