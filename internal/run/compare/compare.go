// Package compare finds what a stack file would change, without the engine: against nothing, against another stack
// file, or against a Git revision. It also finds the edits of keys, for a plan and for the engine's preview.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/gitbase"
	"github.com/slipway-platform/slipway/internal/run/project"
)

// SnapshotCommand is the hidden command that prints the [BaseOfFile] of a stack. Later revisions run it in this
// one, so its name, its arguments and its output never change.
const SnapshotCommand = "plan-snapshot"

// Options says what to compare. With neither base, the stack counts as new.
type Options struct {
	Stack   *project.Stack
	Config  *project.Config
	Program pulumi.RunFunc
	// BaseFile is the absolute path of a stack file, and BaseRevision is a Git revision.
	BaseFile, BaseRevision string
	Say                    func(message string)
}

// Result is the outcome of a comparison.
type Result struct {
	Changes *change.Set
	// Resources are those of the program as a new stack has them, without the symbols and digests of a comparison.
	Resources []plan.Resource
}

// Run plans the stack and compares it with its base.
func Run(ctx context.Context, options Options) (Result, error) {
	asNew, err := options.Config.Plan(options.Program)
	if err != nil {
		return Result{}, err
	}
	base, err := baseOf(ctx, options, unreadInputs(options.Config.Settings, asNew.Resources))
	if err != nil {
		return Result{}, err
	}
	if base == nil {
		return Result{Changes: change.New(asNew), Resources: asNew.Resources}, nil
	}
	changes, err := change.Compare(base.plan, options.Program, options.Config.Offline)
	if err != nil {
		return Result{}, err
	}
	planned := subject{Stack: options.Stack, Config: options.Config, Program: options.Program}
	if options.BaseFile != "" {
		planned.KnownEffect = new(*changes)
	}
	changes.Keys = planned.keysSince(base.values)
	changes.Keys.Edits = withUnread(changes.Keys.Edits, base.unread)
	return Result{Changes: changes, Resources: asNew.Resources}, nil
}

// baseline is what a stack is compared with.
type baseline struct {
	plan *plan.Plan
	// values are those of its stack file.
	values map[string]string
	// unread are the edits since then of files that a plan does not read.
	unread []edit.Edit
}

// baseOf returns nil if the stack is new.
func baseOf(ctx context.Context, options Options, inputs []unreadInput) (*baseline, error) {
	switch {
	case options.BaseFile != "":
		base, err := baselineOfFile(options.Stack, options.Program, options.BaseFile)
		if err != nil {
			return nil, fmt.Errorf("--base-config-file: %w", err)
		}
		return base, nil
	case options.BaseRevision != "":
		base, err := baseOfRevision(ctx, options, inputs)
		if err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
		return base, nil
	}
	return nil, nil
}

// BaseOfFile runs the program as if the stack were deployed with a stack file.
func BaseOfFile(stack *project.Stack, program pulumi.RunFunc, path string) (*plan.Plan, error) {
	base, err := baselineOfFile(stack, program, path)
	if err != nil {
		return nil, err
	}
	return base.plan, nil
}

func baselineOfFile(stack *project.Stack, program pulumi.RunFunc, path string) (*baseline, error) {
	file, err := config.ReadStackFileOf(stack.Project.Dir, path)
	if err != nil {
		return nil, err
	}
	checked, err := stack.Check(file)
	if err != nil {
		return nil, err
	}
	planned, err := change.Base(program, checked.Offline)
	if err != nil {
		return nil, err
	}
	return &baseline{plan: planned, values: file.Values}, nil
}

// baseOfRevision runs the revision's own program in the revision's own files. It returns nil if the revision lacks
// the stack file.
func baseOfRevision(ctx context.Context, options Options, inputs []unreadInput) (*baseline, error) {
	stack, revision := options.Stack, options.BaseRevision
	tree, err := gitbase.Checkout(ctx, stack.Project.Dir, revision)
	if err != nil {
		return nil, err
	}
	defer tree.Close()

	file, err := stack.FileIn(tree.Dir)
	if err != nil {
		return nil, err
	}
	if !tree.Holds(file) {
		return nil, fmt.Errorf("%s is outside the repository, so no revision has it; use --base-config-file", stack.File)
	}
	_, err = os.Stat(filepath.Join(tree.Dir, file))
	if errors.Is(err, fs.ErrNotExist) {
		options.Say(fmt.Sprintf("%s has no %s, so the stack is new.", revision, file))
		return nil, nil
	}

	executable, err := executableOf(ctx, tree, options)
	if err != nil {
		return nil, err
	}
	snapshot, err := tree.Run(ctx, executable, SnapshotCommand, stack.ShortName(), file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be planned: %w\n"+
			"To compare with a mended copy of its stack file, use --base-config-file", revision, err)
	}
	planned, err := plan.Decode([]byte(snapshot))
	if err != nil {
		return nil, err
	}
	unread, err := unreadEdits(ctx, tree, inputs)
	if err != nil {
		return nil, err
	}
	base := &baseline{plan: planned, unread: unread}
	// Only the revision's own program may be able to read the file. The report then says that no keys were compared.
	if stackFile, err := config.ReadStackFileOf(tree.Dir, filepath.Join(tree.Dir, file)); err == nil {
		base.values = stackFile.Values
	}
	return base, nil
}

// executableOf builds the revision's program, unless it is the one that is running.
func executableOf(ctx context.Context, tree *gitbase.Tree, options Options) (string, error) {
	same, err := tree.SameProgram(ctx)
	if err != nil {
		return "", err
	}
	if same {
		return os.Executable()
	}
	options.Say(fmt.Sprintf("Building the program of %s, which may differ from this one.", options.BaseRevision))
	return tree.Build(ctx)
}
