// Package project finds the Pulumi project and the stack that a command works on, reads the stack file, and runs
// the program on it without the engine.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// Project is a folder with a Pulumi.yaml.
type Project struct {
	Dir, Name string
	// Backend is the URL of the state's backend, if Pulumi.yaml names one.
	Backend string
}

// ErrNoProject tells that no folder has a Pulumi.yaml.
var ErrNoProject = errors.New("there is no Pulumi.yaml in this folder or above it; run the command in the project")

// Find returns the project of the current folder.
func Find() (Project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Project{}, err
	}
	file, err := workspace.DetectProjectPathFrom(dir)
	if err != nil || file == "" {
		return Project{}, ErrNoProject
	}
	settings, err := workspace.LoadProject(file)
	if err != nil {
		return Project{}, err
	}
	project := Project{Dir: filepath.Dir(file), Name: settings.Name.String()}
	if settings.Backend != nil {
		project.Backend = settings.Backend.URL
	}
	return project, nil
}

// Stacks lists the stacks that have a file in the project.
func (p Project) Stacks() []string {
	files, _ := fs.Glob(os.DirFS(p.Dir), "Pulumi.*.yaml") // Glob fails only on a bad pattern.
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
	if file == "" {
		file = filepath.Join(project.Dir, "Pulumi."+stack.ShortName()+".yaml")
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
