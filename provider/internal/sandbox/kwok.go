package sandbox

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// kwokctlTimeout leaves room for a first download of Kubernetes.
const kwokctlTimeout = 15 * time.Minute

//go:embed kwok.tmpl
var templateText string

var templates = template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{
	"quote": func(parts ...string) (string, error) {
		data, err := json.Marshal(strings.Join(parts, ""))
		return string(data), err
	},
}).Parse(templateText))

// start creates the sandbox, or starts those of its processes that do not run.
func (f folder) start(ctx context.Context, binaries *toolchain.SandboxBinaries, in protocol.Sandbox) error {
	if err := errors.Join(toolchain.SandboxLacks()...); err != nil {
		return err
	}
	if _, err := f.kubeconfig(); err != nil {
		if err := f.writeConfig(ctx, binaries, in); err != nil {
			return err
		}
		configPath := filepath.Join(string(f), "kwokctl.yaml")
		return f.kwokctl(ctx, binaries, "create", "cluster", "--kubeconfig=", "--config", configPath)
	}
	stopped := f.stopped(ctx)
	if len(stopped) == 0 {
		return nil
	}
	// kwokctl takes any live process with a recorded ID for its own.
	for _, component := range stopped {
		if err := os.RemoveAll(f.path("pids", component+".pid")); err != nil {
			return err
		}
	}
	return f.kwokctl(ctx, binaries, "start", "cluster")
}

func (f folder) kwokctl(ctx context.Context, binaries *toolchain.SandboxBinaries, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, kwokctlTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, binaries.Kwokctl, append(args, "--name", clusterName)...)
	// The processes outlive the command, so they get none of its credentials, and no kubeconfig but their own.
	cmd.Env = []string{"KWOK_WORKDIR=" + string(f), "HOME=" + string(f)}
	inherited := []string{"PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("kwokctl %s (limit %s): %w\n%s", args[0], kwokctlTimeout, err, bytes.TrimSpace(out))
	}
	return nil
}

func (f folder) writeConfig(ctx context.Context, binaries *toolchain.SandboxBinaries, in protocol.Sandbox) error {
	ports, err := freePorts(ctx, 6)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	data := struct {
		protocol.Sandbox
		Binaries     *toolchain.SandboxBinaries
		Dir, Version string
		Ports        []int
		Provisioner  string
	}{
		Sandbox:     in,
		Binaries:    binaries,
		Dir:         string(f),
		Version:     toolchain.SandboxKubernetes,
		Ports:       ports,
		Provisioner: provisioner,
	}
	for _, name := range []string{"kwokctl.yaml", "stages.yaml", "egress.yaml"} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name, data); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(string(f), name), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// freePorts picks at random below the range that the system hands out, so that the ports are most likely still
// free after a reboot. kwokctl's own choice would give a stopped sandbox's ports to the next one.
func freePorts(ctx context.Context, count int) ([]int, error) {
	var ports []int
	for range 1000 {
		port := 20000 + rand.IntN(10000)
		if !slices.Contains(ports, port) && isFree(ctx, port) {
			ports = append(ports, port)
		}
		if len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("found no free ports from 20000 to 29999 on 127.0.0.1")
}

// isFree tells whether a port on loopback can be listened on.
func isFree(ctx context.Context, port int) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return false
	}
	err = listener.Close()
	return err == nil
}
