package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"go.yaml.in/yaml/v3"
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
	// typed holds each key's value as it was typed.
	typed map[string]*yaml.Node
}

// ReadStackFile reads a stack file that lies in its project's folder. See [ReadStackFileOf].
func ReadStackFile(path string) (*File, error) { return ReadStackFileOf(filepath.Dir(path), path) }

// ReadStackFileOf reads a stack file with Pulumi's own parser, and adds the values that the project file in dir gives
// to every stack.
func ReadStackFileOf(dir, path string) (*File, error) {
	project, err := readProjectFile(dir)
	if err != nil {
		return nil, err
	}
	return readStackFile(project, path)
}

func readStackFile(project projectFile, path string) (*File, error) {
	data, top, err := readPulumiFile(path)
	if err != nil {
		return nil, err
	}
	stack, err := loadStack(project.Project, path, data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a stack file: %s", path, explainLoading(err))
	}
	if name := keySetTwice(top, project.Name.String()); name != "" {
		return nil, misreadError{fmt.Errorf("%s sets both %s and %s, and Pulumi would pick either; merge the two",
			path, show(name), show(fullKey(name, project.Name.String())))}
	}
	typed := project.typedValues()
	maps.Copy(typed, typedConfig(top, project.Name.String()))
	file := &File{
		Values:             map[string]string{},
		HasSecrets:         stack.Config.HasSecureValue(),
		NeedsPassphrase:    stack.EncryptionSalt != "",
		SecretsProvider:    stack.SecretsProvider,
		ImportsEnvironment: stack.Environment != nil,
		misplaced:          misplacedSections(top),
		typed:              typed,
		project:            project.Name.String(),
	}

	missing, err := addProjectValues(stack.Config, project.Project)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", project.path, err)
	}
	// An environment may still give what the project requires.
	if len(missing) > 0 && !file.ImportsEnvironment {
		return nil, fmt.Errorf("%s is missing configuration that %s requires; set %s",
			path, filepath.Base(project.path), strings.Join(missing, ", "))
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

// readPulumiFile returns the text of a stack or project file as Pulumi parses it, and its top node.
func readPulumiFile(path string) ([]byte, *yaml.Node, error) {
	data, err := ReadInput(path)
	if err != nil {
		return nil, nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	top, err := parsePulumiFile(path, data)
	return data, top, err
}

// marshalerOf goes by the extension, as Pulumi does.
func marshalerOf(path string) encoding.Marshaler {
	if filepath.Ext(path) == encoding.JSONExt {
		return encoding.JSON
	}
	return encoding.YAML
}

// loadStack runs Pulumi's parser, which panics on some values.
func loadStack(project *workspace.Project, path string, data []byte) (stack *workspace.ProjectStack, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its parser crashed, as it does on some malformed values; check the latest edit")
		}
	}()
	return workspace.LoadProjectStackBytes(nil, project, data, path, marshalerOf(path))
}

// quotedValue matches where the YAML parser repeats a value, which may be secret.
var quotedValue = regexp.MustCompile("(?s) `.*`")

// explainLoading rewords an error of Pulumi's parser.
func explainLoading(failure error) string {
	message := failure.Error()
	switch {
	case strings.Contains(message, "invalid map key"):
		return "a map or a list stands as a key, as in {{ name }}; if it is text, quote it"
	case strings.Contains(message, "unsupported value"):
		return "a value is .inf or .nan, which Pulumi cannot pass on; quote it"
	}
	return Redact(quotedValue.ReplaceAllString(message, ""))
}

// typedConfig returns the YAML of each entry under `config:`, by its full key.
func typedConfig(top *yaml.Node, project string) map[string]*yaml.Node {
	typed := map[string]*yaml.Node{}
	for key, entry := range entriesOf(entriesOf(top)["config"].value) {
		typed[fullKey(key, project)] = entry.value
	}
	return typed
}

// keySetTwice returns a key that stands under `config:` both with and without the project's prefix, or "".
func keySetTwice(top *yaml.Node, project string) string {
	entries := entriesOf(entriesOf(top)["config"].value)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		full := fullKey(key, project)
		if _, found := entries[full]; found && full != key {
			return key
		}
	}
	return ""
}

// misplacedSections lists our sections that stand at the top of a stack file, beside `config:`.
func misplacedSections(top *yaml.Node) []string {
	ours := sectionKeys()
	var misplaced []string
	for key := range entriesOf(top) {
		if strings.HasPrefix(key, Namespace+":") || slices.Contains(ours, Namespace+":"+key) {
			misplaced = append(misplaced, key)
		}
	}
	return misplaced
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

// CheckValues reports only what is wrong with each value by itself, which no other value could mend. It is for a file
// that holds a part of the configuration, as one that imports an environment does.
func (f *File) CheckValues() error {
	r := newReport("")
	r.valuesOnly = true
	complete(r, decodeStack(r, f.project, f.sections(), f.misplaced))
	return r.err()
}

// Warnings returns what a program cannot see in its configuration: a spelling that Pulumi changes, and a secret in
// plain text under a key that is not Slipway's, such as upcloud:token. [Load] logs them.
func (f *File) Warnings() []string {
	r := newReport("")
	sections := f.sections()
	decodeStack(r, f.project, sections, nil)
	for key, tree := range sections {
		if !strings.HasPrefix(key, Namespace+":") {
			findPlainSecrets(r.at(key), tree)
		}
	}
	return r.sortedWarnings()
}

func (f *File) sections() map[string]any {
	sections := map[string]any{}
	for key := range f.Values {
		sections[key] = f.section(key)
	}
	return sections
}

func (f *File) section(key string) any {
	tree := parseSection(f.Values[key])
	// A section that is given as text was parsed here, so Pulumi has respelt nothing in it.
	if node := f.typed[key]; node != nil && node.Kind == yaml.MappingNode {
		return markRespelt(tree, node)
	}
	return tree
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
		return nil, misreadError{fmt.Errorf("%s is larger than the limit of 1 MB for an input file", path)}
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
