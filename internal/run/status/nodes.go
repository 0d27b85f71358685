package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const checkNodes = "nodes"

// roster is what the state says of the nodes. What it leaves open is zero.
type roster struct {
	names   []string
	count   int
	version string
}

func (c *cluster) roster() (want roster, err error) {
	if r, ok := c.find(protocol.BootstrapType); ok {
		in, err := engine.Inputs[protocol.Bootstrap](r)
		for _, member := range in.ClusterSpec.Members {
			want.names = append(want.names, member.Name)
		}
		want.version = "v" + in.ClusterSpec.Version
		return want, err
	}
	if r, ok := c.find(protocol.SandboxCluster); ok {
		in, err := engine.Inputs[protocol.Sandbox](r)
		for _, node := range in.Nodes {
			want.names = append(want.names, node.Name)
		}
		return want, err
	}
	if r, ok := c.find(protocol.KindCluster); ok { // kind names its nodes itself
		in, err := engine.Inputs[protocol.Kind](r)
		return roster{count: in.ControlPlanes + in.Workers}, err
	}
	return roster{count: 1}, nil
}

func (c *cluster) nodes(ctx context.Context) []Line {
	want, err := c.roster()
	if err != nil {
		return []Line{unreadableState(err)}
	}
	list, err := c.client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return []Line{c.unreadable(checkNodes, "the nodes", err)}
	}
	var (
		lines    []Line
		versions []string
	)
	for _, node := range list.Items {
		if faults := want.faults(&node); len(faults) > 0 {
			lines = append(lines, faults...)
		} else {
			versions = append(versions, node.Status.NodeInfo.KubeletVersion)
		}
	}
	for _, name := range want.names {
		if !slices.ContainsFunc(list.Items, func(node corev1.Node) bool { return node.Name == name }) {
			lines = append(lines, bad(checkNodes, name+" is missing", "Run `slipway up --refresh`, which adds it again."))
		}
	}
	if len(list.Items) < want.count {
		lines = append(lines, bad(checkNodes, fmt.Sprintf("there are %d, and should be at least %d", len(list.Items), want.count),
			"Check that the nodes' machines run, and restart their kubelets, which then register again."))
	}
	if well := len(versions); well > 0 {
		slices.Sort(versions)
		lines = slices.Insert(lines, 0, good(checkNodes, fmt.Sprintf("%d ready, %s", well, strings.Join(slices.Compact(versions), ", "))))
	}
	return lines
}

func (want roster) faults(node *corev1.Node) []Line {
	var lines []Line
	describe := kubectl("describe", kube.Ref{Kind: "Node", Name: node.Name})
	if ready := kube.Readiness(node); ready.Status != corev1.ConditionTrue {
		lines = append(lines, bad(checkNodes, node.Name+" is not ready: "+ready.Message, "Check that its machine and kubelet run, and read "+describe+"."))
	}
	for _, condition := range node.Status.Conditions {
		if strings.HasSuffix(string(condition.Type), "Pressure") && condition.Status == corev1.ConditionTrue {
			lines = append(lines, bad(checkNodes, fmt.Sprintf("%s has %s", node.Name, condition.Type), "Free what it lacks, or give it more; see "+describe+"."))
		}
	}
	if node.Spec.Unschedulable {
		lines = append(lines, bad(checkNodes, node.Name+" is cordoned",
			"If a run was cut short, run `slipway up`. Otherwise run `kubectl uncordon "+node.Name+"` once the work on it is done."))
	}
	version := node.Status.NodeInfo.KubeletVersion
	release, _, _ := strings.Cut(strings.ReplaceAll(version, "+", "-"), "-")
	if want.version != "" && release != want.version && slices.Contains(want.names, node.Name) {
		lines = append(lines, bad(checkNodes, fmt.Sprintf("%s runs kubelet %s, not %s", node.Name, version, want.version),
			"Run `slipway up --refresh`, which finishes the upgrade."))
	}
	return lines
}
