package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/gitbase"
	"github.com/slipway-platform/slipway/internal/plan/report"
)

// base is what a plan is compared with: a Git revision, a stack file, or nothing.
type base struct{ ref, file string }

func (a *app) plan() *cobra.Command {
	var (
		t target
		b base
		r reporting
	)
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what a stack creates and costs, or what an edit changes and risks; needs no engine or credentials",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if (cmd.Flags().Changed("base") || cmd.Flags().Changed("base-config-file")) && b == (base{}) {
				return errors.New("the base is empty, so no gate could trip; name one, or leave the flag out")
			}
			return a.runPlan(cmd.Context(), &t, b, &r)
		},
	}
	t.addFileFlags(cmd)
	r.addFlags(cmd)
	cmd.Flags().StringVar(&b.ref, "base", "", "a Git revision whose program and stack file to compare with")
	cmd.Flags().StringVar(&b.file, "base-config-file", "", "a stack file to compare with")
	cmd.MarkFlagsMutuallyExclusive("base", "base-config-file")
	return cmd
}

func (a *app) runPlan(ctx context.Context, t *target, b base, r *reporting) (err error) {
	if b.file != "" {
		if b.file, err = filepath.Abs(config.ExpandHome(b.file)); err != nil {
			return err
		}
	}
	file, err := a.readOffline(t)
	if err != nil {
		return err
	}
	fresh, err := plan.Run(a.program, t.planned(file))
	if err != nil {
		return err
	}
	var before *plan.Plan
	switch {
	case b.file != "":
		if before, err = a.baseOfFile(t, b.file); err != nil {
			return fmt.Errorf("--base-config-file: %w", err)
		}
	case b.ref != "":
		if before, err = a.baseOfRevision(ctx, t, b.ref); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	}
	set := change.New(fresh)
	if before != nil {
		if set, err = change.Compare(before, a.program, t.planned(file)); err != nil {
			return err
		}
	}
	r.addAccountPrices(ctx, set, nil)
	result := report.New(t.stack, set, r.prices)
	result.Resources = fresh.Resources // without the symbols and digests of a comparison
	return r.print(a.out, result)
}

func (a *app) baseOfFile(t *target, path string) (*plan.Plan, error) {
	file, err := config.ReadStackFileOf(t.dir, path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Stack(); err != nil {
		return nil, err
	}
	return change.Base(a.program, t.planned(file))
}

// baseOfRevision runs the revision's own program, in its own files. A stack that it lacks has no resources.
func (a *app) baseOfRevision(ctx context.Context, t *target, ref string) (*plan.Plan, error) {
	tree, err := gitbase.Checkout(ctx, t.dir, ref)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	file, err := filepath.Rel(t.dir, t.configFile)
	if err != nil || !tree.Holds(file) {
		return nil, fmt.Errorf("%s is outside the repository, so no revision has it; use --base-config-file", t.configFile)
	}
	if _, err := os.Stat(filepath.Join(tree.Dir, file)); errors.Is(err, fs.ErrNotExist) {
		a.say(fmt.Sprintf("%s has no %s, so the stack is new.", ref, file))
		return nil, nil
	}
	program, err := a.programOf(ctx, tree, ref)
	if err != nil {
		return nil, err
	}
	out, err := tree.Run(ctx, program, snapshotCommand, t.shortName(), file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be planned: %w\nTo compare with a mended copy of its stack file, use --base-config-file", ref, err)
	}
	return plan.Decode([]byte(out))
}

func (a *app) programOf(ctx context.Context, tree *gitbase.Tree, ref string) (string, error) {
	same, err := tree.SameProgram(ctx)
	if err != nil {
		return "", err
	}
	if same {
		return os.Executable()
	}
	a.say(fmt.Sprintf("Building the program of %s, which may differ from this one.", ref))
	return tree.Build(ctx)
}

// snapshotCommand is what later revisions run in this one, so it and its output never change.
const snapshotCommand = "plan-snapshot"

func (a *app) snapshot() *cobra.Command {
	return &cobra.Command{
		Use: snapshotCommand + " STACK FILE", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			t := &target{stack: args[0], configFile: args[1]}
			if err := t.locate(); err != nil {
				return err
			}
			p, err := a.baseOfFile(t, t.configFile)
			if err != nil {
				return err
			}
			data, err := p.Encode()
			if err == nil {
				_, err = a.out.Write(data)
			}
			return err
		},
	}
}
