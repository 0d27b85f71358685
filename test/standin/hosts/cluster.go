package hosts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const nodesPath = "/api/v1/nodes/"

// cluster models etcd's members and the objects that they store. Each node runs one pod until it is drained.
type cluster struct {
	world   *World
	members []*member
	leader  uint64
	// objects maps the path of each object's URL to its JSON.
	objects         map[string]json.RawMessage
	evicted, pinned map[string]bool
	volumes         []corev1.PersistentVolume
	// destroying is set once Slipway has deleted its own ConfigMap, after which it may take nodes down at will.
	destroying bool
}

func newCluster(w *World) *cluster {
	c := &cluster{
		world:   w,
		objects: map[string]json.RawMessage{},
		evicted: map[string]bool{},
		pinned:  map[string]bool{},
	}
	c.put("/api/v1/namespaces/kube-system", corev1.Namespace{})
	return c
}

func (c *cluster) put(at string, value any) {
	data, _ := json.Marshal(value)
	var object unstructured.Unstructured
	_ = json.Unmarshal(data, &object.Object)
	c.world.serial++
	object.SetResourceVersion(fmt.Sprint(c.world.serial))
	object.SetUID(cmp.Or(object.GetUID(), types.UID(fmt.Sprint("uid-", c.world.serial))))
	c.objects[at], _ = json.Marshal(object.Object)
}

func (c *cluster) putConfigMap(namespace, name, key, text string) {
	c.put("/api/v1/namespaces/"+namespace+"/configmaps/"+name, corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string]string{key: text},
	})
}

func (c *cluster) configMap(namespace, name, key string) string {
	var stored corev1.ConfigMap
	_ = json.Unmarshal(c.objects["/api/v1/namespaces/"+namespace+"/configmaps/"+name], &stored)
	return stored.Data[key]
}

func (c *cluster) settings() string {
	return c.configMap("kube-system", "kubeadm-config", "ClusterConfiguration")
}

// node returns a Node, or nil if there is none. It is Ready while the host that registered it runs.
func (c *cluster) node(name string) *corev1.Node {
	var node corev1.Node
	if err := json.Unmarshal(c.objects[nodesPath+name], &node); err != nil {
		return nil
	}
	node.Status.Conditions = []corev1.NodeCondition{{
		Type:    corev1.NodeReady,
		Status:  corev1.ConditionUnknown,
		Message: "Kubelet stopped posting node status.",
	}}
	h := c.world.named(name)
	if h.machineID == node.Status.NodeInfo.MachineID && !h.dead && h.joined {
		node.Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
	}
	return &node
}

// unused reports whether Slipway has yet to finish adding its first node.
func (c *cluster) unused() bool {
	return !slices.ContainsFunc(c.nodes(), func(n corev1.Node) bool { return len(n.Labels) > 0 })
}

func (c *cluster) countCordoned() {
	count := 0
	for _, node := range c.nodes() {
		if node.Spec.Unschedulable {
			count++
		} else {
			delete(c.evicted, node.Name)
		}
	}
	c.world.mostCordoned = max(c.world.mostCordoned, count)
	c.countOut()
}

// checkDrained records a harm if the host is disturbed while it runs pods that another node could have taken.
func (h *Host) checkDrained(what string) {
	c := h.world.cluster
	if c == nil || !h.joined || h.dead || !c.hasQuorum() {
		return
	}
	if c.node(h.name) != nil && len(c.nodes()) > 1 && !c.evicted[h.name] {
		h.world.harm("%s was %s with its pods on it", h.name, what)
	}
}

// Nodes returns the cluster's nodes by name.
func (w *World) Nodes() map[string]corev1.Node {
	return locked(w, func() map[string]corev1.Node {
		nodes := map[string]corev1.Node{}
		for _, node := range w.cluster.nodes() {
			nodes[node.Name] = node
		}
		return nodes
	})
}

// EditNode changes a Node, as an operator would.
func (w *World) EditNode(name string, edit func(*corev1.Node)) {
	w.do(func() {
		node := w.cluster.node(name)
		edit(node)
		w.cluster.put(nodesPath+name, node)
	})
}

// MostCordoned returns the most nodes that were cordoned at once, and resets that count.
func (w *World) MostCordoned() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	most := w.mostCordoned
	w.mostCordoned = 0
	return most
}

// Pin gives a node's pod a budget that allows no disruption, or takes it away.
func (w *World) Pin(node string, pinned bool) { w.do(func() { w.cluster.pinned[node] = pinned }) }

// AddVolume adds a PersistentVolume, as a storage driver would.
func (w *World) AddVolume(handle string) {
	var volume corev1.PersistentVolume
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{VolumeHandle: handle}
	w.do(func() {
		w.cluster.volumes = append(w.cluster.volumes, volume)
	})
}

// Tokens counts the tokens that would let a host join.
func (w *World) Tokens() int {
	return locked(w, func() int {
		count := 0
		for at := range w.cluster.objects {
			if strings.Contains(at, "/bootstrap-token-") {
				count++
			}
		}
		return count
	})
}
