// Package project finds the Pulumi project and the stack that a command works on, reads the stack file, and runs
// the program on it without the engine.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// Project is a folder with a Pulumi.yaml, or its twin with another extension.
type Project struct {
	Dir, Name string
	// Backend is the URL of the state's backend, if Pulumi.yaml names one.
	Backend string

	// stackConfigDir holds the stack files. It starts from Dir.
	stackConfigDir string
	// extension is that of the project file, which Pulumi expects of the stack files too.
	extension string
}

// ErrNoProject tells that no folder has a Pulumi.yaml.
var ErrNoProject = errors.New("there is no Pulumi.yaml in this folder or above it; run the command in the project")

// Find returns the project of the current folder.
func Find() (Project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Project{}, err
	}
	return findFrom(dir)
}

func findFrom(dir string) (Project, error) {
	file, err := workspace.DetectProjectPathFrom(dir)
	if err != nil || file == "" {
		return Project{}, ErrNoProject
	}
	data, err := config.ReadInput(file)
	if err != nil {
		return Project{}, err
	}
	if err := config.CheckYAMLLimits(data); err != nil {
		return Project{}, fmt.Errorf("%s %w", file, err)
	}
	settings, err := workspace.LoadProject(file)
	if err != nil {
		return Project{}, err
	}
	project := Project{
		Dir:            filepath.Dir(file),
		Name:           settings.Name.String(),
		stackConfigDir: settings.StackConfigDir,
		extension:      filepath.Ext(file),
	}
	if settings.Backend != nil {
		project.Backend = settings.Backend.URL
	}
	return project, nil
}

// stackFile returns where Pulumi looks for the file of a stack.
func (p Project) stackFile(name string) string {
	return filepath.Join(p.Dir, p.stackConfigDir, "Pulumi."+name+cmp.Or(p.extension, encoding.YAMLExt))
}

// Stacks lists the stacks that have a file in the project.
func (p Project) Stacks() []string {
	dir, pattern := filepath.Split(p.stackFile("*"))
	files, _ := fs.Glob(os.DirFS(dir), pattern) // Glob fails only on a bad pattern.
	var names []string
	for _, file := range files {
		names = append(names, stackNameOf(file))
	}
	return names
}

// Stack is the stack that a command works on.
type Stack struct {
	Project Project
	// Name is as the user typed it, so it may start with an organisation.
	Name string
	// File is the absolute path of the stack file, which may not exist.
	File string
}

// Enter finds a stack by its name, its file or both. It then changes to the project's folder, because Pulumi too
// resolves relative paths from there. A file can be used outside any project.
func Enter(name, file string) (*Stack, error) {
	project, err := Find()
	if errors.Is(err, ErrNoProject) && file != "" {
		project.Name = config.Namespace
		project.Dir, err = os.Getwd()
	}
	if err != nil {
		return nil, err
	}
	if name == "" && file == "" {
		return nil, fmt.Errorf("name a stack with --stack; this project has: %s", strings.Join(project.Stacks(), ", "))
	}

	stack := &Stack{Project: project, Name: name}
	if name == "" {
		stack.Name = stackNameOf(file)
	}
	if parts := strings.Split(name, "/"); len(parts) == 3 && parts[1] != project.Name && project.extension != "" {
		return nil, fmt.Errorf("--stack: %q is of the project %q, but this one is %q; correct the name",
			name, parts[1], project.Name)
	}
	if file == "" {
		file = project.stackFile(stack.ShortName())
	}
	stack.File, err = filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	if err := os.Chdir(project.Dir); err != nil {
		return nil, err
	}
	return stack, nil
}

// FileIn returns the path of the stack's file from copyDir, a copy of the project's folder at another revision. That
// revision may keep its stack files in another folder, or with another extension.
func (s *Stack) FileIn(copyDir string) (string, error) {
	isOwnFile := s.File == s.Project.stackFile(s.ShortName())
	earlier, err := findFrom(copyDir)
	if !isOwnFile || errors.Is(err, ErrNoProject) {
		return filepath.Rel(s.Project.Dir, s.File)
	}
	if err != nil {
		return "", err
	}
	return filepath.Rel(earlier.Dir, earlier.stackFile(s.ShortName()))
}

// ShortName is the stack's name without its organisation and project.
func (s *Stack) ShortName() string { return path.Base(s.Name) }

// IsLocal tells whether the stack keeps its state in the project, under the public passphrase.
func (s *Stack) IsLocal() bool { return engine.IsLocal(s.Name) }

// stackNameOf takes the stack's name from Pulumi.<name>.yaml. Any other file is planned as the stack "plan".
func stackNameOf(file string) string {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	name, found := strings.CutPrefix(stem, "Pulumi.")
	if !found || name == "" {
		return "plan"
	}
	return name
}
