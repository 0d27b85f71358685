package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// ReadFile reads the stack file without checking its values.
func (s *Stack) ReadFile() (*config.File, error) {
	file, err := config.ReadStackFileOf(s.Project.Dir, s.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.explainMissingFile()
	}
	return file, err
}

func (s *Stack) explainMissingFile() error {
	stem := strings.TrimSuffix(s.File, filepath.Ext(s.File))
	inProjectDir := filepath.Join(s.Project.Dir, filepath.Base(stem))
	for _, extension := range encoding.Exts {
		for _, other := range []string{stem + extension, inProjectDir + extension} {
			if _, err := os.Stat(other); err == nil && s.File == s.Project.stackFile(s.ShortName()) {
				return fmt.Errorf("%s does not exist, and Pulumi does not read %s in its place; rename that file",
					s.File, other)
			}
		}
	}
	stacks := s.Project.Stacks()
	if len(stacks) == 0 {
		return fmt.Errorf("%s does not exist; create it", s.File)
	}
	return fmt.Errorf("%s does not exist; create it, or use one of this project's stacks: %s",
		s.File, strings.Join(stacks, ", "))
}

// Config is a stack file that has passed its checks, and was read without its passphrase.
type Config struct {
	File *config.File
	// Settings is nil if the file has no slipway: keys. The program then has its settings from elsewhere.
	Settings *config.Stack
	// Offline is what the program gets when it runs without the engine. Each secret is sealed.
	Offline plan.Stack

	// ownSecrets are the keys of the project's own that hold a secret.
	ownSecrets []string
}

// Check checks a file's slipway: keys, if it has any, as the config of this stack.
func (s *Stack) Check(file *config.File) (*Config, error) {
	if file.ImportsEnvironment {
		if err := file.CheckValues(); err != nil {
			return nil, err
		}
		file = withSecretsOfEnvironment(file)
	}
	checked := &Config{
		File: file,
		Offline: plan.Stack{
			Project: s.Project.Name,
			Name:    s.ShortName(),
			Values:  map[string]string{},
			Tables:  cloud.Tables(),
		},
	}
	hasSlipwayKeys := false
	for key, value := range file.Values {
		namespace, _, _ := strings.Cut(key, ":")
		if namespace == config.Namespace {
			// config.Load seals the secrets in these keys by itself.
			hasSlipwayKeys = true
			checked.Offline.Values[key] = value
			continue
		}
		sealed, isSecret := sealSecrets(value)
		checked.Offline.Values[key] = sealed
		if isSecret && namespace == s.Project.Name {
			checked.ownSecrets = append(checked.ownSecrets, key)
		}
	}
	slices.Sort(checked.ownSecrets)

	if hasSlipwayKeys {
		settings, err := file.Stack()
		if err != nil {
			return nil, blameEnvironment(file, err)
		}
		checked.Settings = settings
	}
	return checked, nil
}

// Plan runs the program under mocks, which finds the problems that only a component can find.
func (c *Config) Plan(program pulumi.RunFunc) (*plan.Plan, error) {
	planned, err := plan.Run(program, c.Offline)
	if err != nil {
		return nil, c.explain(err)
	}
	// Under mocks, the program does not read the file.
	planned.Warnings = append(planned.Warnings, c.File.Warnings()...)
	return planned, nil
}

// explain adds what the stack file knows about why the program failed under mocks.
func (c *Config) explain(failure error) error {
	problems, isInSettings := errors.AsType[config.Problems](failure)
	aboutProvider := func(problem config.Problem) bool { return problem.Path == "cluster.provider" }
	if c.Settings == nil && slices.ContainsFunc(problems, aboutProvider) {
		// The program wants slipway: keys and found none. The file's own check also names those that are misspelt or
		// badly indented, which the program cannot see.
		if _, err := c.File.Stack(); err != nil {
			return blameEnvironment(c.File, err)
		}
	}
	if isInSettings || errors.Is(failure, plan.ErrNeedsEngine) || !plan.MayNeedEngine(failure) {
		return failure
	}
	if c.File.ImportsEnvironment {
		return fmt.Errorf("%w (the imported environment): %w", plan.ErrNeedsEngine, failure)
	}
	if len(c.ownSecrets) == 0 {
		return failure
	}
	// The program may have failed only because it looked into a secret, so this must not stop `up`.
	return fmt.Errorf("%w (%s): %w", plan.ErrNeedsEngine, strings.Join(c.ownSecrets, ", "), failure)
}
