package kubelet

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/tools/nodes/internal/pods"
)

// syncPods keeps a mirror pod for each static pod, and reports the node's other pods as running without running them.
func (k *kubelet) syncPods(ctx context.Context) error {
	onThisNode := metav1.ListOptions{FieldSelector: "spec.nodeName=" + k.name, ResourceVersion: "0"}
	bound, err := k.client.CoreV1().Pods("").List(ctx, onThisNode)
	if err != nil {
		return err
	}
	processes, err := pods.List()
	if err != nil {
		return err
	}
	unmirrored := map[string]pods.Process{}
	for _, process := range processes {
		unmirrored[string(process.Pod.UID)] = process
	}
	var errs []error
	for _, pod := range bound.Items {
		hash, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
		process, hasProcess := unmirrored[hash]
		switch {
		case pod.DeletionTimestamp != nil || (isMirror && !hasProcess):
			errs = append(errs, k.deletePod(ctx, &pod))
		case isMirror:
			delete(unmirrored, hash)
			wasReady := isReady(&pod) && restarts(&pod) == process.Restarts
			ready := process.Alive() && (wasReady || probe(ctx, process.Pod))
			errs = append(errs, k.report(ctx, &pod, corev1.PodRunning, ready, process.Restarts))
		case slices.ContainsFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Job" }):
			// kubeadm upgrade waits for a Job of its own, and so do Helm's hooks.
			errs = append(errs, k.report(ctx, &pod, corev1.PodSucceeded, false, 0))
		default:
			errs = append(errs, k.report(ctx, &pod, corev1.PodRunning, true, 0))
		}
	}
	for _, process := range unmirrored {
		errs = append(errs, k.createMirror(ctx, process.Pod))
	}
	return errors.Join(errs...)
}

func (k *kubelet) deletePod(ctx context.Context, pod *corev1.Pod) error {
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func (k *kubelet) createMirror(ctx context.Context, pod *corev1.Pod) error {
	node, err := k.client.CoreV1().Nodes().Get(ctx, k.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/config.source", "file")
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/config.hash", string(pod.UID))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.MirrorPodAnnotationKey, string(pod.UID))
	pod.UID, pod.OwnerReferences = "", ownedBy(node)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
		Operator: corev1.TolerationOpExists,
		Effect:   corev1.TaintEffectNoExecute,
	})
	_, err = k.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	return err
}

// report writes a pod's status, if it has changed.
func (k *kubelet) report(
	ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready bool, restartCount int32,
) error {
	if pod.Status.Phase == phase && isReady(pod) == ready && restarts(pod) == restartCount {
		return nil
	}
	now, readiness := metav1.Now(), corev1.ConditionFalse
	if ready {
		readiness = corev1.ConditionTrue
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	if phase == corev1.PodSucceeded {
		completed := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}
		state = corev1.ContainerState{Terminated: completed}
	}
	pod.Status = corev1.PodStatus{
		Phase:     phase,
		HostIP:    k.ip.String(),
		StartTime: &now,
		QOSClass:  pod.Status.QOSClass,
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now},
			{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
			{Type: corev1.ContainersReady, Status: readiness, LastTransitionTime: now},
			{Type: corev1.PodReady, Status: readiness, LastTransitionTime: now},
		},
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name:         container.Name,
			Image:        container.Image,
			Ready:        ready,
			RestartCount: restartCount,
			State:        state,
		})
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func restarts(pod *corev1.Pod) int32 {
	if len(pod.Status.ContainerStatuses) == 0 {
		return 0
	}
	return pod.Status.ContainerStatuses[0].RestartCount
}
