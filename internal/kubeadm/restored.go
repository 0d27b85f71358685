package kubeadm

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// catchUp corrects what a snapshot says of the nodes, which have lived on since. It can be repeated.
func (c *Cluster) catchUp(ctx context.Context, api *kube.Client, before, in protocol.Bootstrap, disks *kube.Disks) error {
	rolledBack := checkStep("", before.Software.Version, in.Software.Version) != nil
	if err := c.forgetOutdated(ctx, api, in.ClusterSpec, rolledBack); err != nil {
		return err
	}
	if err := forgetControlPlanePods(ctx, api); err != nil {
		return err
	}
	if err := restartCilium(ctx, api); err != nil {
		return err
	}
	if disks == nil {
		return nil
	}
	unknown, err := api.CorrectAttachments(ctx, *disks)
	if len(unknown) > 0 {
		c.warnOfDisks(unknown, *disks)
	}
	return err
}

// forgetOutdated deletes the snapshot's Nodes that no longer stand for their hosts, so that those join anew: the
// control planes, those removed or replaced since, and after a return to an older version all.
func (c *Cluster) forgetOutdated(ctx context.Context, api *kube.Client, wanted protocol.ClusterSpec, all bool) error {
	nodes, err := c.nodes(ctx, api, config.PoolLabel)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		same := kubeletVersion(&node) == wanted.Version && roster{ClusterSpec: wanted}.wants(node.Name, node.Annotations[serverKey])
		if same && !all && !isControlPlane(&node) {
			continue
		}
		err := api.Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// forgetControlPlanePods deletes the snapshot's mirror pods, by which kubeadm finds etcd. The garbage collector
// would delete them later and one by one, so that a join could find only those of members that are gone.
func forgetControlPlanePods(ctx context.Context, api *kube.Client) error {
	pods, err := api.Pods("").List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return err
	}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	for _, pod := range pods.Items {
		if pod.Annotations[corev1.MirrorPodAnnotationKey] == "" {
			continue
		}
		err := api.Pods(pod.Namespace).Delete(ctx, pod.Name, now)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// restartCilium makes each agent publish its WireGuard key again. A node makes a new key at each boot, and its
// agent publishes that only when it starts. Pods keep their network meanwhile.
func restartCilium(ctx context.Context, api *kube.Client) error {
	agents, err := api.Pods("").List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=cilium"})
	if err != nil {
		return err
	}
	for _, agent := range agents.Items {
		err := api.Pods(agent.Namespace).Delete(ctx, agent.Name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (c *Cluster) warnOfDisks(handles []string, disks kube.Disks) {
	var lines []string
	for _, handle := range handles {
		lines = append(lines, "  "+handle+", attached to "+disks.Nodes[handle])
	}
	c.warn("The backup has no volume for these disks. They keep their data and stay billed, and a claim that is made "+
		"again gets an empty disk. docs/backups.md says how to give them back to their claims:\n%s", strings.Join(lines, "\n"))
}
