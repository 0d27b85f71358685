//go:build nodes && linux

package nodes

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

func (c *cluster) uid() string {
	namespace, err := c.Client().CoreV1().Namespaces().Get(c.t.Context(), metav1.NamespaceSystem, metav1.GetOptions{})
	require.NoError(c.t, err)
	return string(namespace.UID)
}

// getRaw asks a control plane's own API server for the path that follows it.
const getRaw = lab.Kubectl + " --kubeconfig /etc/kubernetes/admin.conf get --raw "

func (c *cluster) awaitServing(name string) {
	harness.Eventually(c.t, name+" to serve", func(ctx context.Context) error {
		_, err := c.host(name).Try(ctx, getRaw+"/readyz")
		return err
	})
}

func TestOneClusterThroughItsLife(t *testing.T) {
	c := newCluster(t, lab.OldKubernetes, "c1", "c2", "c3", "w1", "w2")
	began := time.Now()
	c.up()
	t.Logf("three control planes and two workers: %s", time.Since(began).Round(time.Second))
	c.up().AssertEmpty(t)
	client := c.Client()
	uid := c.uid()
	canary := c.put("canary", "planted-canary")
	stored := c.host("c2").Run(t, etcdctl+"get /registry/secrets/default/canary --print-value-only | tr -d '\\0'")
	assert.True(t, strings.HasPrefix(stored, "k8s:enc:secretbox:"))
	assert.NotContains(t, stored, "planted-canary")
	assert.Equal(t, "ca.crt", c.host("w1").Run(t, "ls /etc/kubernetes/pki"))

	config := c.RESTConfig()
	config.Timeout = 0
	secrets := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(metav1.NamespaceDefault)
	idle, err := secrets.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=late"})
	require.NoError(t, err)
	defer idle.Stop()
	assert.NotRegexp(t, "mends that|kept as it was", c.Run("refresh"))
	time.Sleep(15 * time.Second) // This is longer than a load balancer's usual timeout.
	c.put("late", "")
	select {
	case event := <-idle.ResultChan():
		assert.EqualValues(t, "ADDED", event.Type)
	case <-time.After(time.Minute):
		t.Error("an idle watch heard nothing")
	}

	writer := c.startWriter()
	stage := func(name string, do func()) {
		t.Helper()
		writer.gap()
		start := time.Now()
		do()
		t.Logf("%s: %s, longest gap between writes %s", name, time.Since(start).Round(time.Second), writer.gap())
		c.assertHas(canary)
		require.Equal(t, uid, c.uid())
	}
	stage("each control plane stopped in turn", func() {
		for _, name := range []string{"c1", "c2", "c3"} {
			c.host(name).Kill()
			c.put("without-"+name, "")
			c.host(name).Start()
			c.awaitServing(name)
		}
	})
	stage("the first control plane replaced", func() {
		c.generations["c1"]++
		assert.NotContains(t, c.up(), "c1: init")
	})
	stage("a killed one swapped", func() {
		c.host("c2").Kill()
		c.up("c1", "c3", "c4", "w1", "w2")
	})
	stage("five control planes, and another worker", func() {
		onlyTokens := metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)}
		tokens, err := client.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(), onlyTokens)
		require.NoError(t, err)
		assert.Empty(t, tokens.Items, "no join depends on an earlier token")
		c.up("c1", "c3", "c4", "c5", "c6", "w1", "w2", "w3")
	})
	stage("a drain that a budget blocks", func() {
		release := c.pinPod("w3")
		c.nodes = c.nodes[:7]
		c.configure()
		assert.Contains(t, c.Fail("up", "--yes"), "pod default/pinned cannot be evicted")
		assert.Equal(t, "active", c.host("w3").Run(t, "systemctl is-active kubelet"))
		release()
	})
	stage("the first and third dropped", func() {
		c.up("c3", "c5", "c6", "w1", "w2")
		assert.Empty(t, c.host("c4").Run(t, "ls -d /etc/kubernetes /var/lib/etcd/member 2>/dev/null || true"))
	})
	stage("an upgrade", func() {
		c.version = lab.NewKubernetes
		c.up()
		for _, name := range []string{"c3", "c5", "c6"} {
			assert.Contains(t, c.host(name).Run(t, getRaw+"/version"), `"v`+lab.NewKubernetes, name)
		}
		assert.NotRegexp(t, "mends that|kept as it was", c.Run("refresh"))
	})
	stage("a shrink to one", func() { c.up("c6", "w1", "w2") })
	writer.assertNothingLost(t, c.Client())
	c.AssertNoLeak("PRIVATE KEY", "client-key-data")
	logs := c.Transcript.String() + c.host("w1").Run(t, "cat /var/log/slipway/*")
	assert.NotRegexp(t, `\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, logs, "a token")

	c.host("w2").Kill()
	assert.Contains(t, c.Run("destroy", "--yes"), "w2 was not reset")
	const leftovers = "ls -d /etc/kubernetes 2>/dev/null || true; pgrep -lx 'etcd|kubelet|kube-apiserver' || true"
	assert.Empty(t, c.host("c6").Run(t, leftovers))
}

// pinPod runs a pod that may not be disrupted, until the returned function is called.
func (c *cluster) pinPod(node string) (release func()) {
	client := c.Client()
	ctx := c.t.Context()
	labels := map[string]string{"app": "pinned"}
	_, err := client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "pinned", Labels: labels},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	budgets := client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault)
	_, err = budgets.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "pinned"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: labels},
		},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	harness.Eventually(c.t, "the budget to count its pod", func(ctx context.Context) error {
		budget, err := budgets.Get(ctx, "pinned", metav1.GetOptions{})
		if err == nil && budget.Status.CurrentHealthy == 0 {
			return fmt.Errorf("%+v", budget.Status)
		}
		return err
	})
	return func() { require.NoError(c.t, budgets.Delete(ctx, "pinned", metav1.DeleteOptions{})) }
}

func TestAClusterOfOneNode(t *testing.T) {
	c := newCluster(t, lab.NewKubernetes, "c1")
	host := c.host("c1")
	c.timeout = "3m"
	c.configure()
	c.KillWhen(func(ctx context.Context) error {
		_, err := host.Try(ctx, "test -d /var/lib/etcd/member")
		return err
	}, "up", "--yes")
	c.Run("cancel")
	c.up()
	canary := c.put("canary", "planted-canary")

	served := func() string {
		return host.Run(t, `openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null |
			openssl x509 -noout -serial -ext subjectAltName`)
	}
	const operator = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA " +
		"it's $(an) operator"
	keys := func() string { return host.Run(t, "cat ~"+lab.User+"/.ssh/authorized_keys") }
	const own = "# somebody else's"
	host.Run(t, fmt.Sprintf("cd ~%s; mkdir -p .ssh; echo %q >.ssh/authorized_keys", lab.User, own))
	good := "auditLog: {enabled: true}, extraSANs: [k8s.example.com], certificateDays: 20, kubeletArgs: {max-pods: 50},"
	c.kubeadm = good + "oidc: {issuerURL: 'https://" + c.lab.Gateway + ":1', clientID: kubernetes}"
	c.login = fmt.Sprintf("sshKeys: [%q],", operator)
	c.up()
	assert.Contains(t, served(), "DNS:k8s.example.com")
	assert.Contains(t, keys(), operator)
	assert.Contains(t, host.Run(t, "pgrep -ax kube-apiserver; pgrep -ax kubelet"), "--oidc-client-id=kubernetes")
	assert.Contains(t, host.Run(t, "pgrep -ax kubelet"), "--max-pods=50")
	c.put("audited", "planted-audited")
	host.Run(t, "grep -q audited /var/log/kubernetes/audit.log; ! grep -q planted /var/log/kubernetes/audit.log")

	c.kubeadm = good + "apiServerArgs: {no-such-flag: x}"
	c.login = ""
	c.configure()
	out := c.Fail("up", "--yes")
	assert.Regexp(t, `host c1 \([.\d]+\): step configure failed`, out)
	assert.Contains(t, out, "unknown flag: --no-such-flag")
	assert.Contains(t, out, "has its earlier ones again")
	c.assertHas(canary)
	c.kubeadm = good
	c.up()
	assert.Equal(t, own, keys())

	before := served()
	host.Run(t, "slipway-renew 10")
	assert.Equal(t, before, served(), "it is too early")
	host.Run(t, "slipway-renew 400")
	c.awaitServing("c1")
	assert.NotEqual(t, before, served())
	etcdOnDisk := host.Run(t, "openssl x509 -noout -serial -in /etc/kubernetes/pki/etcd/server.crt")
	etcdServed := host.Run(t, `(openssl s_client -connect 127.0.0.1:2379 </dev/null 2>/dev/null || true) |
		openssl x509 -noout -serial`)
	assert.Equal(t, etcdOnDisk, etcdServed)
	c.up().AssertEmpty(t)

	host.Run(t, "systemctl stop kubelet")
	assert.Contains(t, c.Run("refresh"), "its kubelet is stopped")
	c.up()
	c.assertHas(canary)

	// With its state lost, the stack has other keys.
	lost := *c
	lost.Project = harness.NewProject(t, "prod", "")
	lost.configure()
	assert.Contains(t, lost.Fail("up", "--yes"), "belongs to a cluster that this stack has no keys for")
	lost.Run("destroy", "--yes")
	c.assertHas(canary)

	c.lab.Reinstall(host)
	c.kubeadm += "osUpdates: now"
	c.configure()
	assert.Regexp(t, "the host key has changed|API is down", c.Fail("up", "--yes"))
	assert.Contains(t, c.Run("destroy", "--yes"), "c1 was not reset")
}
