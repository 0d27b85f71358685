package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Explain adds a namespace's troubles to the error of a wait that failed.
func (c *Client) Explain(ctx context.Context, namespace string, failure error) error {
	if troubles, _ := c.Troubles(ctx, namespace); len(troubles) > 0 {
		return fmt.Errorf("%w\n%s", failure, strings.Join(troubles, "\n"))
	}
	return failure
}

// Troubles says, a line each, which pods of a namespace are not ready and why, and which could not be created.
// The empty namespace means all.
func (c *Client) Troubles(ctx context.Context, namespace string) ([]string, error) {
	pods, err := c.Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	events, err := c.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	latest := map[corev1.ObjectReference]corev1.Event{}
	for _, event := range events.Items {
		o := event.InvolvedObject
		latest[corev1.ObjectReference{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}] = event
	}
	var lines []string
	for _, pod := range pods.Items {
		if why := notReady(&pod); why != "" {
			if event, ok := latest[corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}]; ok && !strings.Contains(why, event.Message) {
				why += "; last warning: " + event.Message
			}
			lines = append(lines, fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, why))
		}
	}
	for owner, event := range latest {
		if event.Reason == "FailedCreate" && !ownsAny(pods.Items, owner.Name) {
			lines = append(lines, fmt.Sprintf("%s %s/%s cannot create its pods: %s", owner.Kind, owner.Namespace, owner.Name, event.Message))
		}
	}
	slices.Sort(lines)
	return lines, nil
}

func ownsAny(pods []corev1.Pod, owner string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		ref := metav1.GetControllerOf(&pod)
		return ref != nil && ref.Name == owner
	})
}

// notReady completes a sentence that starts with the pod, or is empty.
func notReady(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil {
		return ""
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return ""
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			return "cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if why := containerTrouble(container); why != "" {
			return fmt.Sprintf("is not ready: container %s%s", container.Name, why)
		}
	}
	return "is " + string(pod.Status.Phase)
}

// containerTrouble completes a sentence that ends with the container's name, or is empty.
func containerTrouble(container corev1.ContainerStatus) string {
	var why string
	switch state := container.State; {
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return " " + exit(state.Terminated)
	case state.Waiting != nil:
		why = strings.TrimSuffix(fmt.Sprintf(": %s: %s", state.Waiting.Reason, state.Waiting.Message), ": ")
	case state.Running != nil && !container.Ready:
		why = " runs but has not passed its readiness probe"
	default:
		return ""
	}
	// In a crash loop, only the run before says what is wrong.
	if last := container.LastTerminationState.Terminated; last != nil {
		why += "; it last " + exit(last)
	}
	return why
}

// exit says on one line how a container ended. Its message may be the tail of its log, so the end counts most.
func exit(state *corev1.ContainerStateTerminated) string {
	const longest = 500
	text := fmt.Sprintf("exited with code %d (%s)", state.ExitCode, state.Reason)
	message := []rune(OneLine(state.Message))
	switch {
	case len(message) > longest:
		return text + ": ..." + string(message[len(message)-longest:])
	case len(message) > 0:
		return text + ": " + string(message)
	}
	return text
}

// OneLine keeps the words of a container or controller on one line, and from steering the terminal.
func OneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.Join(words, " ")
}
