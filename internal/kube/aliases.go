package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
)

// Shape is SetLabelsAndTaints.
func Shape(node *corev1.Node, previous, next config.Node) { SetLabelsAndTaints(node, previous, next) }

// Lost is Unreachable.
func Lost(node *corev1.Node) bool { return Unreachable(node) }

// ShapeNode is UpdateLabelsAndTaints.
func (c *Client) ShapeNode(ctx context.Context, name string, previous, next config.Node) error {
	return c.UpdateLabelsAndTaints(ctx, name, previous, next)
}

// Cordon is SetUnschedulable.
func (c *Client) Cordon(ctx context.Context, node string, unschedulable bool) error {
	return c.SetUnschedulable(ctx, node, unschedulable)
}

// Evictable is EvictablePods.
func (c *Client) Evictable(ctx context.Context, node string) ([]corev1.Pod, error) {
	return c.EvictablePods(ctx, node)
}

// Troubles is PodProblems.
func (c *Client) Troubles(ctx context.Context, namespace string) ([]string, error) {
	return c.PodProblems(ctx, namespace)
}
