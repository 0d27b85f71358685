// Package preflight finds what would fail a run of the engine, before minutes go into getting tools. It learns
// what a stack needs from the program's plan, so it serves any program.
package preflight

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/project"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Options says what to check.
type Options struct {
	Stack   *project.Stack
	Program pulumi.RunFunc
	// Deploying is false for a run that creates nothing, such as a preview.
	Deploying bool
	Warn      func(message string)
}

// Result is what could be learnt of a stack without the engine.
type Result struct {
	// Settings is nil if the stack file has no slipway: keys, or imports an environment.
	Settings *config.Stack
	// Plan is nil if only the engine can run the program.
	Plan *plan.Plan
	// ImportsEnvironment tells that only the engine can read the whole config.
	ImportsEnvironment bool
	// Refusals stop a run that deploys. A preview reports them with its own.
	Refusals []error
}

// Planned lists the program's resources. It is nil if only the engine can tell.
func (r Result) Planned() []plan.Resource {
	if r.Plan == nil {
		return nil
	}
	return r.Plan.Resources
}

// OfType lists the planned resources of a type.
func (r Result) OfType(resourceType string) []plan.Resource {
	var found []plan.Resource
	for _, resource := range r.Planned() {
		if resource.Type == resourceType {
			found = append(found, resource)
		}
	}
	return found
}

// MayHave is false only if the plan shows that the program registers no resource of a type.
func (r Result) MayHave(resourceType string) bool {
	return r.Plan == nil || len(r.OfType(resourceType)) > 0
}

// HasSandbox tells whether the stack is known to make a sandbox.
func (r Result) HasSandbox() bool {
	if r.Plan == nil {
		return r.Settings != nil && r.Settings.Cluster.Provider == config.ProviderSandbox
	}
	return len(r.OfType(protocol.SandboxCluster)) > 0
}

// Run checks the stack file, runs the program under mocks, and looks at this machine. Its error lists all that is
// missing.
func Run(ctx context.Context, options Options) (Result, error) {
	stack := options.Stack
	file, err := stack.ReadFile()
	if err != nil {
		return Result{}, err
	}
	if file.ImportsEnvironment {
		return Result{ImportsEnvironment: true}, nil
	}
	checked, err := stack.Check(file)
	if err != nil {
		return Result{}, err
	}

	// What only a component can find, such as a missing chart, must not fail a run halfway.
	planned, planErr := checked.Plan(options.Program)
	if errors.Is(planErr, plan.ErrNeedsEngine) {
		options.Warn("the offline check is skipped: " + planErr.Error())
		planErr = nil
	}
	if planErr != nil && checked.Settings == nil {
		// Nothing tells what the stack needs, so there is nothing more to check.
		return Result{}, planErr
	}
	result := Result{Settings: checked.Settings, Plan: planned}

	if stack.IsLocal() {
		if err := checkPassphrase(result, config.PublicPassphrase); err != nil {
			return Result{}, err
		}
	}
	if stack.Name == "dev" && file.HasSecrets {
		options.Warn("the dev stack's passphrase is public, so anyone who has Pulumi.dev.yaml can read its secrets. " +
			"Do not commit real ones.")
	}

	problems := []error{planErr}
	for _, cluster := range kindClusters(result) {
		problems = append(problems, checkContainerEngine(ctx, stack, cluster, options.Warn))
	}
	if result.HasSandbox() {
		problems = append(problems, toolchain.SandboxLacks()...)
	}
	problems = append(problems, missingCloudCredentials(file, result)...)
	problems = append(problems, missingBackend(stack, file)...)
	result.Refusals = refusalsOfUp(ctx, stack, result)
	if options.Deploying {
		problems = append(problems, result.Refusals...)
	}
	return result, Join(problems)
}

// refusalsOfUp lists what stops only a run that creates resources.
func refusalsOfUp(ctx context.Context, stack *project.Stack, result Result) []error {
	refusals := takenPorts(ctx, stack, kindClusters(result))
	if result.Settings != nil {
		refusals = append(refusals, result.Settings.Deployable())
	}
	if !stack.IsLocal() {
		refusals = append(refusals, checkPassphrase(result, os.Getenv(passphraseVariable)))
	}
	return slices.DeleteFunc(refusals, func(err error) bool { return err == nil })
}

// Join makes one error of all that keeps a stack from running. It passes over nil errors.
func Join(problems []error) error {
	problems = slices.DeleteFunc(slices.Clone(problems), func(err error) bool { return err == nil })
	if len(problems) < 2 {
		return errors.Join(problems...)
	}
	text := "the stack cannot run yet:"
	for _, err := range problems {
		text += "\n- " + strings.ReplaceAll(err.Error(), "\n", "\n  ")
	}
	return errors.New(text)
}
