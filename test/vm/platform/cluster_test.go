//go:build vm && charts && linux

package platform

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

// stepTimeout bounds each step that runs under emulation.
const stepTimeout = 15 * time.Minute

// platform is a stack with its machines.
type platform struct {
	*harness.Project
	lab          *lab.Lab
	network      *guest.Network
	controlPlane *lab.Host
	workers      []*guest.Guest
	charts       harness.Charts
	began        time.Time

	// These are set once the cluster is there.
	client     *kubernetes.Clientset
	kubeconfig string
}

// newPlatform boots the machines, and deploys nothing yet.
func newPlatform(t *testing.T) *platform {
	t.Helper()
	p := &platform{lab: lab.New(t), charts: harness.RealCharts(t), began: time.Now()}
	p.controlPlane = p.lab.Host("control")
	p.network = guest.NewLabNetwork(t, p.lab, p.controlPlane)
	p.network.AddImages(ciliumImages(t, p.lab)...)
	p.network.AddImages(addOnImages(t)...)
	p.network.AddImages(standInImages(t)...)
	p.workers = []*guest.Guest{p.network.Boot("worker-1"), p.network.Boot("worker-2")}
	p.prepareWorkers(t)
	p.forwardHTTPS()

	p.Project = harness.NewProject(t, "prod", "")
	p.Timeout = time.Hour
	t.Cleanup(func() {
		if t.Failed() {
			p.showWorkersLogs(t)
		}
		// This skips the project's destroy, which is slow under emulation. The machines end with the test anyway.
		p.Timeout = 0
	})
	example := filepath.Join("examples", "hello")
	require.NoError(t, os.CopyFS(filepath.Join(p.Dir, example), os.DirFS(filepath.Join(harness.Root, example))))
	p.note(t, "the machines are up")
	return p
}

// spareTheCPU keeps an emulated CPU from spending its time on measuring the containers, and on the short sleeps of
// Go's runtime. Pods inherit the timer slack from containerd.
const spareTheCPU = `mkdir -p /etc/containerd/conf.d
cat >/etc/containerd/conf.d/emulation.toml <<END
version = 3
plugins."io.containerd.cri.v1.runtime".stats_collect_period = "1m"
END
for unit in containerd kubelet; do
  mkdir -p /etc/systemd/system/$unit.service.d
  printf '[Service]\nTimerSlackNSec=4ms\n' >/etc/systemd/system/$unit.service.d/emulation.conf
done
`

// prepareWorkers runs Slipway's own script. The stack cannot, as it would then run on the sealed host too.
func (p *platform) prepareWorkers(t *testing.T) {
	t.Helper()
	script := spareTheCPU + "owned=yes seconds=300\n"
	for _, name := range []string{"lib.sh", "prepare.sh"} {
		text, err := os.ReadFile(filepath.Join(harness.Root, "internal", "kubeadm", "scripts", name))
		require.NoError(t, err)
		script += string(text)
	}
	ctx, cancel := context.WithTimeout(t.Context(), stepTimeout)
	defer cancel()
	var workers errgroup.Group
	for _, worker := range p.workers {
		workers.Go(func() error {
			_, err := worker.Try(ctx, script)
			return err
		})
	}
	require.NoError(t, workers.Wait(), "preparing the workers")
}

// showWorkersLogs goes through SSH, since the API server may be unable to reach a kubelet.
func (p *platform) showWorkersLogs(t *testing.T) {
	t.Helper()
	const script = `{
  journalctl --no-pager --output cat --unit kubelet --unit containerd --lines 40
  tail --verbose --lines 25 /var/log/pods/*/*/*.log
} 2>&1 | cut -c -500`
	// The test's context has ended when cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	for _, worker := range p.workers {
		logs, err := worker.Try(ctx, script)
		t.Logf("the logs of %s:\n%s", worker.Name, logs)
		if err != nil {
			t.Log(err)
		}
	}
}

// forwardHTTPS makes the load balancer's port 443 lead to the ingress's node port, as the hosts provider expects.
func (p *platform) forwardHTTPS() {
	dialer := net.Dialer{Timeout: time.Minute}
	go harness.Forward(p.lab.Listen(443), func() (net.Conn, error) {
		return dialer.DialContext(context.Background(), "tcp", nodePort(p.workers[0]))
	})
}

func nodePort(worker *guest.Guest) string {
	return fmt.Sprintf("%s:%d", worker.PrivateAddress, config.HTTPSNodePort)
}

func (p *platform) note(t *testing.T, what string) {
	t.Helper()
	t.Logf("%s: %s", time.Since(p.began).Round(time.Second), what)
}

func (p *platform) up(t *testing.T, stack string) harness.Output {
	t.Helper()
	p.Configure(stack)
	out, err := p.Try("up", "--yes")
	require.NoError(t, err, out)
	p.note(t, "up has ended")
	return out
}

// connect does what the approver and a Cilium on the control plane would: the API server can then reach the kubelets
// and the pods.
func (p *platform) connect(t *testing.T) {
	t.Helper()
	p.client, p.kubeconfig = p.Client(), p.KubeconfigFile()
	for _, worker := range p.workers {
		p.await(t, worker.Name+" has a serving certificate", func(ctx context.Context) error {
			return worker.ApproveKubelet(ctx, t, p.client)
		})
		node, err := p.client.CoreV1().Nodes().Get(t.Context(), worker.Name, metav1.GetOptions{})
		require.NoError(t, err)
		p.controlPlane.AddRoute(node.Spec.PodCIDR, worker.PrivateAddress)
	}
}

func (p *platform) await(t *testing.T, what string, probe func(context.Context) error) {
	t.Helper()
	err := wait.For(t.Context(), what, stepTimeout, probe)
	if err != nil {
		err = p.Objects().Explain(t.Context(), "", err)
	}
	require.NoError(t, err)
	p.note(t, what)
}

// kubectl returns what the command printed, which its error holds too.
func (p *platform) kubectl(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(harness.Sandbox.Kubernetes, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + p.kubeconfig, "HOME=" + filepath.Dir(p.kubeconfig)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// exec runs a command in a pod's first container.
func (p *platform) exec(ctx context.Context, pod corev1.Pod, command ...string) (string, error) {
	args := []string{"exec", "--namespace", pod.Namespace, pod.Name, "--container", pod.Spec.Containers[0].Name, "--"}
	return p.kubectl(ctx, append(args, command...)...)
}

// fetch makes an HTTP request from a pod that has BusyBox.
func (p *platform) fetch(ctx context.Context, from corev1.Pod, url string) (string, error) {
	return p.exec(ctx, from, "wget", "-q", "-T", "10", "-O", "-", url)
}

// readyPods waits until count of the pods that a selector finds on the workers are Ready.
func (p *platform) readyPods(t *testing.T, namespace, selector string, count int) []corev1.Pod {
	t.Helper()
	options := metav1.ListOptions{LabelSelector: selector, FieldSelector: "spec.nodeName!=" + p.controlPlane.Name}
	var ready []corev1.Pod
	p.await(t, fmt.Sprintf("%d of %s are Ready", count, selector), func(ctx context.Context) error {
		pods, err := p.client.CoreV1().Pods(namespace).List(ctx, options)
		if err != nil {
			return err
		}
		ready = nil
		for _, pod := range pods.Items {
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
					ready = append(ready, pod)
				}
			}
		}
		if len(ready) != count {
			return fmt.Errorf("%d of %d pods are Ready", len(ready), len(pods.Items))
		}
		return nil
	})
	return ready
}
