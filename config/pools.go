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

// Pool is a group of nodes that share their settings.
type Pool struct {
	// What the nodes do. Control planes run your pods only when the cluster has no worker.
	Role Role `json:"role" default:"worker" enum:"control-plane,worker"`
	// How many nodes there are. They are named POOL-1, POOL-2 and so on. By default one, unless names is set.
	Count *int `json:"count" min:"0" max:"1000"`
	// The names of the nodes. Set this or count.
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
		// Kubernetes tells taints apart by their key and effect.
		identity := parseTaint(text)
		identity.Value = ""
		if seen[identity] {
			r.at("taints").index(i).addf("%s repeats a key and effect; keep one", show(text))
		}
		seen[identity] = true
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

// Node is one node of a pool, with the labels and taints that it gets.
type Node struct {
	Name   string            `json:"name"`
	Role   Role              `json:"role"`
	Labels map[string]string `json:"labels"`
	Taints []Taint           `json:"taints,omitempty"`
}

// Pool names the node's pool.
func (n Node) Pool() string { return n.Labels[PoolLabel] }

// Schedulable tells whether a pod may run on the node, if it tolerates only the taints with these keys.
func (n Node) Schedulable(tolerated ...string) bool {
	for _, taint := range n.Taints {
		if taint.Effect != "PreferNoSchedule" && !slices.Contains(tolerated, taint.Key) {
			return false
		}
	}
	return true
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

// CountControlPlanes counts the nodes that have the control-plane role.
func CountControlPlanes(nodes []Node) int {
	count := 0
	for _, node := range nodes {
		if node.Role == ControlPlane {
			count++
		}
	}
	return count
}

// controlPlaneTaint is what the control planes get in a cluster that has workers.
var controlPlaneTaint = Taint{Key: ControlPlaneKey, Effect: "NoSchedule"}

func anyWorker(pools map[string]Pool) bool {
	for _, pool := range pools {
		if pool.Role == Worker && pool.Size() > 0 {
			return true
		}
	}
	return false
}

// nodesOf lists the nodes of pools: control planes first, then by name.
func nodesOf(pools map[string]Pool) []Node {
	hasWorkers := anyWorker(pools)
	var nodes []Node
	for poolName, pool := range pools {
		labels := map[string]string{}
		maps.Copy(labels, pool.Labels)
		labels[PoolLabel] = poolName
		taints := pool.ParsedTaints()
		if pool.Role == ControlPlane {
			labels[ControlPlaneKey] = ""
			if hasWorkers && !slices.Contains(taints, controlPlaneTaint) {
				taints = append(taints, controlPlaneTaint)
			}
		}
		for _, name := range pool.nodeNames(poolName) {
			nodes = append(nodes, Node{Name: name, Role: pool.Role, Labels: labels, Taints: taints})
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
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

// checkPools checks what concerns several pools: the number of nodes, their names and their taints.
func checkPools(at report, pools map[string]Pool) {
	total := 0
	for _, pool := range pools {
		total += pool.Size()
	}
	if total > MaxNodes {
		if at.clean() {
			at.addf("%d nodes is past the limit; use at most %d", total, MaxNodes)
		}
		return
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
	if anyWorker(pools) {
		checkControlPlaneTaints(at, pools)
	}
}

// checkControlPlaneTaints finds a taint that differs from controlPlaneTaint only in its value. The API refuses a node
// that has both.
func checkControlPlaneTaints(at report, pools map[string]Pool) {
	for name, pool := range pools {
		if pool.Role != ControlPlane || pool.Size() == 0 {
			continue
		}
		for i, text := range entries(pool.Taints) {
			taint := parseTaint(text)
			if taint.Key == controlPlaneTaint.Key && taint.Effect == controlPlaneTaint.Effect && taint.Value != "" {
				at.at(name).at("taints").index(i).addf(
					"%s repeats the taint that control planes get beside workers; remove it", show(text))
			}
		}
	}
}

func (c *Cluster) checkNodes(r report) {
	if c.Provider == ProviderHosts {
		c.checkHosts(r)
		return
	}
	if c.Provider.OnUpCloud() || c.Provider == ProviderExisting {
		return // Their nodes are not in cluster.pools.
	}
	at := r.at("pools")
	checkPools(at, c.poolsWithControlPlane())
	if !at.clean() {
		return
	}
	nodes := c.Nodes()
	if CountControlPlanes(nodes) == 0 {
		at.addf("there is no control plane; give a pool role: control-plane and a count of 1 or more")
	}
	if c.Provider != ProviderSandbox {
		c.checkRoomForPods(r, len(nodes))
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
	parsed := parseTaint(text)
	validKey := len(validation.IsQualifiedName(parsed.Key)) == 0
	validValue := len(validation.IsValidLabelValue(parsed.Value)) == 0
	for _, effect := range []string{"NoSchedule", "PreferNoSchedule", "NoExecute"} {
		if validKey && validValue && strings.EqualFold(effect, parsed.Effect) {
			return strings.TrimSuffix(text, parsed.Effect) + effect, nil
		}
	}
	return "", errors.New(
		"is not a taint; write key=value:Effect, where Effect is NoSchedule, PreferNoSchedule or NoExecute")
}
