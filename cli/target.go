package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// target is the stack that a command works on.
type target struct {
	stack, configFile string
	// locate sets the project's folder, its name, and the backend that it may name.
	dir, project, backend string
}

func (t *target) addStackFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&t.stack, "stack", "s", "", "the stack, whose file is Pulumi.<stack>.yaml")
	_ = cmd.RegisterFlagCompletionFunc("stack", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		_ = t.locate() // it finds the folder before it misses the stack
		return t.knownStacks(), cobra.ShellCompDirectiveNoFileComp
	})
}

// addFileFlags is for commands that need no state.
func (t *target) addFileFlags(cmd *cobra.Command) {
	t.addStackFlag(cmd)
	cmd.Flags().StringVar(&t.configFile, "config-file", "", "a stack file, in place of the stack's own")
}

// shortName is the stack's name without its organisation and project.
func (t *target) shortName() string { return path.Base(t.stack) }

// planned is the stack as an offline run takes it.
func (t *target) planned(file *config.File) plan.Stack {
	return plan.Stack{Project: t.project, Name: t.shortName(), Values: file.Values, Tables: cloud.Tables()}
}

// locate enters the project's folder, where Pulumi too resolves relative paths, and settles the stack and its file.
func (t *target) locate() (err error) {
	if t.configFile != "" {
		if t.configFile, err = filepath.Abs(t.configFile); err != nil {
			return err
		}
	}
	if t.dir, err = os.Getwd(); err != nil {
		return err
	}
	t.project = config.Namespace
	if file, err := workspace.DetectProjectPathFrom(t.dir); err == nil && file != "" {
		project, err := workspace.LoadProject(file)
		if err != nil {
			return err
		}
		t.dir, t.project = filepath.Dir(file), project.Name.String()
		if project.Backend != nil {
			t.backend = project.Backend.URL
		}
	} else if t.configFile == "" {
		return errors.New("there is no Pulumi.yaml in this folder or above it; run the command in the project")
	}
	switch {
	case t.stack == "" && t.configFile == "":
		return fmt.Errorf("name a stack with --stack; this project has: %s", strings.Join(t.knownStacks(), ", "))
	case t.configFile == "":
		t.configFile = filepath.Join(t.dir, "Pulumi."+t.shortName()+".yaml")
	case t.stack == "":
		t.stack = stackOf(t.configFile)
	}
	return os.Chdir(t.dir)
}

// stackOf takes the stack's name from Pulumi.<name>.yaml. Any other file is planned as the stack "plan".
func stackOf(file string) string {
	if name, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "Pulumi."); ok && name != "" {
		return name
	}
	return "plan"
}

func (t *target) knownStacks() []string {
	files, _ := fs.Glob(os.DirFS(t.dir), "Pulumi.*.yaml")
	for i, file := range files {
		files[i] = stackOf(file)
	}
	return files
}

func (t *target) read() (*config.File, error) {
	if err := t.locate(); err != nil {
		return nil, err
	}
	file, err := config.ReadStackFileOf(t.dir, t.configFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; create it, or use one of this project's stacks: %s", t.configFile, strings.Join(t.knownStacks(), ", "))
	}
	return file, err
}
