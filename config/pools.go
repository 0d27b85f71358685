package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Role is what a node does in the cluster.
type Role string

// The node roles.
const (
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// PoolLabel is the node label that holds the name of the node's pool.
const PoolLabel = "slipway/pool"

// ControlPlaneKey is the label and taint of control-plane nodes.
const ControlPlaneKey = "node-role.kubernetes.io/control-plane"

// Pool is a group of like nodes.
type Pool struct {
	// What the nodes do. Control planes run other pods only when there is no worker.
	Role Role `json:"role" default:"worker" enum:"control-plane,worker"`
	// How many nodes, named after the pool and numbered from 1. One, unless names is set.
	Count *int `json:"count" min:"0" max:"1000"`
	// The nodes by name, in place of count.
	Names []string `json:"names" format:"name"`
	// Labels of each node.
	Labels map[string]string `json:"labels" keys:"labelKey" format:"labelValue"`
	// Taints of each node, as key=value:Effect or key:Effect.
	Taints []string `json:"taints" format:"taint" order:"any"`
}

func (p *Pool) check(r report) {
	if p.Count != nil && len(p.Names) > 0 {
		r.at("count").addf("%d is set together with names; keep one", *p.Count)
	}
	seen := map[Taint]bool{}
	for i, text := range entries(p.Taints) {
		t := parseTaint(text)
		t.Value = ""
		if seen[t] {
			r.at("taints").index(i).addf("%s repeats a key and effect; keep one", show(text))
		}
		seen[t] = true
	}
}

// ParsedTaints returns the taints of a resolved pool.
func (p Pool) ParsedTaints() []Taint {
	var taints []Taint
	for _, text := range entries(p.Taints) {
		taints = append(taints, parseTaint(text))
	}
	return taints
}

// Size counts the nodes.
func (p Pool) Size() int {
	switch {
	case len(p.Names) > 0:
		return len(p.nodeNames(""))
	case p.Count != nil:
		return min(max(*p.Count, 0), MaxNodes)
	default:
		return 1
	}
}

func (p Pool) nodeNames(pool string) []string {
	if len(p.Names) > 0 {
		return slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { return name == "" })
	}
	names := make([]string, p.Size())
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d", pool, i+1)
	}
	return names
}

// Node is one node of the configured shape.
type Node struct {
	Name   string            `json:"name"`
	Role   Role              `json:"role"`
	Labels map[string]string `json:"labels"`
	Taints []Taint           `json:"taints,omitempty"`
}

// Pool names the node's pool.
func (n Node) Pool() string { return n.Labels[PoolLabel] }

// Schedulable tells whether a pod that tolerates only the taints with these keys may run on the node.
func (n Node) Schedulable(tolerated ...string) bool {
	return !slices.ContainsFunc(n.Taints, func(t Taint) bool { return t.Effect != "PreferNoSchedule" && !slices.Contains(tolerated, t.Key) })
}

// Nodes lists the nodes of a resolved cluster: control planes first, then by name.
func (c Cluster) Nodes() []Node {
	switch c.Provider {
	case ProviderExisting:
		return nil
	case ProviderHosts:
		return nodesOf(c.Hosts.Shape())
	case ProviderCloud:
		return nodesOf(c.Pools)
	default:
		return nodesOf(c.poolsWithControlPlane())
	}
}

// CountControlPlanes counts those among nodes.
func CountControlPlanes(nodes []Node) int {
	count := 0
	for _, node := range nodes {
		if node.Role == ControlPlane {
			count++
		}
	}
	return count
}

func nodesOf(pools map[string]Pool) []Node {
	hasWorkers := false
	for _, pool := range pools {
		hasWorkers = hasWorkers || pool.Role == Worker && pool.Size() > 0
	}
	var nodes []Node
	for poolName, pool := range pools {
		labels := map[string]string{}
		maps.Copy(labels, pool.Labels)
		labels[PoolLabel] = poolName
		taints := pool.ParsedTaints()
		if pool.Role == ControlPlane {
			labels[ControlPlaneKey] = ""
			if reserved := (Taint{Key: ControlPlaneKey, Effect: "NoSchedule"}); hasWorkers && !slices.Contains(taints, reserved) {
				taints = append(taints, reserved)
			}
		}
		for _, name := range pool.nodeNames(poolName) {
			nodes = append(nodes, Node{Name: name, Role: pool.Role, Labels: labels, Taints: taints})
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name)) })
	return nodes
}

// defaultPool holds the one control plane of a cluster that configures none.
const defaultPool = "control-plane"

func (c Cluster) poolsWithControlPlane() map[string]Pool {
	for _, pool := range c.Pools {
		if pool.Role == ControlPlane {
			return c.Pools
		}
	}
	pools := map[string]Pool{defaultPool: {Role: ControlPlane}}
	maps.Copy(pools, c.Pools)
	return pools
}

// checkPools tells whether the pools are sound enough to list their nodes.
func checkPools(at report, pools map[string]Pool) bool {
	total := 0
	for _, pool := range pools {
		total += pool.Size()
	}
	if total > MaxNodes {
		if at.clean() {
			at.addf("%d nodes is past the limit; use at most %d", total, MaxNodes)
		}
		return false
	}
	owners := map[string]string{}
	for _, poolName := range slices.Sorted(maps.Keys(pools)) {
		for _, name := range pools[poolName].nodeNames(poolName) {
			if owner, taken := owners[name]; taken {
				at.at(poolName).addf("the node name %q is already used in pool %q; rename one", name, owner)
			} else if len(name) > validation.DNS1123LabelMaxLength {
				at.at(poolName).addf("the node name %s is longer than 63 characters; shorten it", show(name))
			}
			owners[name] = poolName
		}
	}
	return at.clean()
}

func (c *Cluster) checkNodes(r report) {
	if c.Provider == ProviderHosts {
		c.checkHosts(r)
		return
	}
	at := r.at("pools")
	if c.Provider.OnUpCloud() || c.Provider == ProviderExisting || !checkPools(at, c.poolsWithControlPlane()) {
		return
	}
	nodes := c.Nodes()
	total := len(nodes)
	if total == 0 || nodes[0].Role != ControlPlane {
		at.addf("there is no control plane; give a pool role: control-plane and a count of 1 or more")
	}
	if c.Provider == ProviderKind || c.Provider == ProviderCloud {
		c.checkRoomForPods(r, total)
	}
}

// checkRoomForPods knows that each node of a real cluster is handed a /24.
func (c *Cluster) checkRoomForPods(r report, nodes int) {
	if bits := c.PodCIDR.Bits(); bits >= 0 && bits <= 24 && nodes > 1<<(24-bits) {
		r.at("podCIDR").addf("%s has room for %d nodes, not %d; use a larger network", c.PodCIDR, 1<<(24-bits), nodes)
	}
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

func parseTaint(text string) Taint {
	rest, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(rest, "=")
	return Taint{Key: key, Value: value, Effect: effect}
}

func taint(text string) (string, error) {
	t := parseTaint(text)
	if len(validation.IsQualifiedName(t.Key)) == 0 && len(validation.IsValidLabelValue(t.Value)) == 0 {
		for _, effect := range []string{"NoSchedule", "PreferNoSchedule", "NoExecute"} {
			if strings.EqualFold(effect, t.Effect) {
				return strings.TrimSuffix(text, t.Effect) + effect, nil
			}
		}
	}
	return "", errors.New("is not a taint; write key=value:Effect, where Effect is NoSchedule, PreferNoSchedule or NoExecute")
}
