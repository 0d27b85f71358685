package kubeadm

import (
	"context"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Drift says how a host differs from its node's settings, or returns "". It changes nothing, and does not wait for a
// step that is running on the host.
func (c *Cluster) Drift(ctx context.Context, in protocol.Node) (string, error) {
	host, err := c.hosts.connectWithin(ctx, in.Name, in.Route, c.limits.shortConnectTimeout())
	if err != nil {
		return "", err
	}
	defer host.close()
	facts, err := host.gatherFactsNow(ctx)
	if err != nil {
		return "", err
	}
	if !host.isThisNode(facts) || !facts.kubeletJoined {
		return "it is not in the cluster", nil
	}

	var differences []string
	changes := changesFor(in, facts)
	if changes.version || changes.software {
		differences = append(differences, "its kubelet is stopped or has other settings")
	}
	if changes.settings {
		differences = append(differences, "its control plane is stopped or has other settings")
	}
	if facts.apiServerVersion != "" && facts.apiServerVersion != in.Software.Version {
		differences = append(differences, "its API server runs "+facts.apiServerVersion)
	}
	return strings.Join(differences, "; "), nil
}

// SettledNodes says for each node in the cluster whether it is settled, which means that no run has left work on it
// unfinished. It asks the API only once.
func (c *Cluster) SettledNodes(ctx context.Context) (map[string]bool, error) {
	nodes, err := c.apiOnce.listNodes(ctx, config.PoolLabel)
	if err != nil {
		return nil, err
	}
	settled := map[string]bool{}
	for _, node := range nodes {
		settled[node.Name] = !inMaintenance(&node)
	}
	return settled, nil
}
