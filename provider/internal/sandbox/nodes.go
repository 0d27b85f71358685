package sandbox

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// syncNodes creates, updates and deletes the simulated nodes, and waits until they take pods.
func syncNodes(ctx context.Context, client *kube.Client, previous, next []config.Node) error {
	old := map[string]config.Node{}
	for _, node := range previous {
		old[node.Name] = node
	}
	var group errgroup.Group
	group.SetLimit(16)
	inSpec := map[string]bool{}
	for _, node := range next {
		inSpec[node.Name] = true
		group.Go(func() error { return ensureNode(ctx, client, old[node.Name], node) })
	}
	for name := range old {
		if !inSpec[name] {
			group.Go(func() error { return deleteNode(ctx, client, name) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return wait.For(ctx, "the simulated nodes to be Ready", readyTimeout, func(ctx context.Context) error {
		list, err := client.Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range list.Items {
			if inSpec[node.Name] && slices.ContainsFunc(node.Spec.Taints, isNotReadyTaint) {
				return fmt.Errorf("node %s is not Ready", node.Name)
			}
		}
		return nil
	})
}

func isNotReadyTaint(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady }

func deleteNode(ctx context.Context, client *kube.Client, name string) error {
	err := client.Nodes().Delete(ctx, name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// checkNodes returns nil if each node is there with its labels and taints. What others added does not count.
func checkNodes(ctx context.Context, kubeconfig string, nodes []config.Node) error {
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return err
	}
	list, err := client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	live := map[string]corev1.Node{}
	for _, node := range list.Items {
		live[node.Name] = node
	}
	for _, want := range nodes {
		if node, found := live[want.Name]; !found || !hasLabelsAndTaints(node, want) {
			return fmt.Errorf("node %s is missing or has lost a label or a taint", want.Name)
		}
	}
	return nil
}

func hasLabelsAndTaints(node corev1.Node, want config.Node) bool {
	for _, t := range want.Taints {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		same := func(live corev1.Taint) bool { return live.MatchTaint(&taint) && live.Value == taint.Value }
		if !slices.ContainsFunc(node.Spec.Taints, same) {
			return false
		}
	}
	return labels.SelectorFromValidatedSet(want.Labels).Matches(labels.Set(node.Labels))
}

func ensureNode(ctx context.Context, client *kube.Client, previous, next config.Node) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: next.Name, Labels: map[string]string{
		corev1.LabelHostname:   next.Name,
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: runtime.GOARCH,
	}}}
	kube.SetLabelsAndTaints(node, config.Node{}, next)
	_, err := client.Nodes().Create(ctx, node, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return client.UpdateLabelsAndTaints(ctx, next.Name, previous, next)
	}
	return err
}
