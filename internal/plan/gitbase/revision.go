// Package gitbase unpacks and builds another Git revision of the project, away from the work tree, so that a plan can
// be compared with it.
package gitbase

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Tree is a copy of a revision. Its user must close it.
type Tree struct {
	// Dir is the project's folder in the copy.
	Dir string

	// tempDir holds the copy, its Git index and its built program.
	tempDir string
	// copyRoot and workTree are the top folders of the copy and of the user's repository.
	copyRoot string
	workTree string
	// indexEnv points Git to the copy's own index, so that it writes nothing to the user's.
	indexEnv []string
}

// Checkout copies the revision that ref names. What Git ignores, such as a folder of charts, is linked in.
func Checkout(ctx context.Context, project, ref string) (*Tree, error) {
	workTree, err := git(ctx, project, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("the project must be in a Git repository, or use --base-config-file: %w", err)
	}
	commit, err := git(ctx, project, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%q is not a commit here; check the name, or fetch it first", ref)
	}
	tempDir, err := os.MkdirTemp("", "slipway-base-")
	if err != nil {
		return nil, err
	}
	tree := &Tree{tempDir: tempDir, workTree: workTree}
	if err := tree.fill(ctx, project, commit); err != nil {
		return nil, errors.Join(err, tree.Close())
	}
	return tree, nil
}

func (t *Tree) fill(ctx context.Context, project, commit string) error {
	// Programs print the resolved path, and Run must recognise it.
	tempDir, err := filepath.EvalSymlinks(t.tempDir)
	if err != nil {
		return err
	}
	projectInRepository, err := git(ctx, project, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return err
	}
	t.copyRoot = filepath.Join(tempDir, "tree")
	t.Dir = filepath.Join(t.copyRoot, projectInRepository)
	t.indexEnv = []string{"GIT_INDEX_FILE=" + filepath.Join(tempDir, "index")}

	if _, err := git(ctx, t.workTree, t.indexEnv, "read-tree", commit); err != nil {
		return err
	}
	if _, err := git(ctx, t.workTree, t.indexEnv, "checkout-index", "--all", "--prefix="+t.copyRoot+"/"); err != nil {
		return err
	}
	return t.linkIgnoredFiles(ctx)
}

func (t *Tree) linkIgnoredFiles(ctx context.Context) error {
	ignored, err := git(ctx, t.workTree, nil,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	for _, name := range splitPaths(ignored) {
		err := os.Symlink(filepath.Join(t.workTree, name), filepath.Join(t.copyRoot, name))
		// Where the revision has a file of that name, or lacks its folder, the revision wins.
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Holds tells whether a path, relative to the project's folder, stays inside the repository.
func (t *Tree) Holds(path string) bool {
	return strings.HasPrefix(filepath.Join(t.Dir, path), t.copyRoot+string(filepath.Separator))
}

// SameProgram tells that the work tree differs from the revision in stack files and Markdown at most, or that the
// project has no code of its own.
func (t *Tree) SameProgram(ctx context.Context) (bool, error) {
	if _, err := os.Stat(filepath.Join(t.Dir, "main.go")); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	edited, err := git(ctx, t.workTree, t.indexEnv, "diff", "-z", "--name-only")
	if err != nil {
		return false, err
	}
	added, err := git(ctx, t.workTree, t.indexEnv, "ls-files", "-z", "--others", "--exclude-standard", "*.go")
	if err != nil {
		return false, err
	}
	changed := slices.Concat(splitPaths(edited), splitPaths(added))
	return !slices.ContainsFunc(changed, mayChangeProgram), nil
}

// ChangedIn lists the files at or under a path that differ between the revision and the work tree. All paths are
// relative to the project's folder. It finds nothing outside the repository, or among the files that Git ignores.
func (t *Tree) ChangedIn(ctx context.Context, path string) ([]string, error) {
	if filepath.IsAbs(path) || !t.Holds(path) {
		return nil, nil
	}
	inRepository, err := filepath.Rel(t.copyRoot, filepath.Join(t.Dir, path))
	if err != nil {
		return nil, err
	}
	only := ":(literal)" + inRepository
	edited, err := git(ctx, t.workTree, t.indexEnv, "diff", "-z", "--name-only", "--", only)
	if err != nil {
		return nil, err
	}
	added, err := git(ctx, t.workTree, t.indexEnv, "ls-files", "-z", "--others", "--exclude-standard", "--", only)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, file := range slices.Concat(splitPaths(edited), splitPaths(added)) {
		files = append(files, filepath.Join(path, strings.TrimPrefix(file, inRepository)))
	}
	slices.Sort(files)
	return files, nil
}

func mayChangeProgram(path string) bool {
	isStackFile, _ := filepath.Match("Pulumi.*.yaml", filepath.Base(path)) // The pattern is valid.
	return !isStackFile && filepath.Ext(path) != ".md"
}

// Build compiles the revision's program and returns its path.
func (t *Tree) Build(ctx context.Context) (string, error) {
	program := filepath.Join(t.tempDir, "program")
	_, err := t.Run(ctx, "go", toolchain.BuildArgs("", program, ".")...)
	return program, err
}

// Run runs a program in the copy. In what it prints, paths of the copy become those of the work tree.
func (t *Tree) Run(ctx context.Context, program string, args ...string) (string, error) {
	toWorkTree := strings.NewReplacer(t.copyRoot, t.workTree)
	output, err := run(ctx, t.Dir, nil, program, args...)
	if err != nil {
		return "", errors.New(toWorkTree.Replace(err.Error()))
	}
	return toWorkTree.Replace(output), nil
}

// Close removes the copy.
func (t *Tree) Close() error { return os.RemoveAll(t.tempDir) }
