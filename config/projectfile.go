package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"go.yaml.in/yaml/v3"
)

// projectFile is a Pulumi.yaml, or its twin with another extension.
type projectFile struct {
	*workspace.Project
	path string
	top  *yaml.Node
}

// readProjectFile reads the project file in dir. Without one, the project is named after Slipway and sets nothing.
func readProjectFile(dir string) (projectFile, error) {
	for _, extension := range encoding.Exts {
		path := filepath.Join(dir, workspace.ProjectFile+extension)
		data, top, err := readPulumiFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return projectFile{}, err
		}
		project, err := workspace.LoadProjectBytes(data, path, marshalerOf(path))
		return projectFile{Project: project, path: path, top: top}, err
	}
	path := filepath.Join(dir, "Pulumi.yaml")
	return projectFile{Project: &workspace.Project{Name: Namespace}, path: path}, nil
}

// stackFile returns where Pulumi looks for the file of a stack.
func (p projectFile) stackFile(stack string) string {
	name := workspace.ProjectFile + "." + stack + filepath.Ext(p.path)
	return filepath.Join(filepath.Dir(p.path), p.StackConfigDir, name)
}

// typedValues returns the YAML of each value that the project gives to its stacks, by its full key.
func (p projectFile) typedValues() map[string]*yaml.Node {
	values := typedConfig(p.top, p.Name.String())
	for key, declaration := range values {
		fields := entriesOf(declaration)
		if given, found := fields["default"]; found {
			values[key] = given.value
		} else if given, found := fields["value"]; found {
			values[key] = given.value
		}
	}
	return values
}

// addProjectValues gives the stack each value of the project that it does not set itself, as the engine does. It
// returns the keys that the project requires and nobody sets.
//
// Later releases of Pulumi's SDK have no function for this, and a program that imports Slipway may use one of them.
func addProjectValues(stack pulumiconfig.Map, project *workspace.Project) ([]string, error) {
	const keyIsPath = true
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(project.Config)) {
		key, err := pulumiconfig.ParseKey(fullKey(name, project.Name.String()))
		if err != nil {
			return nil, err
		}
		_, isSet, err := stack.Get(key, keyIsPath)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if isSet {
			continue
		}
		given := project.Config[name].Default
		if given == nil {
			given = project.Config[name].Value
		}
		if given == nil {
			if key.Namespace() == project.Name.String() {
				missing = append(missing, name)
			}
			continue
		}
		value, err := configValue(given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := stack.Set(key, value, keyIsPath); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return missing, nil
}

// configValue converts a value from Pulumi.yaml.
func configValue(given any) (pulumiconfig.Value, error) {
	switch given.(type) {
	case string, int, bool:
		return pulumiconfig.NewValue(fmt.Sprint(given)), nil
	}
	// YAML allows map keys that JSON does not.
	simple, err := workspace.SimplifyMarshalledValue(given)
	if err != nil {
		return pulumiconfig.Value{}, err
	}
	text, err := json.Marshal(simple)
	return pulumiconfig.NewObjectValue(string(text)), err
}

// fullKey gives a key without a prefix that of the project.
func fullKey(key, project string) string {
	if strings.Contains(key, ":") {
		return key
	}
	return project + ":" + key
}
