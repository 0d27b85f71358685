//go:build vm

package vm

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

type testCluster struct {
	*harness.Project
	t       *testing.T
	network *guest.Network
	client  *kubernetes.Clientset
	began   time.Time
}

func (c *testCluster) note(what string) {
	c.t.Logf("%s: %s", time.Since(c.began).Round(time.Second), what)
}

func (c *testCluster) up(settings string, control *guest.Guest, workers ...*guest.Guest) harness.Output {
	entry := func(node *guest.Guest) string {
		return fmt.Sprintf("%s: {address: 127.0.0.1, port: %d, privateAddress: %s},",
			node.Name, node.SSHPort, node.PrivateAddress)
	}
	var apps string
	for _, worker := range workers {
		apps += entry(worker)
	}
	c.Configure(fmt.Sprintf(`slipway:cluster:
  provider: hosts
  version: %q
  cni: none
  kubeadm: {approver: false, timeout: 30m, downloads: %s, %s
    # Emulation is too slow to keep a lease.
    controllerManagerArgs: {leader-elect: "false"}, schedulerArgs: {leader-elect: "false"}}
  hosts:
    publicEndpoint: "127.0.0.1:%d"
    user: %s
    privateKey: %s
    protect: false
    pools: {control: {role: control-plane, nodes: {%s}}, apps: {nodes: {%s}}}
slipway:charts: {mirror: %q}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}`,
		guest.Kubernetes, c.network.Downloads(), settings,
		control.APIPort, c.network.User, harness.Secret(c.network.PrivateKey), entry(control), apps,
		c.network.Registry))
	return c.Run("up", "--yes")
}

func (c *testCluster) await(what string, probe func(context.Context) error) {
	c.t.Helper()
	require.NoError(c.t, wait.For(c.t.Context(), what, 10*time.Minute, probe))
	c.note(what)
}

func (c *testCluster) awaitReady(machine *guest.Guest) {
	boot := machine.BootID(c.t)
	c.await(machine.Name+" is Ready", func(ctx context.Context) error {
		node, err := c.client.CoreV1().Nodes().Get(ctx, machine.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if ready := kube.Readiness(node); ready.Status != corev1.ConditionTrue || node.Status.NodeInfo.BootID != boot {
			return fmt.Errorf("%s, in boot %s", ready.Message, node.Status.NodeInfo.BootID)
		}
		internalIP := corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: machine.PrivateAddress}
		assert.Contains(c.t, node.Status.Addresses, internalIP)
		return nil
	})
}

// runPod returns what a script prints in a pod.
func (c *testCluster) runPod(name string, on *guest.Guest, script string) string {
	pods := c.client.CoreV1().Pods(metav1.NamespaceDefault)
	c.await("the controller manager runs", func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
	_, err := pods.Create(c.t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		NodeName:      on.Name,
		RestartPolicy: corev1.RestartPolicyOnFailure,
		Containers: []corev1.Container{{
			Name:    "shell",
			Image:   c.network.Registry + "/" + guest.ShellImage,
			Command: []string{"sh", "-c", script},
		}},
	}}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	var output string
	c.await("pod "+name+" has run", func(ctx context.Context) error {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("%+v", pod.Status.ContainerStatuses)
		}
		if err := on.ApproveKubelet(ctx, c.t, c.client); err != nil {
			return err
		}
		logs, err := pods.GetLogs(name, &corev1.PodLogOptions{}).DoRaw(ctx)
		output = strings.TrimSpace(string(logs))
		return err
	})
	return output
}

// Under emulation this needs two cores to itself, or the API server does not start in time.
func TestBlankGuestsBecomeACluster(t *testing.T) {
	network := guest.NewNetwork(t)
	control, worker := network.Boot("control"), network.Boot("worker")
	cluster := &testCluster{Project: harness.NewProject(t, "prod", ""), t: t, network: network, began: time.Now()}
	cluster.Timeout = 40 * time.Minute

	cluster.up("", control)
	cluster.note("up")
	cluster.client = cluster.Client()
	control.InstallBridge(t, "10.244.0.0/24")
	cluster.awaitReady(control)
	assert.Equal(t, "hello", cluster.runPod("first", control, "echo hello"))
	cluster.up("", control).AssertEmpty(t)
	assert.NotContains(t, cluster.Run("refresh"), "mends that")
	assert.Equal(t, "active", control.Run(t, "systemctl is-active slipway-renew.timer"))
	control.Run(t, "systemctl start slipway-renew.service slipway-metadata.service")
	assert.Contains(t, control.Run(t, "iptables -t raw -S PREROUTING"), "-d 169.254.169.254/32 -j DROP")
	askKubelet := "curl -sS --cacert /etc/kubernetes/pki/ca.crt https://" + control.PrivateAddress + ":10250/healthz"
	assert.Contains(t, control.Run(t, askKubelet), "Unauthorized", "the kubelet's certificate is the cluster's")

	boot := control.BootID(t)
	cluster.up("osUpdates: first,", control)
	cluster.note("updated and rebooted")
	assert.NotEqual(t, boot, control.BootID(t))
	cluster.awaitReady(control)
	assert.Empty(t, control.Run(t, "swapon --noheadings --show"))
	assert.Equal(t, "again", cluster.runPod("after-reboot", control, "echo again"))

	cluster.up("osUpdates: first,", control, worker)
	worker.InstallBridge(t, "10.244.1.0/24")
	cluster.awaitReady(worker)
	assert.Equal(t, "joined", cluster.runPod("on-worker", worker, "echo joined"))
	assert.Equal(t, "ca.crt", worker.Run(t, "ls /etc/kubernetes/pki"))

	assert.NotContains(t, cluster.Run("destroy", "--yes"), "was not reset")
	cluster.note("destroy")
	for _, machine := range []*guest.Guest{control, worker} {
		assert.Empty(t, machine.Run(t, "ls -d /etc/kubernetes /etc/slipway /var/lib/etcd/member 2>/dev/null || true"))
		assert.Empty(t, machine.Run(t, "pgrep -lx 'kubelet|etcd|kube-apiserver' || true"))
	}
}
