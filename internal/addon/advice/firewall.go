package advice

import (
	"fmt"
	"slices"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

// Firewall looks at the firewall section, around the given servers.
func Firewall(f config.Firewall, u config.UpCloud) Warnings {
	var w Warnings
	for key, list := range f.Lists() {
		w.allowList("firewall."+key, list, u)
	}
	api, ssh := config.Peers(f.APIAllow), config.Peers(f.SSHAllow)
	bothArePublic := !isWithin(api, notPublic) && !isWithin(ssh, notPublic)
	if bothArePublic && !api.Overlaps(ssh) {
		w.addf("firewall.sshAllow", "shares no address with apiAllow, and the machine that runs `up` needs both; "+
			"add that machine to each")
	}
	operators := config.Peers(slices.Concat(f.APIAllow, f.SSHAllow))
	// Nobody outside the cluster needs etcd.
	expected := map[int]*netipx.IPSet{22: ssh, config.APIPort: api, 2379: setOf(), 2380: setOf(), 10250: operators}
	hasWorkers := slices.ContainsFunc(u.Nodes(), func(node config.Node) bool { return node.Role == config.Worker })
	for i, opening := range f.Ports {
		path := fmt.Sprintf("firewall.ports[%d]", i)
		w.opening(path, opening, expected)
		isForEmptyPool := opening.Pool != "" && u.Pools[opening.Pool].Shape().Size() == 0
		if isForEmptyPool || opening.Role == config.Worker && !hasWorkers {
			w.addf(path, "has no effect, as no node has that role or pool; remove that key")
		}
	}
	for i, destination := range f.OutboundAllow {
		const manyPorts = 1000
		ports, _ := config.ParsePorts(destination.Ports) // Resolved settings hold only valid ranges.
		if f.DenyOutbound && ports.Last-ports.First > manyPorts && isWide(config.Peers(destination.To)) {
			w.addf(fmt.Sprintf("firewall.outboundAllow[%d]", i), "allows so much that denyOutbound stops little; narrow it")
		}
	}
	return w
}

func (w *Warnings) allowList(path string, list []string, u config.UpCloud) {
	if config.IsWorld(list) {
		*w = append(*w, path+" is open to the whole internet.")
		return
	}
	peers := config.Peers(list)
	if !u.IPv6 && peers.OverlapsPrefix(config.AllIPv6) {
		*w = append(*w, path+" has IPv6 addresses, which have no effect without upcloud.ipv6.")
	}
	if isWide(peers) {
		w.addf(path, "is open to a large part of the internet; list only your own networks")
	}
	for _, entry := range list {
		if isWithin(config.Peers([]string{entry}), special) {
			w.addf(path, "no connection comes from %s; write your public address, or anywhere for the whole internet", entry)
			return
		}
	}
	if len(list) > 0 && isWithin(peers, notPublic) {
		w.addf(path, "has only private addresses, and connections arrive from public ones; add the address that "+
			"the internet sees")
	}
}

// opening warns of a guarded port that is opened to more addresses than are expected there.
func (w *Warnings) opening(path string, opening config.Opening, expected map[int]*netipx.IPSet) {
	ports, _ := config.ParsePorts(opening.Ports)
	from := config.Peers(opening.From)
	for port, peers := range expected {
		if opening.Protocol == "tcp" && ports.Contains(port) && !isWithin(from, peers) {
			w.addf(path, "%s opens %s past sshAllow and apiAllow; leave that port out", opening.Ports, guardedPorts[port])
		}
	}
}
