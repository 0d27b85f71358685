package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/wait"
)

// SetUnschedulable cordons a node, or uncordons it.
func (c *Client) SetUnschedulable(ctx context.Context, node string, unschedulable bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable)
	_, err := c.Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// EvictablePods lists the pods that a drain moves: all that have not finished, except static pods and those of
// DaemonSets. If node is empty, it lists those of all nodes.
func (c *Client) EvictablePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	selector := "spec.nodeName!="
	if node != "" {
		selector = "spec.nodeName=" + node
	}
	selector += ",status.phase!=Succeeded,status.phase!=Failed"
	pods, err := c.Pods("").List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
	}), nil
}

// Drain cordons a node and evicts its pods within their disruption budgets, by kubectl's rules: it takes the pods
// that are there at the start, and knows each by its UID. It ends early if the node is unreachable, since nothing
// there would confirm that a pod has stopped.
func (c *Client) Drain(ctx context.Context, node string, limit time.Duration) error {
	if err := c.SetUnschedulable(ctx, node, true); err != nil {
		return err
	}
	var leaving map[types.UID]bool
	return wait.For(ctx, "node "+node+" to drain", limit, func(ctx context.Context) error {
		live, err := c.Nodes().Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if Unreachable(live) {
			return nil
		}
		pods, err := c.EvictablePods(ctx, node)
		if err != nil {
			return err
		}
		// A pod that tolerates the cordon may come back at once, and would be evicted without end.
		if leaving == nil {
			leaving = map[types.UID]bool{}
			for _, pod := range pods {
				leaving[pod.UID] = true
			}
		}
		var remaining []error
		for _, pod := range pods {
			if leaving[pod.UID] && !overdue(&pod, live) {
				remaining = append(remaining, c.Evict(ctx, &pod))
			}
		}
		return errors.Join(remaining...)
	})
}

// overdue tells that a pod has had its grace period on a node that is not Ready. If the container runtime is dead
// there, the pod never goes.
func overdue(pod *corev1.Pod, node *corev1.Node) bool {
	ready := Readiness(node).Status == corev1.ConditionTrue
	return !ready && pod.DeletionTimestamp != nil && time.Now().After(pod.DeletionTimestamp.Time)
}

// Evict evicts a pod by its UID, so that a later pod of the same name is safe. It returns nil only once the pod is
// gone, so call it until then.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod) error {
	ending := fmt.Errorf("pod %s/%s is still ending", pod.Namespace, pod.Name)
	if pod.DeletionTimestamp != nil {
		return ending
	}
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	}
	// Retries are off, since the client would wait out the Retry-After of each refusal.
	err := c.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0).Body(eviction).Do(ctx).Error()
	if cause, blocked := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); blocked {
		return fmt.Errorf("pod %s/%s cannot be evicted: %s", pod.Namespace, pod.Name, cause.Message)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("pod %s/%s cannot be evicted: %w", pod.Namespace, pod.Name, err)
	}
	return ending
}
