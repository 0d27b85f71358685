//go:build linux

package lab

import (
	"context"
	_ "embed" // for the seal
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
)

//go:embed seal.sh
var seal string

// Host is a sealed machine with sshd and nothing of Kubernetes installed.
type Host struct {
	Name, Address string
	// HostKey is sshd's public key, as "ssh-ed25519 AAAA...".
	HostKey string

	lab *Lab
	// last is the last byte of its address.
	last    int
	root    string
	hostKey ssh.PublicKey
	// first is the first process of the host's namespaces, or nil while it is off.
	first *exec.Cmd
}

// Host starts a blank host at the next address.
func (l *Lab) Host(name string) *Host {
	l.t.Helper()
	last := firstHost + int(l.hosts.Add(1)) - 1
	require.LessOrEqual(l.t, last, lastHost, "the lab is full")
	h := &Host{Name: name, Address: l.address(last), lab: l, last: last, root: filepath.Join(l.t.TempDir(), "root")}
	l.t.Cleanup(func() {
		h.Kill()
		if l.t.Failed() {
			l.t.Log(h.Logs())
		}
	})
	h.format()
	h.Start()
	return h
}

// Reinstall puts a blank host, with a new host key and machine ID, at the same address.
func (l *Lab) Reinstall(h *Host) {
	l.t.Helper()
	h.Kill()
	h.format()
	h.Start()
}

// Start boots a killed host from its disk, with a new boot ID. Enabled units start.
func (h *Host) Start() {
	t := h.lab.t
	t.Helper()
	require.Nil(t, h.first, "%s is running", h.Name)
	console, err := os.OpenFile(h.console(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	defer console.Close()
	args := append([]string{"-c", seal, "seal", h.Name, h.Address, h.lab.Gateway}, lentPrograms()...)
	cmd := exec.CommandContext(context.Background(), "bash", args...)
	cmd.Dir = h.root
	cmd.Env = []string{"PATH=" + searchPath}
	cmd.Stdout = console
	cmd.Stderr = console
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	// The script waits for a line on its input, which says that its network interface is there.
	plugged, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	h.first = cmd
	h.lab.ip("link add %s master %s up type veth peer name eth0 address %s netns %d",
		h.cable(), h.lab.bridge(), h.lab.mac(h.last), cmd.Process.Pid)
	// The balancer has been asking for this address in vain, and that failure would be remembered for a while.
	h.lab.ip("neighbour replace %s lladdr %s nud stale dev %s", h.Address, h.lab.mac(h.last), h.lab.bridge())
	_, err = io.WriteString(plugged, "\n")
	require.NoError(t, err)
	require.NoError(t, wait.For(t.Context(), "sshd on "+h.Name, 30*time.Second, func(ctx context.Context) error {
		_, err := h.Try(ctx, "true")
		return err
	}))
}

// Kill cuts the host's power, so its connections hang instead of closing. The disk stays for [Host.Start].
func (h *Host) Kill() {
	if h.first == nil {
		return
	}
	first := h.first
	h.first = nil
	defer func() {
		_ = first.Process.Kill()
		_ = first.Wait()
	}()
	h.lab.ip("link delete %s", h.cable())
}

// cable names the bridge's end of the host's veth pair.
func (h *Host) cable() string { return fmt.Sprintf("%s-%d", h.lab.bridge(), h.last) }

func (h *Host) console() string { return filepath.Join(filepath.Dir(h.root), "console") }

// Kubectl is the path of kubectl in a host. It is not on PATH, as real hosts have none.
const Kubectl = "/lab/v" + NewKubernetes + "/kubectl"

// lentPrograms lists the programs that stand in for container images, each followed by its path in a host. The real
// kubelet is never among them.
func lentPrograms() []string {
	kubectl := filepath.Join(programs.Kubernetes[NewKubernetes], "kubectl")
	pairs := []string{programs.Standin, "/lab/standin", harness.Sandbox.Etcd, "/lab/etcd", kubectl, Kubectl}
	for version, dir := range programs.Kubernetes {
		for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			pairs = append(pairs, filepath.Join(dir, name), "/lab/v"+version+"/"+name)
		}
	}
	return pairs
}
