package kube

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestNotReady(t *testing.T) {
	for _, test := range []struct{ status, want string }{
		{status: `{phase: Succeeded}`},
		{status: `{conditions: [{type: Ready, status: "True"}]}`},
		{
			status: `{containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff, message: no such image}}}]}`,
			want:   "is not ready: container app: ImagePullBackOff: no such image",
		},
		{
			status: `{initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 2, reason: Error}}}],
				containerStatuses: [{state: {waiting: {}}}]}`,
			want: "is not ready: container setup exited with code 2 (Error)",
		},
		{
			status: `{initContainerStatuses: [{state: {terminated: {exitCode: 0}}}],
				containerStatuses: [{name: app, state: {running: {}}}]}`,
			want: "is not ready: container app runs but has not passed its readiness probe",
		},
	} {
		var pod corev1.Pod
		require.NoError(t, yaml.Unmarshal([]byte(test.status), &pod.Status))
		assert.Equal(t, test.want, notReady(&pod), test.status)
	}
}

func TestACrashIsExplained(t *testing.T) {
	crash := func(message string) corev1.ContainerState {
		return corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: message},
		}
	}
	backOff := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	for name, test := range map[string]struct {
		now, before corev1.ContainerState
		want        string
	}{
		"between runs": {backOff, crash("no BTF"), "app: CrashLoopBackOff; it last exited with code 1 (Error): no BTF"},
		"just ended":   {crash("no BTF"), crash("older"), "app exited with code 1 (Error): no BTF"},
		"running anew": {running, crash("no BTF"), "readiness probe; it last exited with code 1 (Error): no BTF"},
		"no message":   {backOff, crash(""), "it last exited with code 1 (Error)"},
		"a log's tail": {backOff, crash("starting\r\n\x1b[2Jfatal\n"), "(Error): starting [2Jfatal"},
		"a long log":   {backOff, crash(strings.Repeat("é", 4000)), "(Error): ..." + strings.Repeat("é", 500)},
	} {
		status := corev1.ContainerStatus{Name: "app", State: test.now, LastTerminationState: test.before}
		why := notReady(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}})
		assert.True(t, strings.HasSuffix(why, test.want), "%s: %s", name, why)
	}
}
