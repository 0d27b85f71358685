package test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
)

// bare is a sandbox in which a test makes nodes and pods of its own.
type bare struct {
	harness.Objects
	project *harness.Project
}

func newBare(t *testing.T) bare {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Run("up")
	return bare{p.Objects(), p}
}

func (b bare) addNodes(t *testing.T, names ...string) {
	for _, name := range names {
		b.ApplyYAML(fmt.Sprintf(`---
apiVersion: v1
kind: Node
metadata:
  name: %s
  labels: {kubernetes.io/hostname: %[1]s, test: %[2]q}
  annotations: {volumes.kubernetes.io/controller-managed-attach-detach: "true"}`, name, name[:len(name)-1]))
		harness.Eventually(t, "node "+name, func(ctx context.Context) error {
			node, err := b.Nodes().Get(ctx, name, metav1.GetOptions{})
			if err == nil && (kube.Readiness(node).Status != corev1.ConditionTrue || len(node.Spec.Taints) > 0) {
				return fmt.Errorf("it is not ready: %v", node.Spec.Taints)
			}
			return err
		})
	}
}

func (b bare) addPod(t *testing.T, name, node string, volumes ...corev1.Volume) *corev1.Pod {
	pod, err := b.Pods("default").Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{
			NodeName:                      node,
			TerminationGracePeriodSeconds: new(int64(1)),
			Volumes:                       volumes,
			Containers:                    []corev1.Container{{Name: "app", Image: "app"}},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	return pod
}

// signal sends a signal to one of the sandbox's programs.
func (b bare) signal(t *testing.T, component string, signal syscall.Signal) {
	text, err := os.ReadFile(filepath.Join(b.project.SandboxDir(), "clusters", "sandbox", "pids", component+".pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(string(text))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, signal))
}

// beforeEvictions is a transport that calls a function before each eviction goes out.
type beforeEvictions struct {
	http.RoundTripper
	call func()
}

func (b beforeEvictions) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/eviction") {
		b.call()
	}
	return b.RoundTripper.RoundTrip(request)
}

// clientThatCalls returns a client that calls a function before each eviction.
func (b bare) clientThatCalls(t *testing.T, call func()) *kube.Client {
	config := b.project.RESTConfig()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return beforeEvictions{next, call} })
	client, err := kube.New(config)
	require.NoError(t, err)
	return client
}

func TestADrain(t *testing.T) {
	b := newBare(t)
	b.addNodes(t, "old1", "new1", "back1", "dead1")
	pods := b.Pods("default")

	t.Run("spares a pod's namesake on another node", func(t *testing.T) {
		b.addPod(t, "db-0", "old1")
		client := b.clientThatCalls(t, sync.OnceFunc(func() {
			require.NoError(t, pods.Delete(t.Context(), "db-0", *metav1.NewDeleteOptions(0)))
			b.addPod(t, "db-0", "new1")
		}))
		require.NoError(t, client.Drain(t.Context(), "old1", time.Minute))
		successor, err := pods.Get(t.Context(), "db-0", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Nil(t, successor.DeletionTimestamp)
	})

	t.Run("evicts once what comes back to a cordoned node", func(t *testing.T) {
		b.addPod(t, "tolerant-0", "back1")
		evictions := 0
		client := b.clientThatCalls(t, func() {
			evictions++
			b.addPod(t, fmt.Sprint("tolerant-", evictions), "back1")
		})
		require.NoError(t, client.Drain(t.Context(), "back1", 20*time.Second))
		assert.Equal(t, 1, evictions)
	})

	t.Run("waits for pods to end only where a runtime can end them", func(t *testing.T) {
		b.signal(t, "kwok-controller", syscall.SIGSTOP) // it stands in for the kubelets
		b.addPod(t, "stuck", "dead1")
		assert.ErrorContains(t, b.Drain(t.Context(), "dead1", 4*time.Second), "pod default/stuck is still ending")

		down := []byte(`{"status": {"conditions": [
			{"type": "Ready", "status": "False", "message": "container runtime is down"}]}}`)
		_, err := b.Nodes().Patch(t.Context(), "dead1", types.StrategicMergePatchType, down,
			metav1.PatchOptions{}, "status")
		require.NoError(t, err)
		assert.NoError(t, b.Drain(t.Context(), "dead1", 20*time.Second))
	})
}
