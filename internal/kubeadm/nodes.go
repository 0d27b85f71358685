package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
)

// Slipway keeps these annotations and labels on each Node.
const (
	// serverAnnotation changes when the node's server is replaced. A Node without it is not yet, or not, Slipway's.
	serverAnnotation = "slipway/server"
	// addressAnnotation holds the node's private address, by which its etcd member is found.
	addressAnnotation = "slipway/address"
	// appliedAnnotation holds the labels and taints that Slipway has set, and may therefore remove again.
	appliedAnnotation = "slipway/shape"
	// maintenanceAnnotation is there from the start of work on a node until the node is seen to be healthy again.
	// Its value is wasSchedulable or wasCordoned.
	maintenanceAnnotation = "slipway/disturbed"
	machineIDLabel        = "slipway/machine-id"
)

// The values of maintenanceAnnotation say whether an operator had cordoned the node before the work began.
const (
	wasSchedulable = "was open"
	wasCordoned    = "was cordoned"
)

func serverOf(node *corev1.Node) string { return node.Annotations[serverAnnotation] }

func addressOf(node *corev1.Node) string { return node.Annotations[addressAnnotation] }

func inMaintenance(node *corev1.Node) bool { return node.Annotations[maintenanceAnnotation] != "" }

func isReady(node *corev1.Node) bool { return kube.Readiness(node).Status == corev1.ConditionTrue }

func isControlPlane(node *corev1.Node) bool {
	_, labelled := node.Labels[config.ControlPlaneKey]
	return labelled
}

func roleOf(node *corev1.Node) config.Role {
	if isControlPlane(node) {
		return config.ControlPlane
	}
	return config.Worker
}

// kubeletVersion returns the node's version as a stack file has it, without a leading v or any suffix.
func kubeletVersion(node *corev1.Node) string {
	version := strings.TrimPrefix(node.Status.NodeInfo.KubeletVersion, "v")
	version, _, _ = strings.Cut(version, "-")
	version, _, _ = strings.Cut(version, "+")
	return version
}

// listNodes returns the Nodes that Slipway manages and that match a label selector.
func (api apiClient) listNodes(ctx context.Context, selector string) ([]corev1.Node, error) {
	list, err := api.Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	unmanaged := func(node corev1.Node) bool { return serverOf(&node) == "" }
	return slices.DeleteFunc(list.Items, unmanaged), nil
}

// findNode returns nil if there is no such Node.
func (api apiClient) findNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("node %s: %w", name, err)
	}
	return node, nil
}

// editNode reads, edits and writes a Node, and starts again after a conflict. It does nothing if the Node is gone.
func (api apiClient) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	// Conflicts are common on a new Node, because its kubelet and the controllers write to it too.
	backoff := retry.DefaultRetry
	backoff.Steps = 20
	return retry.RetryOnConflict(backoff, func() error {
		node, err := api.findNode(ctx, name)
		if err != nil {
			return err
		}
		if node == nil {
			return nil
		}
		edit(node)
		_, err = api.Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

// deleteNode succeeds also if the Node is gone already.
func (api apiClient) deleteNode(ctx context.Context, name string) error {
	return ignoreNotFound(api.Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
}
