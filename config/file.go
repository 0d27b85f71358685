package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// File is a stack file, read without its passphrase.
type File struct {
	// Values holds each key's value as Pulumi hands it to a program, except that secrets stay {"secure": ...}.
	Values map[string]string
	// HasSecrets tells whether any value is encrypted.
	HasSecrets bool
	// NeedsPassphrase tells that the file's secrets are encrypted with a passphrase.
	NeedsPassphrase bool
	// SecretsProvider names the service that encrypts the secrets. If it is empty and no passphrase is needed, the
	// backend chooses.
	SecretsProvider string
	// ImportsEnvironment tells whether more values come from Pulumi ESC, which only the engine can read.
	ImportsEnvironment bool

	// misplaced lists our sections that stand outside `config:`, where Pulumi ignores them.
	misplaced []string
	project   string
}

// ReadStackFile reads a stack file that lies in its project's folder. See [ReadStackFileOf].
func ReadStackFile(path string) (*File, error) { return ReadStackFileOf(filepath.Dir(path), path) }

// ReadStackFileOf reads a stack file with Pulumi's own parser, and adds the values that the Pulumi.yaml in dir gives
// to every stack.
func ReadStackFileOf(dir, path string) (*File, error) {
	data, err := ReadInput(path)
	if err != nil {
		return nil, err
	}
	project, err := workspace.LoadProject(filepath.Join(dir, "Pulumi.yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		project = &workspace.Project{Name: Namespace}
	} else if err != nil {
		return nil, err
	}
	stack, err := workspace.LoadProjectStackBytes(nil, project, data, path, encoding.YAML)
	if err != nil {
		return nil, fmt.Errorf("%s is not a stack file: %w", path, err)
	}
	misplaced, err := misplacedSections(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a stack file: %w", path, err)
	}
	file := &File{
		Values:             map[string]string{},
		HasSecrets:         stack.Config.HasSecureValue(),
		NeedsPassphrase:    stack.EncryptionSalt != "",
		SecretsProvider:    stack.SecretsProvider,
		ImportsEnvironment: stack.Environment != nil,
		misplaced:          misplaced,
		project:            project.Name.String(),
	}

	missing, err := addProjectValues(stack.Config, project)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, "Pulumi.yaml"), err)
	}
	// An environment may still give what the project requires.
	if len(missing) > 0 && !file.ImportsEnvironment {
		return nil, fmt.Errorf("%s is missing configuration that Pulumi.yaml requires; set %s",
			path, strings.Join(missing, ", "))
	}
	for key, value := range stack.Config {
		text, err := programText(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
		file.Values[key.String()] = text
	}
	return file, nil
}

// misplacedSections lists our sections that stand at the top of a stack file, beside `config:`.
func misplacedSections(data []byte) ([]string, error) {
	var top map[string]any
	if err := encoding.YAML.Unmarshal(data, &top); err != nil {
		return nil, err
	}
	var misplaced []string
	for key := range top {
		if strings.HasPrefix(key, Namespace+":") || slices.Contains(sectionKeys(), Namespace+":"+key) {
			misplaced = append(misplaced, key)
		}
	}
	return misplaced, nil
}

// addProjectValues gives the stack each value of the project that it does not set itself, as the engine does. It
// returns the keys that the project requires and nobody sets.
//
// Later releases of Pulumi's SDK have no function for this, and a program that imports Slipway may use one of them.
func addProjectValues(stack pulumiconfig.Map, project *workspace.Project) ([]string, error) {
	const keyIsPath = true
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(project.Config)) {
		fullName := name
		if !strings.Contains(name, ":") {
			fullName = project.Name.String() + ":" + name
		}
		key, err := pulumiconfig.ParseKey(fullName)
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

// programText returns a value in the form that a program gets: plain text as it is, and anything else as JSON.
func programText(value pulumiconfig.Value) (string, error) {
	if !value.Object() && !value.Secure() {
		return value.Value(pulumiconfig.NopDecrypter)
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// Stack decodes the file, applies the defaults and checks the result. Its secrets stay sealed.
func (f *File) Stack() (*Stack, error) { return build(f.project, f.sections(), f.misplaced) }

// Decode returns the settings as the file has them, the way a Go program would write them: no default is applied,
// and only what cannot be decoded is reported. Its secrets stay sealed.
func (f *File) Decode() (*Stack, error) {
	r := newReport("")
	stack := decodeStack(r, f.project, f.sections(), f.misplaced)
	if err := r.err(); err != nil {
		return nil, err
	}
	return stack, nil
}

func (f *File) sections() map[string]any {
	sections := map[string]any{}
	for key, text := range f.Values {
		sections[key] = parseSection(text)
	}
	return sections
}

// ReadInput reads a file that the user named, up to [MaxFileBytes].
func ReadInput(path string) ([]byte, error) {
	file, err := os.Open(ExpandHome(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MB for an input file", path)
	}
	return data, nil
}

// ExpandHome replaces a leading ~ with the user's home folder.
func ExpandHome(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, path[1:])
}
