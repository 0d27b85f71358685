package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
)

// startupTaints keep pods off a node until Cilium and the cloud controller have set it up.
var startupTaints = []string{"node.cilium.io/agent-not-ready", "node.cloudprovider.kubernetes.io/uninitialized"}

// clusterHealth says, for one moment, which nodes the cluster has and which of them can run pods.
type clusterHealth struct {
	stored storedSpec
	nodes  map[string]*corev1.Node
	agents kube.Agents
}

func readHealth(ctx context.Context, api apiClient) (clusterHealth, error) {
	stored, err := readStoredSpec(ctx, api)
	if err != nil {
		return clusterHealth{}, err
	}
	nodes, err := api.listNodes(ctx, config.PoolLabel)
	if err != nil {
		return clusterHealth{}, err
	}
	agents, err := api.CiliumAgents(ctx)
	if err != nil {
		return clusterHealth{}, err
	}
	health := clusterHealth{stored: stored, nodes: map[string]*corev1.Node{}, agents: agents}
	for _, node := range nodes {
		health.nodes[node.Name] = &node
	}
	return health, nil
}

// checkNode says why a node cannot run pods. Ready is not enough: a node stays Ready while its network plugin is dead.
func (h clusterHealth) checkNode(name string) error {
	node := h.nodes[name]
	if node == nil {
		return fmt.Errorf("node %s is not in the cluster", name)
	}
	if !isReady(node) {
		return fmt.Errorf("node %s is not Ready: %s", name, kube.Readiness(node).Message)
	}
	for _, taint := range node.Spec.Taints {
		if slices.Contains(startupTaints, taint.Key) {
			return fmt.Errorf("node %s has the taint %s", name, taint.Key)
		}
	}
	return h.agents.Check(name)
}

func (h clusterHealth) canRunPods(name string) bool {
	return h.checkNode(name) == nil
}

// anyCanRunPods is false until the network plugin and the cloud controller are installed, which comes after the nodes.
func (h clusterHealth) anyCanRunPods() bool {
	for name := range h.nodes {
		if h.canRunPods(name) {
			return true
		}
	}
	return false
}

// kubeletRuns reports whether a node is in the cluster and lacks nothing, or only its network plugin.
func (h clusterHealth) kubeletRuns(name string) bool {
	node := h.nodes[name]
	if node == nil {
		return false
	}
	return isReady(node) || strings.Contains(kube.Readiness(node).Message, "NetworkPluginNotReady")
}

// inMaintenance reports whether work on a node has begun, and the node has not been seen to be healthy since.
func (h clusterHealth) inMaintenance(name string) bool {
	node := h.nodes[name]
	return node != nil && inMaintenance(node)
}

// othersUnavailable says, by name, why the other nodes of a role are out of service. It leaves out the nodes that the
// stack is removing or adding. A node that is being replaced is out of service until its replacement can run pods.
//
// If the named node cannot run pods itself, only missing nodes count. Otherwise two broken nodes would each keep the
// other from being repaired.
func (h clusterHealth) othersUnavailable(name string, role config.Role) map[string]error {
	onlyMissingCount := !h.canRunPods(name)
	unavailable := map[string]error{}
	for _, member := range h.stored.Members {
		node := h.nodes[member.Name]
		currentRole := member.Role
		if node != nil {
			// A node takes on a new role only when its server is replaced.
			currentRole = roleOf(node)
		}
		if member.Name == name || currentRole != role {
			continue
		}
		if node != nil && onlyMissingCount {
			continue
		}
		if node == nil && slices.Contains(h.stored.Joining, member.Name) {
			continue
		}
		if err := h.checkNode(member.Name); err != nil {
			unavailable[member.Name] = err
		}
	}
	return unavailable
}

// probeNetwork checks that a new pod on a node gets an address. It can do so only where Cilium runs.
func probeNetwork(ctx context.Context, api apiClient, agents kube.Agents, name string, timeout time.Duration) error {
	agent, found := agents[name]
	if !found {
		return nil
	}
	return api.ProbeNetwork(ctx, kube.Agents{name: agent}, timeout)
}
