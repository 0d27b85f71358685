// Package engine runs a program through the real Pulumi engine, by the Automation API.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/provider/plugin"
)

// ErrNoStack tells that the backend does not hold the stack.
var ErrNoStack = errors.New("the stack has not been created")

// Options says which stack to open.
type Options struct {
	// Dir holds Pulumi.yaml.
	Dir     string
	Stack   string
	Program pulumi.RunFunc
	// Local keeps the state in Dir, under the public passphrase, whatever the user is logged in to.
	Local bool
	// Create makes the stack if the backend does not hold it.
	Create bool
	Say    toolchain.Say
	// Restore may be nil.
	Restore *kubeadm.Pending
	// Plain serves our plugin as plain `pulumi up` gets it, so that it refuses what takes more than one run.
	Plain bool
}

// Stack is an open stack. Close it.
type Stack struct {
	auto.Stack
	options    Options
	stop       context.CancelFunc
	tempDir    string
	kubeconfig atomic.Value
}

// Open gets the tools, serves our plugin and selects the stack.
func Open(ctx context.Context, o Options) (*Stack, error) {
	cli, err := toolchain.Pulumi(ctx, o.Say)
	if err != nil {
		return nil, err
	}
	// The plugin outlasts an interrupt, so that the engine can wind down.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Stack{options: o, stop: stop}
	if err := s.open(ctx, serving, cli); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stack) open(ctx, serving context.Context, cli *toolchain.Engine) (err error) {
	// The Kubernetes plugin leaves a copy of the kubeconfig in its temporary folder.
	if s.tempDir, err = os.MkdirTemp("", "slipway-"); err != nil {
		return err
	}
	// Served from this process, our plugin needs no Go language host and cannot be stale.
	port, err := s.servePlugin(serving)
	if err != nil {
		return err
	}
	attach := fmt.Sprintf("%s:%d,%s", plugin.Name, port, os.Getenv("PULUMI_DEBUG_PROVIDERS"))
	env := map[string]string{
		"PULUMI_DEBUG_PROVIDERS":   strings.TrimSuffix(attach, ","),
		"PULUMI_SKIP_UPDATE_CHECK": "true",
		// Pulumi's default follows this machine's cores, though the steps only wait for other machines.
		"PULUMI_PARALLEL": cmp.Or(os.Getenv("PULUMI_PARALLEL"), "32"),
		"TMPDIR":          s.tempDir,
	}
	if cli.PluginDir != "" {
		env["PATH"] = cli.PluginDir + string(filepath.ListSeparator) + os.Getenv("PATH")
	}
	if s.options.Local {
		addLocalEnv(env, s.options.Dir)
	}
	workspace, err := auto.NewLocalWorkspace(ctx,
		auto.WorkDir(s.options.Dir), auto.Program(s.program), auto.Pulumi(lean{cli.Command}), auto.EnvVars(env))
	if err != nil {
		return err
	}
	s.Stack, err = auto.SelectStack(ctx, s.options.Stack, workspace)
	if auto.IsSelectStack404Error(err) {
		if !s.options.Create {
			return fmt.Errorf("%q: %w", s.options.Stack, ErrNoStack)
		}
		s.Stack, err = auto.NewStack(ctx, s.options.Stack, workspace)
	}
	if err != nil {
		return fmt.Errorf("opening stack %q: %s", s.options.Stack, Cause(err))
	}
	return nil
}

func (s *Stack) servePlugin(ctx context.Context) (port int, err error) {
	if s.options.Plain {
		return plugin.Serve(ctx, "")
	}
	return plugin.ServeRestoring(ctx, "", s.options.Restore)
}

// Close stops the plugin and removes the temporary files.
func (s *Stack) Close() error {
	s.stop()
	return os.RemoveAll(s.tempDir)
}

// Cause returns what the CLI wrote to stderr, without the copy of its whole output that the Automation API adds.
func Cause(err error) string {
	if _, stderr, ok := strings.Cut(err.Error(), "\nstderr: "); ok && strings.TrimSpace(stderr) != "" {
		return strings.TrimPrefix(strings.TrimSpace(stderr), "error: ")
	}
	first, _, _ := strings.Cut(err.Error(), "\ncode: ")
	return first
}
