package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const checkNodes = "nodes"

// expectedNodes is what the state says of the nodes. What it leaves open is zero.
type expectedNodes struct {
	names    []string
	minCount int
	version  string
}

func (c *cluster) expectedNodes() (expectedNodes, error) {
	if resource, found := c.find(protocol.BootstrapType); found {
		bootstrap, err := engine.Inputs[protocol.Bootstrap](resource)
		expected := expectedNodes{version: "v" + bootstrap.ClusterSpec.Version}
		for _, member := range bootstrap.ClusterSpec.Members {
			expected.names = append(expected.names, member.Name)
		}
		return expected, err
	}
	if resource, found := c.find(protocol.SandboxCluster); found {
		sandbox, err := engine.Inputs[protocol.Sandbox](resource)
		var expected expectedNodes
		for _, node := range sandbox.Nodes {
			expected.names = append(expected.names, node.Name)
		}
		return expected, err
	}
	if resource, found := c.find(protocol.KindCluster); found {
		// kind names its nodes itself.
		kind, err := engine.Inputs[protocol.Kind](resource)
		return expectedNodes{minCount: kind.ControlPlanes + kind.Workers}, err
	}
	return expectedNodes{minCount: 1}, nil
}

func (c *cluster) nodes(ctx context.Context) []Line {
	expected, err := c.expectedNodes()
	if err != nil {
		return []Line{unreadableState(err)}
	}
	list, err := c.client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return []Line{c.unreadable(checkNodes, "the nodes", err)}
	}

	var faults []Line
	// It has one entry for each node without a fault.
	var healthyVersions []string
	for _, node := range list.Items {
		ofNode := expected.faultsOf(&node)
		faults = append(faults, ofNode...)
		if len(ofNode) == 0 {
			healthyVersions = append(healthyVersions, node.Status.NodeInfo.KubeletVersion)
		}
	}
	faults = append(faults, expected.missingFrom(list.Items)...)
	if len(healthyVersions) == 0 {
		return faults
	}
	summary := fmt.Sprintf("%d ready, %s", len(healthyVersions), distinctVersions(healthyVersions))
	return append([]Line{good(checkNodes, summary)}, faults...)
}

// distinctVersions lists each version once, oldest first.
func distinctVersions(versions []string) string {
	sorted := slices.SortedFunc(slices.Values(versions), func(a, b string) int {
		first, firstErr := semver.NewVersion(a)
		second, secondErr := semver.NewVersion(b)
		if firstErr != nil || secondErr != nil || first.Equal(second) {
			return strings.Compare(a, b)
		}
		return first.Compare(second)
	})
	return strings.Join(slices.Compact(sorted), ", ")
}

func (expected expectedNodes) missingFrom(nodes []corev1.Node) []Line {
	var lines []Line
	for _, name := range expected.names {
		if !slices.ContainsFunc(nodes, func(node corev1.Node) bool { return node.Name == name }) {
			lines = append(lines, bad(checkNodes, name+" is missing", "Run `slipway up --refresh`, which adds it again."))
		}
	}
	if len(nodes) < expected.minCount {
		cause := fmt.Sprintf("there are %d, and should be at least %d", len(nodes), expected.minCount)
		next := "Check that the nodes' machines run, and restart their kubelets, which then register again."
		lines = append(lines, bad(checkNodes, cause, next))
	}
	return lines
}

func (expected expectedNodes) faultsOf(node *corev1.Node) []Line {
	var lines []Line
	report := func(cause, next string) { lines = append(lines, bad(checkNodes, node.Name+" "+cause, next)) }
	describe := kubectl("describe", kube.Ref{Kind: "Node", Name: node.Name})

	if ready := kube.Readiness(node); ready.Status != corev1.ConditionTrue {
		report("is not ready: "+ready.Message, "Check that its machine and kubelet run, and read "+describe+".")
	}
	for _, condition := range node.Status.Conditions {
		if strings.HasSuffix(string(condition.Type), "Pressure") && condition.Status == corev1.ConditionTrue {
			report("has "+string(condition.Type), "Free what it lacks, or give it more; see "+describe+".")
		}
	}
	if node.Spec.Unschedulable {
		report("is cordoned", "If a run was cut short, run `slipway up`. "+
			"Otherwise run `kubectl uncordon "+node.Name+"` once the work on it is done.")
	}
	version := node.Status.NodeInfo.KubeletVersion
	if expected.version != "" && slices.Contains(expected.names, node.Name) && withoutSuffix(version) != expected.version {
		report(fmt.Sprintf("runs kubelet %s, not %s", version, expected.version),
			"Run `slipway up --refresh`, which finishes the upgrade.")
	}
	return lines
}

// withoutSuffix drops what a distribution adds to a version, as in v1.34.3+build or v1.34.3-dirty.
func withoutSuffix(version string) string {
	if end := strings.IndexAny(version, "+-"); end >= 0 {
		return version[:end]
	}
	return version
}
