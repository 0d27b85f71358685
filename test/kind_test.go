package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/containerengine/enginetest"
	"github.com/slipway-platform/slipway/test/standin/containerengine/world"
)

var kindStandIn = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(harness.Binary), "containerengine")
	return path, harness.Build(context.Background(), enginetest.Package, path)
})

// kindProject makes a dev stack whose docker and podman are the stand-in.
func kindProject(t *testing.T, config string) (*harness.Project, *enginetest.Engines) {
	t.Helper()
	binary, err := kindStandIn()
	require.NoError(t, err)
	engines := enginetest.New(t, binary)
	p := harness.NewProject(t, "dev", config)
	path := engines.Bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	p.Env = append(p.Env, "PATH="+path, world.EnvVar+"="+engines.File)
	return p, engines
}

// kindStack has a control plane, two workers and an add-on that needs no chart.
type kindStack struct{ gpu, kind string }

func (s kindStack) String() string {
	return fmt.Sprintf(`
slipway:cluster: {provider: kind, pools: {apps: {}, gpu: {%s}}, kind: {%s},
  cni: kindnet, metallb: {enabled: false}, metricsServer: {enabled: false}}
slipway:certManager: {enabled: false}
slipway:ingress: {controller: nginx}`, s.gpu, s.kind)
}

// kindBackend lends the stand-in a real API server, with nodes under the names that kind gives them.
const kindBackend = `
slipway:cluster:
  provider: sandbox
  pools:
    a: {role: control-plane, names: [slipway-dev-control-plane]}
    b: {names: [slipway-dev-worker, slipway-dev-worker2]}
slipway:certManager: {enabled: false}
slipway:ingress: {enabled: false}`

func TestKindLifecycle(t *testing.T) {
	t.Parallel()
	const extras = `mounts: [{hostPath: data, containerPath: /data}], ` +
		`portMappings: [{containerPort: 30022, hostPort: 2222}]`
	stack := kindStack{gpu: `labels: {gpu: a100, old: "yes"}, taints: ["gpu=yes:NoSchedule"]`, kind: extras}
	p, engines := kindProject(t, stack.String())
	data := p.Mkdir("data")
	backend := harness.NewProject(t, "sandbox", kindBackend)
	backend.Run("up")
	engines.Serve(backend.Output("kubeconfig"))

	p.Run("up")
	client := p.Client()
	created := engines.Containers()
	node := func(name string) *corev1.Node {
		node, err := client.CoreV1().Nodes().Get(t.Context(), "slipway-dev-"+name, metav1.GetOptions{})
		require.NoError(t, err)
		return node
	}
	require.Len(t, created, 3)
	assert.Regexp(t, `^docker\.io/kindest/node:v1\.35\.\d+@sha256:`, created["slipway-dev-control-plane"].Image)
	assert.Subset(t, created["slipway-dev-control-plane"].Args, []string{
		"--publish=127.0.0.1:8080:30080/TCP",
		"--publish=127.0.0.1:8443:30443/TCP",
		"--publish=127.0.0.1:2222:30022/TCP",
		"--volume=" + data + ":/data",
	})
	assert.Equal(t, "apps", node("worker").Labels["slipway/pool"])
	assert.Equal(t, "a100", node("worker2").Labels["gpu"])
	assert.Equal(t, []corev1.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}}, node("worker2").Spec.Taints)
	assert.Equal(t, "slipway-dev-worker", runningPods(t, client, "ingress", 1)[0].Spec.NodeName)
	p.Run("up").AssertEmpty(t)

	// Neither new labels and taints nor naming the engine that is in use replaces anything.
	stack = kindStack{gpu: `labels: {gpu: h100}, taints: ["gpu:NoExecute"]`, kind: extras + ", engine: docker"}
	p.Configure(stack.String())
	assert.Equal(t, []string{"update Kind cluster"}, p.Run("up").Steps())
	assert.Equal(t, "h100", node("worker2").Labels["gpu"])
	assert.NotContains(t, node("worker2").Labels, "old")
	assert.Equal(t, []corev1.Taint{{Key: "gpu", Effect: "NoExecute"}}, node("worker2").Spec.Taints)

	engines.Stop()
	assert.Equal(t, []string{"update Kind cluster"}, p.Run("up").Steps())

	p.Configure(kindStack{gpu: stack.gpu, kind: stack.kind + ", httpPort: 8081"}.String())
	assert.Contains(t, p.Run("preview").Steps(), "replace Kind cluster")
	p.Configure(kindStack{gpu: stack.gpu, kind: `mounts: [{hostPath: absent, containerPath: /data}]`}.String())
	assert.Contains(t, p.Fail("up"), `cluster.kind.mounts[0].hostPath: "absent" cannot be mounted`)
	assert.Equal(t, created, engines.Containers(), "the first containers must still be there, and run")
	p.Configure(stack.String())

	// The cluster is deleted by hand, while the add-on is still in the state.
	engines.Edit(func(w *world.World) { w.Containers = nil })
	harness.KillSandbox(t, backend.SandboxDir())
	assert.Contains(t, p.Run("refresh"), "The kind cluster was deleted")
	assert.Contains(t, p.Run("preview").Steps(), "replace Kind cluster")
	assert.Subset(t, p.Run("destroy").Steps(), []string{"delete Kind cluster", "delete Namespace ingress"})
	assert.Empty(t, engines.Calls("rm"))
}

