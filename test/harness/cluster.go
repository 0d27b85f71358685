package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/wait"
)

// BareSandbox is the config of a sandbox without add-ons.
const BareSandbox = `
slipway:cluster: {provider: sandbox}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
`

// RESTConfig returns an administrator's client configuration for the stack's cluster.
func (p *Project) RESTConfig() *rest.Config {
	p.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(p.Output("kubeconfig")))
	require.NoError(p.t, err)
	config.QPS = -1 // no rate limit
	config.Timeout = 30 * time.Second
	return config
}

// KubeconfigFile writes the stack's kubeconfig outside the project, for other programs.
func (p *Project) KubeconfigFile() string {
	p.t.Helper()
	dir := p.t.TempDir()
	WriteFiles(p.t, dir, map[string]string{"kubeconfig": p.Output("kubeconfig")})
	return filepath.Join(dir, "kubeconfig")
}

// Sandboxes lists the folders of the sandboxes whose name starts with prefix.
func Sandboxes(t testing.TB, prefix string) []string {
	t.Helper()
	home, err := toolchain.Home()
	require.NoError(t, err)
	found, err := filepath.Glob(filepath.Join(home, "sandboxes", prefix+"*"))
	require.NoError(t, err)
	return found
}

// Client returns a client for the stack's cluster.
func (p *Project) Client() *kubernetes.Clientset {
	p.t.Helper()
	client, err := kubernetes.NewForConfig(p.RESTConfig())
	require.NoError(p.t, err)
	return client
}

// SandboxDir is the folder of the stack's sandbox.
func (p *Project) SandboxDir() string {
	p.t.Helper()
	for _, resource := range p.State() {
		if resource.Type == "slipway:cluster:Sandbox" {
			return string(resource.ID)
		}
	}
	require.FailNow(p.t, "the stack has no sandbox")
	return ""
}

// Processes lists the processes whose executable is under dir.
func Processes(t testing.TB, dir string) []int {
	t.Helper()
	out, err := exec.CommandContext(context.Background(), "ps", "-ww", "-A", "-o", "pid=,command=").Output()
	require.NoError(t, err)
	var pids []int
	for line := range strings.Lines(string(out)) {
		id, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, err := strconv.Atoi(id)
		if err == nil && strings.HasPrefix(strings.TrimSpace(command), dir+string(filepath.Separator)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillSandbox ends the sandbox's processes as a power cut would.
func KillSandbox(t testing.TB, dir string) {
	t.Helper()
	pids := Processes(t, dir)
	require.NotEmpty(t, pids)
	for _, pid := range pids {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	Eventually(t, "the sandbox to end", func(context.Context) error {
		if len(Processes(t, dir)) > 0 {
			return os.ErrExist
		}
		return nil
	})
}

// Eventually fails the test unless probe returns nil within two minutes.
func Eventually(t testing.TB, what string, probe func(context.Context) error) {
	t.Helper()
	require.NoError(t, wait.For(t.Context(), what, 2*time.Minute, probe))
}
