package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/config"
)

// UpdateLabelsAndTaints gives a node the labels and taints of next, and removes those that only previous had.
// What others put on the node stays.
func (c *Client) UpdateLabelsAndTaints(ctx context.Context, name string, previous, next config.Node) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := c.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		SetLabelsAndTaints(node, previous, next)
		_, err = c.Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("setting the labels and taints of node %s: %w", name, err)
	}
	return nil
}

// SetLabelsAndTaints makes the edit of [Client.UpdateLabelsAndTaints] on an object in memory.
func SetLabelsAndTaints(node *corev1.Node, previous, next config.Node) {
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	for key := range previous.Labels {
		delete(node.Labels, key)
	}
	maps.Copy(node.Labels, next.Labels)

	// kubeadm taints every control plane. That taint stays only if next has it too.
	kubeadmTaint := config.Taint{Key: config.ControlPlaneKey, Effect: "NoSchedule"}
	managed := slices.Concat(previous.Taints, next.Taints, []config.Taint{kubeadmTaint})
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(live corev1.Taint) bool {
		return slices.ContainsFunc(managed, func(taint config.Taint) bool {
			return taint.Key == live.Key && taint.Effect == string(live.Effect)
		})
	})
	for _, taint := range next.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
			Key:    taint.Key,
			Value:  taint.Value,
			Effect: corev1.TaintEffect(taint.Effect),
		})
	}
}

// Readiness returns a node's Ready condition.
func Readiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Status: corev1.ConditionFalse, Message: "it has not reported yet"}
}

// Unreachable tells whether a node's kubelet has stopped reporting.
func Unreachable(node *corev1.Node) bool { return Readiness(node).Status == corev1.ConditionUnknown }
