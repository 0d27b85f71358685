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

// Explain adds the problems of a namespace's pods to the error of a wait that failed.
func (c *Client) Explain(ctx context.Context, namespace string, failure error) error {
	problems, err := c.PodProblems(ctx, namespace)
	if err != nil || len(problems) == 0 {
		return failure
	}
	return fmt.Errorf("%w\n%s", failure, strings.Join(problems, "\n"))
}

// PodProblems says, a line each, which pods of a namespace are not ready and why, and which could not be created.
// If namespace is empty, it looks at all of them.
func (c *Client) PodProblems(ctx context.Context, namespace string) ([]string, error) {
	pods, err := c.Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	warnings, err := c.latestWarnings(ctx, namespace)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, pod := range pods.Items {
		why := notReady(&pod)
		if why == "" {
			continue
		}
		warning, found := warnings[Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}]
		if found && !strings.Contains(why, warning.Message) {
			why += "; last warning: " + warning.Message
		}
		lines = append(lines, fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, why))
	}
	for owner, warning := range warnings {
		if warning.Reason == "FailedCreate" && !ownsAny(pods.Items, owner.Name) {
			lines = append(lines, fmt.Sprintf("%s cannot create its pods: %s", owner, warning.Message))
		}
	}
	slices.Sort(lines)
	return lines, nil
}

// latestWarnings returns the latest warning about each object. Its keys have no APIVersion.
func (c *Client) latestWarnings(ctx context.Context, namespace string) (map[Ref]corev1.Event, error) {
	events, err := c.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	latest := map[Ref]corev1.Event{}
	for _, event := range events.Items {
		object := event.InvolvedObject
		latest[Ref{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}] = event
	}
	return latest, nil
}

func ownsAny(pods []corev1.Pod, owner string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		ref := metav1.GetControllerOf(&pod)
		return ref != nil && ref.Name == owner
	})
}

// notReady says why a pod is not ready, in words that follow its name. It is empty for a pod with no problem.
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
		if why := containerProblem(container); why != "" {
			return fmt.Sprintf("is not ready: container %s%s", container.Name, why)
		}
	}
	return "is " + string(pod.Status.Phase)
}

// containerProblem says what is wrong with a container, in words that follow its name, or is empty.
func containerProblem(container corev1.ContainerStatus) string {
	var why string
	switch state := container.State; {
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return " " + describeExit(state.Terminated)
	case state.Waiting != nil:
		why = strings.TrimSuffix(fmt.Sprintf(": %s: %s", state.Waiting.Reason, state.Waiting.Message), ": ")
	case state.Running != nil && !container.Ready:
		why = " runs but has not passed its readiness probe"
	default:
		return ""
	}
	// In a crash loop, only the run before says what is wrong.
	if last := container.LastTerminationState.Terminated; last != nil {
		why += "; it last " + describeExit(last)
	}
	return why
}

// describeExit says on one line how a container ended. A long message is the tail of a log, so its end is kept.
func describeExit(state *corev1.ContainerStateTerminated) string {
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

// OneLine joins the text of a container or controller into one line, and drops the terminal's control characters.
func OneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.Join(words, " ")
}
