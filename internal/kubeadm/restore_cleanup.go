package kubeadm

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
)

// cleanUp corrects what the snapshot says about the nodes, which have changed since it was taken. It can be repeated.
func (r *restore) cleanUp(ctx context.Context, api apiClient) error {
	if err := r.deleteOutdatedNodes(ctx, api); err != nil {
		return err
	}
	if err := deleteMirrorPods(ctx, api); err != nil {
		return err
	}
	if err := restartCilium(ctx, api); err != nil {
		return err
	}
	return r.correctAttachments(ctx, api)
}

// deleteOutdatedNodes deletes the snapshot's Nodes that do not match their hosts, so that those hosts join again.
// These are the control planes, and the workers that were removed, replaced or upgraded since. After a return to an
// older version, they are all Nodes.
func (r *restore) deleteOutdatedNodes(ctx context.Context, api apiClient) error {
	spec := r.in.ClusterSpec
	isRollback := checkVersionChange("the cluster", r.before.Software.Version, r.in.Software.Version) != nil
	nodes, err := api.listNodes(ctx, config.PoolLabel)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		matchesSpec := kubeletVersion(&node) == spec.Version && hasNodeOnServer(spec, node.Name, serverOf(&node))
		if matchesSpec && !isRollback && !isControlPlane(&node) {
			continue
		}
		if err := api.deleteNode(ctx, node.Name); err != nil {
			return err
		}
	}
	return nil
}

// deleteMirrorPods deletes the snapshot's mirror pods of the control planes, by which kubeadm finds etcd. The garbage
// collector would delete them later and one by one, so that a join could find only those of members that are gone.
func deleteMirrorPods(ctx context.Context, api apiClient) error {
	pods, err := api.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return err
	}
	atOnce := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	for _, pod := range pods.Items {
		if pod.Annotations[corev1.MirrorPodAnnotationKey] == "" {
			continue
		}
		err := api.Pods(pod.Namespace).Delete(ctx, pod.Name, atOnce)
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// restartCilium makes each agent publish its WireGuard key again. A node makes a new key at each boot, and its agent
// publishes the key only when it starts. Pods keep their network meanwhile.
func restartCilium(ctx context.Context, api apiClient) error {
	agents, err := api.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: kube.CiliumAgentSelector})
	if err != nil {
		return err
	}
	for _, agent := range agents.Items {
		err := api.Pods(agent.Namespace).Delete(ctx, agent.Name, metav1.DeleteOptions{})
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// correctAttachments tells the cluster where its volumes are attached now, and warns of disks that are newer than the
// snapshot.
func (r *restore) correctAttachments(ctx context.Context, api apiClient) error {
	disks := r.snapshot.Disks
	if disks == nil {
		return nil
	}
	unknownDisks, err := api.CorrectAttachments(ctx, *disks)
	if len(unknownDisks) > 0 {
		var lines []string
		for _, handle := range unknownDisks {
			lines = append(lines, "  "+handle+", attached to "+disks.Nodes[handle])
		}
		r.report.warnf("The backup has no volume for these disks. They keep their data and stay billed, "+
			"and a claim that is made again gets an empty disk. "+
			"docs/backups.md says how to give them back to their claims:\n%s", strings.Join(lines, "\n"))
	}
	return err
}
