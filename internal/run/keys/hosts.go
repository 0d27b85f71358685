package keys

import (
	"strings"

	"golang.org/x/crypto/ssh"
)

var (
	trustsOtherHostKey = exposure(replaced, "Slipway trusts the machine that shows the new key.")
	losesProtection    = protection(turnedOff, "Deletion protection is turned off.").inResources()
	admitsSSHKey       = exposure(added, "Whoever has this key can log in to the servers.").
				when(addsSSHKey).inResources()

	// rejoinsNode is for the settings by which a host becomes a new node.
	rejoinsNode = drainsNodes(changed)
)

var hostsKeys = table{
	"hosts":                partOf("cluster.provider"),
	"hosts.endpoint":       cannotChange.when(movesEndpoint),
	"hosts.publicEndpoint": cannotChange.when(movesEndpoint),
	"hosts.sshKeys":        admitsSSHKey,
	"hosts.prepare":        harmless,
	"hosts.protect":        losesProtection,

	// A wrong login stops `up` before it changes the host, and the pinned host key keeps it from another machine.
	"hosts.user":                       harmless,
	"hosts.privateKey":                 harmless,
	"hosts.bastion":                    harmless,
	"hosts.bastion.address":            harmless,
	"hosts.bastion.port":               harmless,
	"hosts.bastion.user":               harmless,
	"hosts.bastion.hostKey":            trustsOtherHostKey,
	"hosts.pools.NAME.nodes.NAME.port": harmless,
	"hosts.pools.NAME.nodes.NAME.user": harmless,

	"hosts.pools":             changesNodeCount(added, removed),
	"hosts.pools.NAME.nodes":  changesNodeCount(added, removed),
	"hosts.pools.NAME.role":   all(rejoinsNode, changesRoles),
	"hosts.pools.NAME.labels": labelsNodes,
	"hosts.pools.NAME.taints": evictsByTaint,

	"hosts.pools.NAME.nodes.NAME.address":        cannotChange.when(concernsControlPlane, movesEndpoint),
	"hosts.pools.NAME.nodes.NAME.hostKey":        trustsOtherHostKey.when(not(reinstallsHost)),
	"hosts.pools.NAME.nodes.NAME.privateAddress": rejoinsNode,
	"hosts.pools.NAME.nodes.NAME.generation":     rejoinsNode,
}.under("cluster")

func movesEndpoint(c change) bool {
	oldPrivate, oldPublic := c.before.Cluster.Hosts.Endpoints()
	newPrivate, newPublic := c.after.Cluster.Hosts.Endpoints()
	return oldPrivate != newPrivate || oldPublic != newPublic
}

func reinstallsHost(c change) bool {
	node := c.after.byName[c.names["nodes"]]
	return c.before.Cluster.Hosts.Of(node).Generation != c.after.Cluster.Hosts.Of(node).Generation
}

// addsSSHKey ignores a key's comment.
func addsSSHKey(c change) bool { return len(without(sshKeys(c.added), sshKeys(c.removed))) > 0 }

// sshKeys returns each key with its options, and without its comment.
func sshKeys(lines []string) []string {
	var keys []string
	for _, line := range lines {
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			keys = append(keys, line)
			continue
		}
		keys = append(keys, strings.Join(options, ",")+" "+ssh.FingerprintSHA256(key))
	}
	return keys
}
