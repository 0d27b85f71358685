package project

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"

	"github.com/slipway-platform/slipway/config"
)

// ErrNeedsEnvironment marks problems that the values of a Pulumi ESC environment may mend.
var ErrNeedsEnvironment = errors.New(
	"the stack file is not complete without its environment, which only `preview` and `up` can read")

func blameEnvironment(file *config.File, failure error) error {
	if !file.ImportsEnvironment {
		return failure
	}
	return fmt.Errorf("%w. Without it: %w", ErrNeedsEnvironment, failure)
}

// withSecretsOfEnvironment assumes that the environment gives each secret that the file lacks. A run without the
// engine reads no secret, so it then goes as it would with the real ones.
func withSecretsOfEnvironment(file *config.File) *config.File {
	problems := problemsOf(file)
	for _, problem := range problems[:min(len(problems), maxAssumedSecrets)] {
		filled, err := withSecretAt(file, problem.Path)
		isSame := func(other config.Problem) bool { return other.Path == problem.Path }
		if err == nil && !slices.ContainsFunc(problemsOf(filled), isSame) {
			file = filled
		}
	}
	return file
}

// maxAssumedSecrets bounds how often the file is checked again.
const maxAssumedSecrets = 20

func problemsOf(file *config.File) config.Problems {
	_, err := file.Stack()
	problems, _ := errors.AsType[config.Problems](err)
	return problems
}

// standInCiphertext starts as Pulumi's own does, so that it is not taken for a placeholder.
const standInCiphertext = "v1:environment"

// withSecretAt returns a copy of the file with a sealed secret at a path that the file does not set.
func withSecretAt(file *config.File, path string) (*config.File, error) {
	const keyIsPath = true
	values := pulumiconfig.Map{}
	for _, name := range slices.Sorted(maps.Keys(file.Values)) {
		if key, err := pulumiconfig.ParseKey(name); err == nil && key.Namespace() == config.Namespace {
			values[key] = pulumiconfig.NewSecureObjectValue(file.Values[name])
		}
	}
	key, err := pulumiconfig.ParseKey(config.Namespace + ":" + path)
	if err != nil {
		return nil, err
	}
	if _, isSet, err := values.Get(key, keyIsPath); isSet || err != nil {
		return nil, fmt.Errorf("%s is set by the file", path)
	}
	if err := values.Set(key, pulumiconfig.NewSecureValue(standInCiphertext), keyIsPath); err != nil {
		return nil, err
	}
	filled := *file
	filled.Values = maps.Clone(file.Values)
	for key, value := range values {
		filled.Values[key.String()], err = value.Value(pulumiconfig.NopDecrypter)
		if err != nil {
			return nil, err
		}
	}
	return &filled, nil
}
