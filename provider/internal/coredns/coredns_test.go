package coredns_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/coredns"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// deployment is scheduled as kubeadm's is.
const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  replicas: 2
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      containers: [{name: coredns, image: coredns}]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {k8s-app: kube-dns}}}`

func TestDNSOutlastsOneNode(t *testing.T) {
	project := harness.NewProject(t, "sandbox", harness.BareSandbox)
	project.Run("up")
	cluster, client, ctx := project.Objects(), project.Client(), t.Context()
	in := protocol.CoreDNS{Redundant: true, Wait: true}
	in.Kubeconfig = project.Output("kubeconfig")
	apply := func() {
		_, _, err := coredns.Spread{}.Create(ctx, "", in)
		require.NoError(t, err)
	}
	hasBudget := func() bool { return cluster.Has("policy/v1", "PodDisruptionBudget", "kube-system", "slipway-coredns") }

	// One node is ready before the others.
	nodes, err := cluster.Nodes().List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	for _, node := range nodes.Items {
		require.NoError(t, cluster.SetUnschedulable(ctx, node.Name, true))
	}
	const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}}"
	cluster.ApplyYAML(fmt.Sprintf(node, "first"))
	cluster.ApplyYAML(deployment)
	harness.RunningPods(t, client, "kube-system", 2)
	cluster.ApplyYAML(fmt.Sprintf(node, "second"))

	apply()
	var pods []corev1.Pod
	harness.Eventually(t, "the budget to allow one disruption", func(ctx context.Context) error {
		pods = harness.RunningPods(t, client, "kube-system", 2)
		budget, err := client.PolicyV1().PodDisruptionBudgets("kube-system").Get(ctx, "slipway-coredns", metav1.GetOptions{})
		if err == nil && budget.Status.DisruptionsAllowed != 1 {
			return fmt.Errorf("%+v", budget.Status)
		}
		return err
	})
	assert.NotEqual(t, pods[0].Spec.NodeName, pods[1].Spec.NodeName)

	require.NoError(t, cluster.SetUnschedulable(ctx, "first", true))
	require.NoError(t, cluster.SetUnschedulable(ctx, "second", true))
	assert.ErrorContains(t, cluster.Evict(ctx, &pods[0]), "still ending")
	assert.ErrorContains(t, cluster.Evict(ctx, &pods[1]), "cannot be evicted", "the last pod stays")

	in.Redundant, in.Wait = false, false
	apply()
	assert.False(t, hasBudget(), "with one node for the pods, it would block every drain")

	in.Redundant = true
	apply()
	require.True(t, hasBudget())
	cluster.ApplyYAML(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: theirs, namespace: kube-system}
spec: {minAvailable: 1, selector: {matchLabels: {k8s-app: kube-dns}}}`)
	change, err := coredns.Spread{}.Inspect(ctx, lifecycle.Instance[protocol.CoreDNS, struct{}]{}, in)
	require.NoError(t, err)
	assert.Equal(t, "budget", change.Property)
	apply()
	assert.False(t, hasBudget(), "a pod with two budgets cannot be evicted")
}