func TestDevStackOnKind(t *testing.T) {
	t.Parallel()
	charts := harness.AnyCharts(t)
	p, engines := kindProject(t, `
slipway:cluster:
  provider: kind
  pools: {apps: {count: 2}}
  gatewayAPI: `+charts.GatewayAPI+`
  metricsServer: {chart: {values: {apiService: {create: false}}}}`+charts.Config())
	backend := harness.NewProject(t, "sandbox", kindBackend)
	backend.Run("up")
	engines.Serve(backend.Output("kubeconfig"))
	p.Run("up")
	p.Run("up").AssertEmpty(t)

	cluster := p.Objects()
	assertAllPodsReady(t, cluster)
	pool, err := cluster.Get(t.Context(), kube.Ref{
		APIVersion: "metallb.io/v1beta1",
		Kind:       "IPAddressPool",
		Namespace:  "metallb-system",
		Name:       "default",
	})
	require.NoError(t, err)
	assert.Regexp(t, `\[172\.18\.255\.\d+-172\.18\.255\.\d+\]`, fmt.Sprint(pool.Object["spec"]))
	assert.Equal(t, "https://127.0.0.1:8443\n", string(p.Run("output", "ingressURL")))
}

func TestKindFailsCleanly(t *testing.T) {
	t.Parallel()
	p, engines := kindProject(t, kindStack{}.String())

	engines.Fail(map[string]string{" info": "cannot connect to the daemon"})
	out := strings.TrimSpace(string(p.Fail("up")))
	assert.Contains(t, out, "make sandbox")
	assert.NotContains(t, out, "\n")

	const token = "abcdef.0123456789abcdef"
	engines.Fail(map[string]string{
		"docker info":  "no daemon",
		"kubeadm init": "using token " + token + "\nthe kubelet is not healthy",
	})
	out = string(p.Fail("up"))
	assert.Contains(t, out, "the kubelet is not healthy")
	assert.NotContains(t, out, "experimental podman", "kind says so on every call")
	assert.Len(t, engines.Calls("run"), 3)
	assert.Empty(t, engines.Containers())
	p.AssertNoLeak(token)
}

func TestARootlessEngineIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	p, engines := kindProject(t, "slipway:cluster: {provider: kind, kind: {engine: podman}}")
	engines.Edit(func(w *world.World) {
		w.Rootless = true
		w.Memory = 2 << 30
	})
	out := p.Fail("up")
	assert.Contains(t, out, "set `cni: kindnet`")
	assert.Contains(t, out, "warning: podman has 2.0 GiB of memory, and this cluster needs about 4 GiB")
	assert.NoDirExists(t, filepath.Join(p.Dir, ".pulumi"))
}
