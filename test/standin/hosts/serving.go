package hosts

import (
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
)

// Network is the state of Cilium on a node.
type Network int

// The states of a node's network. In each of them the node is Ready.
const (
	NetworkWorks Network = iota
	// AgentDown means that the agent's pod is not ready.
	AgentDown
	// NoDatapath means that the agent's pod is ready, but no new pod gets an address.
	NoDatapath
)

// serving is what the world knows of which nodes run pods. The world's lock guards it.
type serving struct {
	// network is nil without Cilium.
	network func(node string, boots int) Network
	probes  map[string]corev1.Pod
	// expected and limit are set by [World.Expect].
	expected []string
	limit    int
	// isControlPlane has an entry for each node that has ever been in a pool.
	isControlPlane map[string]bool
	// schedulable tells which nodes were uncordoned when countOut last ran.
	schedulable map[string]bool
	mostOut     map[config.Role]int
}

// RunCilium gives each node an agent. The function, which runs under the world's lock, tells its state from the
// node's name and from how often its host has rebooted.
func (w *World) RunCilium(network func(node string, boots int) Network) {
	w.do(func() {
		w.serving.network = network
		w.serving.probes = map[string]corev1.Pod{}
	})
}

// Expect makes it a harm to take a node out of service if more than maxUnavailable of the named workers, or more
// than one of the named control planes, are out then.
func (w *World) Expect(maxUnavailable int, nodes ...string) {
	w.do(func() {
		w.serving.limit = maxUnavailable
		w.serving.expected = nodes
		maps.DeleteFunc(w.serving.isControlPlane, func(name string, _ bool) bool {
			return !slices.Contains(nodes, name) && w.cluster.node(name) == nil
		})
	})
}

// MostOut returns the most expected nodes that were out of service at once, for any reason, and resets the counts.
func (w *World) MostOut() (controlPlanes, workers int) {
	w.do(func() {
		controlPlanes = w.serving.mostOut[config.ControlPlane]
		workers = w.serving.mostOut[config.Worker]
		clear(w.serving.mostOut)
	})
	return controlPlanes, workers
}

func (w *World) networkOf(name string) Network {
	if w.serving.network == nil {
		return NetworkWorks
	}
	return w.serving.network(name, w.named(name).boot)
}

// runs tells whether a node does its job, whatever its cordon says.
func (c *cluster) runs(name string) bool {
	node := c.node(name)
	if node == nil || node.Status.Conditions[0].Status != corev1.ConditionTrue {
		return false
	}
	if c.world.serving.isControlPlane[name] {
		return c.world.named(name).serves()
	}
	return c.world.networkOf(name) == NetworkWorks
}

// drained reports whether Slipway has drained a node. One that an operator has merely cordoned still runs its pods.
func (c *cluster) drained(name string) bool {
	node := c.node(name)
	return node != nil && node.Spec.Unschedulable && node.Annotations["slipway/disturbed"] == "was open"
}

// countOut runs after each change of a Node. It finds the nodes that were just cordoned, and counts who else is out.
func (c *cluster) countOut() {
	s := &c.world.serving
	wasSchedulable := s.schedulable
	s.schedulable = map[string]bool{}
	var cordoned []string
	for _, node := range c.nodes() {
		if _, inPool := node.Labels[config.PoolLabel]; inPool {
			_, s.isControlPlane[node.Name] = node.Labels[config.ControlPlaneKey]
		}
		s.schedulable[node.Name] = !node.Spec.Unschedulable
		if wasSchedulable[node.Name] && node.Spec.Unschedulable && c.runs(node.Name) {
			cordoned = append(cordoned, node.Name)
		}
	}
	for _, name := range cordoned {
		role, limit := config.Worker, s.limit
		if s.isControlPlane[name] {
			role, limit = config.ControlPlane, 1
		}
		out := []string{name}
		for _, other := range s.expected {
			isControlPlane, known := s.isControlPlane[other]
			if !known || other == name || isControlPlane != s.isControlPlane[name] {
				continue
			}
			drained := !isControlPlane && c.drained(other) // A drained control plane still serves the API.
			if drained || !c.runs(other) {
				out = append(out, other)
			}
		}
		s.mostOut[role] = max(s.mostOut[role], len(out))
		if s.expected != nil && len(out) > limit {
			c.world.harm("%s was taken out of service, so that these were out at once: %v", name, out)
		}
	}
}

// answerForNetwork answers the requests for Cilium's agents, and for the pods with which Slipway probes the network.
func (c *cluster) answerForNetwork(r *http.Request, body []byte) (answer any, handled bool) {
	s := &c.world.serving
	selector := r.URL.Query().Get("labelSelector")
	var list corev1.PodList
	switch {
	case selector == "k8s-app=cilium":
		if s.network != nil {
			for _, node := range c.nodes() {
				list.Items = append(list.Items, c.agentOn(node.Name))
			}
		}
		return list, true
	case strings.HasPrefix(selector, "slipway/network-probe="):
		for _, probe := range s.probes {
			if c.world.networkOf(probe.Spec.NodeName) == NetworkWorks {
				probe.Status.PodIP = "10.244.0.9"
			}
			if selector == "slipway/network-probe="+probe.Labels["slipway/network-probe"] {
				list.Items = append(list.Items, probe)
			}
		}
		return list, true
	case r.Method == http.MethodPost && r.URL.Path == "/api/v1/namespaces/kube-system/pods":
		var probe corev1.Pod
		_ = json.Unmarshal(body, &probe)
		s.probes[probe.Name] = probe
		return probe, true
	case r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/pods/slipway-probe-"):
		delete(s.probes, path.Base(r.URL.Path))
		return metav1.Status{}, true
	}
	return nil, false
}

func (c *cluster) agentOn(node string) corev1.Pod {
	ready := corev1.ConditionTrue
	if c.world.networkOf(node) == AgentDown {
		ready = corev1.ConditionFalse
	}
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cilium-" + node},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Image: "cilium"}}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}
