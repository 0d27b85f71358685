// Package gitbase unpacks and builds another Git revision of the project, away from the work tree.
package gitbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// timeout outlasts a cold build on two cores.
const timeout = 30 * time.Minute

// Tree is a copy of a revision. Close it.
type Tree struct {
	// Dir is the project's folder in the copy.
	Dir string

	// temp holds the copy, at root, and an index of its own, so that Git writes nothing in the user's.
	temp, root string
	index      []string
	// top is the work tree.
	top string
}

// Checkout copies the revision that ref names. What Git ignores, such as a folder of charts, is linked in.
func Checkout(ctx context.Context, project, ref string) (_ *Tree, err error) {
	t := &Tree{}
	if t.top, err = git(ctx, project, nil, "rev-parse", "--show-toplevel"); err != nil {
		return nil, fmt.Errorf("the project must be in a Git repository, or use --base-config-file: %w", err)
	}
	commit, err := git(ctx, project, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%q is not a commit here; check the name, or fetch it first", ref)
	}
	if t.temp, err = os.MkdirTemp("", "slipway-base-"); err != nil {
		return nil, err
	}
	if err := t.fill(ctx, project, commit); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Tree) fill(ctx context.Context, project, commit string) error {
	temp, err := filepath.EvalSymlinks(t.temp)
	if err != nil {
		return err
	}
	t.root, t.index = filepath.Join(temp, "tree"), []string{"GIT_INDEX_FILE=" + filepath.Join(temp, "index")}
	prefix, prefixErr := git(ctx, project, nil, "rev-parse", "--show-prefix")
	_, readErr := git(ctx, t.top, t.index, "read-tree", commit)
	_, writeErr := git(ctx, t.top, t.index, "checkout-index", "--all", "--prefix="+t.root+"/")
	ignored, listErr := git(ctx, t.top, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err := errors.Join(prefixErr, readErr, writeErr, listErr); err != nil {
		return err
	}
	t.Dir = filepath.Join(t.root, prefix)
	for _, name := range paths(ignored) {
		// Where the revision has a file of that name, or lacks its folder, the revision wins.
		if err := os.Symlink(filepath.Join(t.top, name), filepath.Join(t.root, name)); err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Holds tells whether a path from the project's folder stays inside the repository.
func (t *Tree) Holds(path string) bool {
	return strings.HasPrefix(filepath.Join(t.Dir, path), t.root+string(filepath.Separator))
}

// SameProgram tells that the work tree differs from the revision in stack files and Markdown at most, or that the
// project has no code of its own.
func (t *Tree) SameProgram(ctx context.Context) (bool, error) {
	if _, err := os.Stat(filepath.Join(t.Dir, "main.go")); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	edited, editedErr := git(ctx, t.top, t.index, "diff", "-z", "--name-only")
	added, addedErr := git(ctx, t.top, t.index, "ls-files", "-z", "--others", "--exclude-standard", "*.go")
	for _, name := range append(paths(edited), paths(added)...) {
		if isStackFile, _ := filepath.Match("Pulumi.*.yaml", filepath.Base(name)); !isStackFile && filepath.Ext(name) != ".md" {
			return false, nil
		}
	}
	return true, errors.Join(editedErr, addedErr)
}

// Build compiles the revision's program and returns its path.
func (t *Tree) Build(ctx context.Context) (string, error) {
	program := filepath.Join(t.temp, "program")
	_, err := t.Run(ctx, "go", toolchain.BuildArgs("", program, ".")...)
	return program, err
}

// Run runs a program in the copy. In what it prints, paths of the copy become those of the work tree.
func (t *Tree) Run(ctx context.Context, program string, args ...string) (string, error) {
	back := strings.NewReplacer(t.root, t.top)
	out, err := run(ctx, t.Dir, nil, program, args...)
	if err != nil {
		return "", errors.New(back.Replace(err.Error()))
	}
	return back.Replace(out), nil
}

// Close removes the copy.
func (t *Tree) Close() error { return os.RemoveAll(t.temp) }

func paths(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	return run(ctx, dir, env, "git", args...)
}

func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if message := strings.TrimPrefix(strings.TrimSpace(stderr.String()), "error: "); err != nil && message != "" {
		err = errors.New(message)
	}
	if err != nil {
		return "", errors.Join(context.Cause(ctx), err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
