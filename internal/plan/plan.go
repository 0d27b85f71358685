// Package plan runs a Pulumi program under mocks and records what it would create. It needs no engine, network or
// credentials. Its subpackages turn that into a report: change compares two runs, risk and cost judge the changes, and
// report writes the result.
//
// None of them knows any cloud. Each cloud describes its resource types in a [Table], which callers pass in.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Plan is the result of one run.
type Plan struct {
	Resources []Resource `json:"resources"`
	Warnings  []string   `json:"warnings"`

	// Refusals are the problems that `up` will refuse. Each is also among the Warnings.
	Refusals []Refusal `json:"-"`
	// Tables are those of the Stack that was run.
	Tables Tables `json:"-"`
}

// Stack is what a program is run for.
type Stack struct {
	Project string
	Name    string
	// Values are the stack's config, as a config.File has it.
	Values map[string]string
	// Tables describe the clouds' resource types. The list of all of them is cloud.Tables.
	Tables Tables
}

// Run previews the program as a new stack.
func Run(program pulumi.RunFunc, stack Stack) (*Plan, error) {
	return run(program, newRecorder(stack, nil))
}

// RunDeployed previews the program as a stack that is up. Outputs are then symbols, such as "[id of Server a]", so
// that two runs can be compared. A secret is [Secret] followed by a digest; see [Mask].
//
// isNew is called for each resource, after those that it depends on. It tells whether the resource is about to be
// created or replaced, which gives it other symbols.
func RunDeployed(program pulumi.RunFunc, stack Stack, isNew func(Resource) bool) (*Plan, error) {
	return run(program, newRecorder(stack, isNew))
}

// ErrNeedsEngine marks the failure of a run that asked for what mocks cannot know, so a real run may succeed.
var ErrNeedsEngine = errors.New("the program reads values that only `preview` and `up` can get")

// MayNeedEngine tells whether a made-up value can be the cause of a program's failure.
func MayNeedEngine(failure error) bool {
	panicked, isPanic := errors.AsType[*Panic](failure)
	return !isPanic || panicked.MayComeFromMocks()
}

func run(program pulumi.RunFunc, recorder *recorder) (*Plan, error) {
	stack := recorder.stack
	asPreview := func(info *pulumi.RunInfo) {
		info.Config = stack.Values
		info.ConfigSecretKeys = nil
		info.DryRun = true
	}
	var programErr error
	recorded := func(ctx *pulumi.Context) error {
		programErr = recorder.runProgram(ctx, program)
		return programErr
	}
	err := pulumi.RunErr(recorded, pulumi.WithMocks(stack.Project, stack.Name, recorder), asPreview)
	if programErr != nil {
		// The program's own error reads better than the SDK's wrapping of it.
		err = programErr
	}
	if err != nil && recorder.guessed.Load() && MayNeedEngine(err) {
		return nil, fmt.Errorf("%w: %w", ErrNeedsEngine, err)
	}
	if err != nil {
		return nil, err
	}

	SortByURN(recorder.resources)
	slices.Sort(recorder.warnings)
	return &Plan{
		Resources: recorder.resources,
		Warnings:  slices.Compact(recorder.warnings),
		Refusals:  recorder.refusals,
		Tables:    stack.Tables,
	}, nil
}
