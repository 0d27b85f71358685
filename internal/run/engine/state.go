package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// Resources lists what the state holds, with secrets decrypted.
func (s *Stack) Resources(ctx context.Context) ([]apitype.ResourceV3, error) {
	state, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	return state.Resources, nil
}

// ResourcesIn lists what an export of the state holds.
func ResourcesIn(export apitype.UntypedDeployment) ([]apitype.ResourceV3, error) {
	var state apitype.DeploymentV3
	if err := json.Unmarshal(export.Deployment, &state); err != nil {
		return nil, err
	}
	return state.Resources, nil
}

// Config returns the stack's config by full key, with secrets decrypted.
func (s *Stack) Config(ctx context.Context) (map[string]string, error) {
	all, err := s.GetAllConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %s", Cause(err))
	}
	values := map[string]string{}
	for key, entry := range all {
		values[key] = entry.Value
	}
	return values, nil
}

// Output returns one output of the stack, even a secret one. A string is returned as it is, and all else as JSON.
func (s *Stack) Output(ctx context.Context, name string) (string, error) {
	outputs, err := s.Outputs(ctx)
	if err != nil {
		return "", Failed("reading the outputs", err)
	}
	if len(outputs) == 0 {
		return "", fmt.Errorf("stack %q has no outputs yet; run `up` first", s.Name())
	}
	output, found := outputs[name]
	if !found {
		names := slices.Sorted(maps.Keys(outputs))
		return "", fmt.Errorf("there is no output %q; use one of: %s", name, strings.Join(names, ", "))
	}
	if text, isText := output.Value.(string); isText {
		return text, nil
	}
	data, err := json.Marshal(output.Value)
	return string(data), err
}
