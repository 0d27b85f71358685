// Package deploy holds the operations that drive Pulumi's engine on a stack: up, preview, destroy, the firewall's
// own update, backup and restore. Each is a method of [Runner]. They learn what a stack is from the program's plan
// and from the state, so they serve any program.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/foresee"
	"github.com/slipway-platform/slipway/internal/run/preflight"
	"github.com/slipway-platform/slipway/internal/run/project"
	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
)

// Runner runs operations on one stack of one program.
type Runner struct {
	Stack   *project.Stack
	Program pulumi.RunFunc
	// ServePlugin serves Slipway's plugin until ctx ends. restore is nil for every operation but a restore.
	ServePlugin func(ctx context.Context, restore *kubeadm.Pending) (port int, err error)

	// Out gets results and the engine's progress. ErrOut gets warnings and notes.
	Out, ErrOut io.Writer
	// Color is the value of Pulumi's --color.
	Color string
	// Ask asks the user whether to go ahead, and fails unless they agree. If it is nil, nobody is asked.
	Ask func(ctx context.Context) error
}

// Open selects a stack that exists. The caller must close it.
func (r *Runner) Open(ctx context.Context) (*engine.Stack, error) {
	s, err := r.open(ctx, r.engineOptions(nil), preflight.Result{})
	if err != nil {
		return nil, err
	}
	return s.engine, nil
}

func (r *Runner) engineOptions(restore *kubeadm.Pending) engine.Options {
	return engine.Options{
		Dir:         r.Stack.Project.Dir,
		Stack:       r.Stack.Name,
		Program:     r.Program,
		ServePlugin: func(ctx context.Context) (int, error) { return r.ServePlugin(ctx, restore) },
		Local:       r.Stack.IsLocal(),
		Say:         r.say,
	}
}

// session is a Runner with its stack open.
type session struct {
	*Runner
	engine *engine.Stack
	// known is what the preflight has learnt. It is empty for an operation that works from the state alone.
	known preflight.Result
	// config returns the decrypted config. It asks the engine only once, since that takes a while.
	config func() (map[string]string, error)
	// watcher runs the previews that look for refusals.
	watcher *foresee.Watcher
	// previewed is what the preview before an update has found. It is nil unless that ran to its end.
	previewed *change.Set
	// standIn is the temporary backend of a stack that the real one lacks, or nil.
	standIn *scratch.Folder
}

// open starts a session on the stack's own backend. The caller must close it.
func (r *Runner) open(ctx context.Context, options engine.Options, known preflight.Result) (*session, error) {
	// Pulumi would leave its mark in the folder.
	if !options.Create && r.backendIsUnused() {
		return nil, r.errNoStack()
	}
	s, err := r.start(ctx, options, known)
	if errors.Is(err, engine.ErrNoStack) {
		return nil, r.errNoStack()
	}
	if err != nil {
		return nil, err
	}
	if weakness := preflight.WeakPassphrase(r.Stack, known); weakness != "" {
		r.warn(weakness.Warning(r.Stack.Name))
	}
	return s, nil
}

func (r *Runner) start(ctx context.Context, options engine.Options, known preflight.Result) (*session, error) {
	watcher := &foresee.Watcher{}
	options.Program = watcher.Wrap(options.Program)
	stack, err := engine.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	config := sync.OnceValues(func() (map[string]string, error) { return stack.Config(ctx) })
	return &session{Runner: r, engine: stack, known: known, config: config, watcher: watcher}, nil
}

// openOrCreate starts a session. It creates the stack if the backend does not hold it, and the passphrase will do.
func (r *Runner) openOrCreate(ctx context.Context, known preflight.Result) (*session, error) {
	weakness := preflight.WeakPassphrase(r.Stack, known)
	options := r.engineOptions(nil)
	options.Create = weakness == ""
	s, err := r.open(ctx, options, known)
	if errors.Is(err, engine.ErrNoStack) {
		return nil, fmt.Errorf("stack %q is new to the backend %s, and was not created: %w",
			r.Stack.Name, r.backendName(), weakness.Refusal())
	}
	return s, err
}

func (s *session) close() {
	_ = s.engine.Close()
	if s.standIn != nil {
		_ = s.standIn.Remove()
	}
}

func (r *Runner) preflightOptions() preflight.Options {
	return preflight.Options{
		Stack:   r.Stack,
		Program: r.Program,
		Warn:    func(message string) { r.warn(message) },
	}
}

// checkBeforeDeploying is the preflight of an operation that may create resources.
func (r *Runner) checkBeforeDeploying(ctx context.Context) (preflight.Result, error) {
	options := r.preflightOptions()
	options.Deploying = true
	return preflight.Run(ctx, options)
}

// asks tells whether the user is asked before a change. A local stack holds nothing worth asking about.
func (r *Runner) asks() bool { return r.Ask != nil && !r.Stack.IsLocal() }

// confirm shows what will happen and asks.
func (r *Runner) confirm(ctx context.Context, show func() error) error {
	if !r.asks() {
		return nil
	}
	if err := show(); err != nil {
		return err
	}
	return r.Ask(ctx)
}

func (r *Runner) say(message string) { fmt.Fprintln(r.ErrOut, message) }

func (r *Runner) warn(warnings ...string) {
	for _, warning := range warnings {
		r.say("warning: " + warning)
	}
}
