package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// folder is kwokctl's working folder for one sandbox. It holds the keys, etcd's data, the logs and the process IDs.
type folder string

// clusterName is the only cluster in the folder. The kubeconfig's context is named after it.
const clusterName = "sandbox"

var components = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kwok-controller"}

func (f folder) path(elements ...string) string {
	return filepath.Join(append([]string{string(f), "clusters", clusterName}, elements...)...)
}

// kubeconfig inlines the keys, which kwokctl's file only points to.
func (f folder) kubeconfig() (string, error) {
	config, err := clientcmd.LoadFromFile(f.path("kubeconfig.yaml"))
	if err != nil {
		return "", err
	}
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return "", err
	}
	data, err := clientcmd.Write(*config)
	return string(data), err
}

// pid returns the process ID of a component, or 0. After a reboot another process may have the recorded ID, so the
// command line must match too.
func (f folder) pid(ctx context.Context, component string) int {
	data, err := os.ReadFile(f.path("pids", component+".pid"))
	if err != nil {
		return 0
	}
	pid, err := strconv.Atoi(string(data))
	if err != nil {
		return 0
	}
	ps := exec.CommandContext(context.WithoutCancel(ctx), "ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid))
	command, err := ps.Output()
	if err != nil || !strings.HasPrefix(string(command), f.path("bin", component)) {
		return 0
	}
	return pid
}

// status tells the state of the sandbox that has this kubeconfig.
func (f folder) status(ctx context.Context, kubeconfig string) protocol.Status {
	if found, err := f.kubeconfig(); err != nil || found != kubeconfig {
		return protocol.Missing
	}
	if len(f.stopped(ctx)) > 0 {
		return protocol.Stopped
	}
	return protocol.Running
}

func (f folder) stopped(ctx context.Context) []string {
	var stopped []string
	for _, component := range components {
		if f.pid(ctx, component) == 0 {
			stopped = append(stopped, component)
		}
	}
	return stopped
}

// remove kills the processes outright, since their data goes with them.
func (f folder) remove(ctx context.Context) error {
	// Without its kubeconfig the sandbox counts as missing, wherever the rest of the removal is cut.
	if err := os.RemoveAll(f.path("kubeconfig.yaml")); err != nil {
		return err
	}
	err := wait.For(ctx, "the sandbox's processes to end", 30*time.Second, func(ctx context.Context) error {
		pids, alive := f.processes(ctx)
		for _, pid := range pids {
			killErr := syscall.Kill(pid, syscall.SIGKILL)
			alive = errors.Join(alive, fmt.Errorf("process %d runs", pid), killErr)
		}
		return alive
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(string(f))
}

// processes finds the components, and a kwokctl that is still starting them, by their command lines. A kwokctl that
// was killed may have started one and not recorded its ID.
func (f folder) processes(ctx context.Context) ([]int, error) {
	out, err := exec.CommandContext(ctx, "ps", "-ww", "-A", "-o", "pid=,command=").Output()
	if err != nil {
		return nil, fmt.Errorf("listing the processes: %w", err)
	}
	var pids []int
	for line := range strings.Lines(string(out)) {
		id, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, err := strconv.Atoi(id)
		isComponent := strings.HasPrefix(command, f.path("bin")+string(filepath.Separator))
		isStarter := strings.Contains(command, "kwokctl create cluster --kubeconfig= --config "+string(f)+"/")
		if err == nil && (isComponent || isStarter) {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}

// logTails returns the end of the log of each component that has stopped, to append to an error.
func (f folder) logTails(ctx context.Context) string {
	var text strings.Builder
	for _, component := range f.stopped(ctx) {
		if data, err := os.ReadFile(f.path("logs", component+".log")); err == nil {
			lines := strings.Split(strings.TrimSpace(string(data)), "\n")
			tail := lines[max(0, len(lines)-3):]
			fmt.Fprintf(&text, "\n%s has stopped; its log ends:\n  %s", component, strings.Join(tail, "\n  "))
		}
	}
	return text.String()
}
