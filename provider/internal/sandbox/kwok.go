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
		return f.kwokctl(ctx, binaries, "create", "cluster", "--kubeconfig=", "--config", filepath.Join(string(f), "kwokctl.yaml"))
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
	for _, name := range []string{"PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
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
	}{in, binaries, string(f), toolchain.SandboxKubernetes, ports, provisioner}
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
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil || listener.Close() != nil || slices.Contains(ports, port) {
			continue
		}
		if ports = append(ports, port); len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("found no free ports from 20000 to 29999 on 127.0.0.1")
}
