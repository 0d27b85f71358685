// Package engine runs a program through the real Pulumi engine, by way of the Automation API, and reads the state
// that the engine keeps.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
)

// pluginName is the name under which the engine looks for Slipway's resource plugin.
const pluginName = "slipway"

// ErrNoStack tells that the backend does not hold the stack.
var ErrNoStack = errors.New("the stack has not been created")

// ServePlugin serves Slipway's resource plugin on loopback until ctx ends, and returns its port.
type ServePlugin func(ctx context.Context) (port int, err error)

// Options says which stack to open.
type Options struct {
	// Dir holds Pulumi.yaml.
	Dir string
	// WorkDir is where the engine starts plugins, if Pulumi.yaml names a folder as `main`. It defaults to Dir.
	WorkDir string
	Stack   string
	Program pulumi.RunFunc
	// ServePlugin is required. Served from this process, the plugin needs no Go language host and cannot be older
	// than the program.
	ServePlugin ServePlugin
	// Local keeps the state in Dir, under the public passphrase, whatever the user is logged in to.
	Local bool
	// Create makes the stack if the backend does not hold it.
	Create bool
	// Env is added to the environment of the Pulumi CLI, and wins over all else.
	Env map[string]string
	Say toolchain.Say
}

// Stack is an open stack. The caller must close it.
type Stack struct {
	auto.Stack
	options    Options
	stopPlugin context.CancelFunc
	pluginPort int
	scratch    *scratch.Folder
	command    *command
	// files is nil unless the backend is a folder.
	files *stateFiles
	// kubeconfig holds the program's output of that name, as a string, once a run has produced it.
	kubeconfig atomic.Value
}

// openStacks counts the stacks that this process has open.
var openStacks atomic.Int32

// IsOpen tells whether this process has a stack open, and so may have work that must end in good order.
func IsOpen() bool { return openStacks.Load() > 0 }

// Open gets the tools, serves Slipway's plugin and selects the stack.
func Open(ctx context.Context, options Options) (*Stack, error) {
	tools, err := toolchain.Pulumi(ctx, options.Say)
	if err != nil {
		return nil, err
	}
	// The Kubernetes plugin leaves a copy of the kubeconfig in its temporary folder, so it gets one that Close removes.
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	// The plugin outlasts an interrupt, so that the engine can wind down.
	pluginCtx, stopPlugin := context.WithCancel(context.WithoutCancel(ctx))
	stack := &Stack{options: options, stopPlugin: stopPlugin, scratch: folder}
	stack.command = &command{
		PulumiCommand: tools.Command,
		executable:    tools.Executable,
		scratch:       folder,
		private:       options.Local,
	}
	openStacks.Add(1)

	port, err := options.ServePlugin(pluginCtx)
	if err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	stack.pluginPort = port
	if err := stack.selectStack(ctx, tools); err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	return stack, nil
}

func (s *Stack) selectStack(ctx context.Context, tools *toolchain.Engine) error {
	workspace, err := auto.NewLocalWorkspace(ctx,
		auto.WorkDir(s.options.Dir),
		auto.Program(s.program),
		auto.Pulumi(s.command),
		auto.EnvVars(s.environment(tools)),
	)
	if err != nil {
		return err
	}
	project, err := workspace.ProjectSettings(ctx)
	if err != nil {
		return err
	}
	s.files = findStateFiles(workspace.GetEnvVars(), s.options, project)
	if s.files != nil {
		if err := s.files.checkIntact(); err != nil {
			return err
		}
	}
	if s.options.Local && s.files != nil {
		// An earlier release, or plain Pulumi, lets everyone read the files. The folder may not be there yet.
		_ = os.Chmod(s.files.root, 0o700)
	}
	s.Stack, err = auto.SelectStack(ctx, s.options.Stack, workspace)
	if auto.IsSelectStack404Error(err) {
		if !s.options.Create {
			return fmt.Errorf("%q: %w", s.options.Stack, ErrNoStack)
		}
		s.Stack, err = auto.NewStack(ctx, s.options.Stack, workspace)
	}
	if err != nil {
		return fmt.Errorf("opening stack %q: %s", s.options.Stack, explainUnreadable(Cause(err)))
	}
	return nil
}

// environment returns the variables that the Pulumi CLI gets on top of this process's own.
func (s *Stack) environment(tools *toolchain.Engine) map[string]string {
	attached := fmt.Sprintf("%s:%d", pluginName, s.pluginPort)
	if others := os.Getenv("PULUMI_DEBUG_PROVIDERS"); others != "" {
		attached += "," + others
	}
	env := map[string]string{
		"PULUMI_DEBUG_PROVIDERS":   attached,
		"PULUMI_SKIP_UPDATE_CHECK": "true",
		// Pulumi's default follows this machine's cores, though the steps only wait for other machines.
		"PULUMI_PARALLEL": cmp.Or(os.Getenv("PULUMI_PARALLEL"), "32"),
		"TMPDIR":          s.scratch.Path,
	}
	// The language hosts lie beside the CLI.
	searched := []string{filepath.Dir(tools.Executable), os.Getenv("PATH")}
	if tools.PluginDir != "" {
		searched = slices.Insert(searched, 0, tools.PluginDir)
	}
	env["PATH"] = strings.Join(searched, string(filepath.ListSeparator))
	if s.options.Local {
		addLocalEnv(env, s.options.Dir)
	}
	maps.Copy(env, s.options.Env)
	return env
}

// TempDir is a private folder that goes when the stack is closed, or when this process is killed.
func (s *Stack) TempDir() string { return s.scratch.Path }

// Close stops the plugin and removes the temporary files.
func (s *Stack) Close() error {
	s.stopPlugin()
	defer openStacks.Add(-1)
	return s.scratch.Remove()
}
