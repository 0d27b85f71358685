package test

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/test/harness"
)

func tunnelToken(secret string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	text := fmt.Sprintf(`{"a":"account","t":"00000000-0000-4000-8000-000000000001","s":%q}`, encoded)
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// chartless is a stack that needs no chart.
type chartless struct {
	token, pools, ingress, tunnel string
}

func (c chartless) String() string {
	return fmt.Sprintf(`
slipway:cluster: {provider: sandbox, pools: {apps: {count: 3}, %s}}
slipway:certManager: {enabled: false}
slipway:ingress: {controller: nginx, %s}
slipway:tunnel: {token: %s, %s}`, c.pools, c.ingress, harness.Secret(c.token), c.tunnel)
}

func TestSandboxLifecycle(t *testing.T) {
	t.Parallel()
	first, second := tunnelToken("planted first"), tunnelToken("planted second")
	stack := chartless{
		token:   first,
		pools:   `gpu: {labels: {gpu: a100}, taints: ["gpu=yes:NoSchedule"]}`,
		ingress: `tcp: [{port: 53, service: "a/b:53"}], udp: [{port: 53, service: "a/b:53"}]`,
	}
	p := harness.NewProject(t, "sandbox", stack.String())
	stackFile := filepath.Join(p.Dir, "Pulumi.sandbox.yaml")
	written, err := os.ReadFile(stackFile)
	require.NoError(t, err)

	assert.Contains(t, p.Run("preview").Steps(), "create Deployment tunnel-cloudflared")
	out := p.Run("up")
	assert.Contains(t, out, "no container runs")
	assert.Contains(t, out, "export KUBECONFIG=")
	after, err := os.ReadFile(stackFile)
	require.NoError(t, err)
	assert.Equal(t, string(written), string(after), "up rewrote the stack file")
	client := p.Client()
	ctx := t.Context()
	dir := p.SandboxDir()

	t.Run("nodes have the configured labels and taints", func(t *testing.T) {
		node, err := client.CoreV1().Nodes().Get(ctx, "gpu-1", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, "a100", node.Labels["gpu"])
		assert.Equal(t, []corev1.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}}, node.Spec.Taints)
	})
	t.Run("pods are admitted as restricted and spread", func(t *testing.T) {
		for _, namespace := range []string{"ingress", "cloudflared"} {
			var nodes []string
			for _, pod := range runningPods(t, client, namespace, 3) {
				nodes = append(nodes, pod.Spec.NodeName)
			}
			assert.ElementsMatch(t, []string{"apps-1", "apps-2", "apps-3"}, nodes)
			_, err := client.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "lax"},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}},
			}, metav1.CreateOptions{})
			assert.ErrorContains(t, err, `violates PodSecurity "restricted`)
		}
	})
	t.Run("a claim gets a volume, which goes with it", func(t *testing.T) {
		p.Objects().ApplyYAML(`
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}`)
		claims := client.CoreV1().PersistentVolumeClaims("default")
		harness.Eventually(t, "the claim to be bound", func(ctx context.Context) error {
			claim, err := claims.Get(ctx, "data", metav1.GetOptions{})
			if err != nil {
				return err
			}
			if claim.Status.Phase != corev1.ClaimBound || claim.Status.Capacity.Storage().String() != "2Gi" {
				return fmt.Errorf("its status is %+v", claim.Status)
			}
			return nil
		})
		require.NoError(t, claims.Delete(ctx, "data", metav1.DeleteOptions{}))
		harness.Eventually(t, "the volume to go", func(ctx context.Context) error {
			volumes, err := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
			if err == nil && len(volumes.Items) > 0 {
				return fmt.Errorf("it is %s", volumes.Items[0].Status.Phase)
			}
			return err
		})
	})
	t.Run("outputs", func(t *testing.T) {
		service, err := client.CoreV1().Services("ingress").Get(ctx, "ingress", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, service.Status.LoadBalancer.Ingress[0].IP, p.Output("ingressAddress"))
		assert.Regexp(t, `^10\.96\.`, service.Spec.ClusterIP)
		assert.Len(t, service.Spec.Ports, 4)
		assert.Regexp(t, `^https://127\.0\.0\.1:`, p.Output("endpoint"))
		assert.Equal(t, "[secret]\n", p.Pulumi("stack", "output", "kubeconfig"))
	})
	t.Run("nginx has the rights that it needs and no more", func(t *testing.T) {
		const account = "system:serviceaccount:ingress:ingress-nginx"
		assertRight(t, client, account, "watch endpointslices.discovery.k8s.io", true)
		assertRight(t, client, account, "list ingressclasses.networking.k8s.io", true)
		assertRight(t, client, account, "update ingresses.networking.k8s.io/status", true)
		assertRight(t, client, account, "update leases.coordination.k8s.io ingress ingress-nginx-leader", true)
		assertRight(t, client, account, "get pods ingress", true)
		assertRight(t, client, account, "update leases.coordination.k8s.io ingress other", false)
		assertRight(t, client, account, "create secrets ingress", false)
	})

	p.Run("up").AssertEmpty(t)

	// What a policy engine adds to the objects must not count as drift, and must not block the next edit.
	byPolicy := metav1.PatchOptions{FieldManager: "policy-engine"}
	dnsOptions := []byte(`{"spec": {"template": {"spec": {"dnsConfig": {"options": [
		{"name": "ndots", "value": "1"}, {"name": "edns0"}]}}}}}`)
	_, err = client.AppsV1().Deployments("cloudflared").Patch(ctx, "cloudflared", types.MergePatchType,
		dnsOptions, byPolicy)
	require.NoError(t, err)
	label := []byte(`{"metadata": {"labels": {"vpa": "auto"}}}`)
	_, err = client.CoreV1().Namespaces().Patch(ctx, "cloudflared", types.MergePatchType, label, byPolicy)
	require.NoError(t, err)
	p.Run("refresh")
	p.Run("preview").AssertEmpty(t)

	before := runningPods(t, client, "cloudflared", 3)
	stack.token = second
	p.Configure(stack.String())
	assert.Equal(t, []string{"update Deployment tunnel-cloudflared", "update Secret tunnel-token"}, p.Run("up").Steps())
	secret, err := client.CoreV1().Secrets("cloudflared").Get(ctx, "cloudflared-token", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, second, string(secret.Data["token"]))
	for _, pod := range runningPods(t, client, "cloudflared", 3) {
		assert.NotEqual(t, before[0].Annotations["checksum/secret"], pod.Annotations["checksum/secret"])
		assert.Len(t, pod.Spec.DNSConfig.Options, 2)
	}

	stack.pools = `gpu: {labels: {gpu: h100}}, extra: {taints: ["x:NoExecute"]}`
	p.Configure(stack.String())
	assert.Equal(t, []string{"update Sandbox cluster"}, p.Run("up").Steps())
	node, err := client.CoreV1().Nodes().Get(ctx, "gpu-1", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "h100", node.Labels["gpu"])
	assert.Empty(t, node.Spec.Taints)

	require.NoError(t, client.CoreV1().Nodes().Delete(ctx, "extra-1", metav1.DeleteOptions{}))
	assert.Regexp(t, `(?s)Drift.*Sandbox cluster`, p.Fail("preview", "--fail-on", "drift"))
	assert.Equal(t, []string{"update Sandbox cluster"}, p.Run("up").Steps())
	node, err = client.CoreV1().Nodes().Get(ctx, "extra-1", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, []corev1.Taint{{Key: "x", Effect: "NoExecute"}}, node.Spec.Taints)

	p.Run("plan", "--format", "json")
	p.AssertNoLeak(first, second)

	assert.Len(t, harness.Processes(t, dir), 5)
	p.Run("destroy")
	assert.Empty(t, harness.Processes(t, dir))
	assert.NoDirExists(t, dir)
	left, err := filepath.Glob(filepath.Join(p.Dir, ".pulumi", "*", "slipway", "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NoFileExists(t, filepath.Join(p.Dir, ".pulumi", "sandbox.kubeconfig"))
	temporary, err := os.ReadDir(filepath.Join(p.Dir, "tmp"))
	require.NoError(t, err)
	assert.Empty(t, temporary)
	assert.Contains(t, p.Run("destroy"), "nothing to destroy")
}

func TestAddOnsTurnOffAndOn(t *testing.T) {
	t.Parallel()
	on := chartless{token: tunnelToken("planted")}
	p := harness.NewProject(t, "sandbox", on.String())
	p.Run("up")
	client := p.Client()
	for _, c := range []struct {
		off          chartless
		gone, stayed string
	}{
		{chartless{token: on.token, ingress: "enabled: false"}, "ingress", "cloudflared"},
		{chartless{token: on.token, tunnel: "enabled: false"}, "cloudflared", "ingress"},
	} {
		p.Configure(c.off.String())
		p.Run("up")
		_, err := client.CoreV1().Namespaces().Get(t.Context(), c.gone, metav1.GetOptions{})
		assert.True(t, apierrors.IsNotFound(err), "namespace %s: %v", c.gone, err)
		runningPods(t, client, c.stayed, 3)

		p.Configure(on.String())
		p.Run("up")
		runningPods(t, client, c.gone, 3)
	}
}

func TestSandboxAfterARebootOrALoss(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", chartless{token: tunnelToken("planted")}.String())
	p.Run("up")
	dir := p.SandboxDir()
	pods := runningPods(t, p.Client(), "cloudflared", 3)

	// After a reboot, a recorded process ID may be another program's.
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	require.NoError(t, bystander.Start())
	reboot := func() {
		harness.KillSandbox(t, dir)
		pidFile := filepath.Join(dir, "clusters", "sandbox", "pids", "etcd.pid")
		require.NoError(t, os.WriteFile(pidFile, []byte(strconv.Itoa(bystander.Process.Pid)), 0o600))
	}
	reboot()
	p.Run("refresh")
	assert.Equal(t, []string{"update Sandbox cluster"}, p.Run("up").Steps())
	assert.Equal(t, pods[0].UID, runningPods(t, p.Client(), "cloudflared", 3)[0].UID)

	harness.KillSandbox(t, dir)
	require.NoError(t, os.RemoveAll(dir))
	assert.Contains(t, p.Run("preview").Steps(), "replace Sandbox cluster")
	p.Run("up")
	assert.NotEqual(t, pods[0].UID, runningPods(t, p.Client(), "cloudflared", 3)[0].UID)
	p.Run("up").AssertEmpty(t)

	reboot()
	p.Run("destroy")
	assert.NoDirExists(t, dir)
	require.NoError(t, bystander.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, bystander.Wait(), "signal: terminated", "something else ended the bystander")
}

func TestEditAfterARebootIsNotSkipped(t *testing.T) {
	t.Parallel()
	stack := chartless{token: tunnelToken("planted")}
	p := harness.NewProject(t, "sandbox", stack.String())
	p.Run("up")
	harness.KillSandbox(t, p.SandboxDir())
	stack.tunnel = "replicas: 2"
	p.Configure(stack.String())
	assert.Equal(t, []string{"update Deployment tunnel-cloudflared", "update Sandbox cluster"}, p.Run("up").Steps())
	runningPods(t, p.Client(), "cloudflared", 2)
}
