package compare

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/run/keys"
	"github.com/slipway-platform/slipway/internal/run/project"
)

// subject is the stack as it is to be.
type subject struct {
	Stack   *project.Stack
	Config  *project.Config
	Program pulumi.RunFunc
	// KnownEffect is the update itself, where only the stack file can differ from the base. It saves two runs.
	KnownEffect *change.Set
}

// keysSince judges the edits that lead from older values, as a config.File has them, to the subject's.
//
// To learn what the edits alone do, it runs the subject's own program and files with the old slipway: keys and with the
// new ones. Whatever else an update changes then stands out.
func (s subject) keysSince(oldValues map[string]string) change.Keys {
	judged := change.Keys{Edits: otherEdits(oldValues, s.Config.File.Values)}
	if s.Config.File.ImportsEnvironment {
		judged.Doubt = "The stack imports an environment, whose values are not compared."
	}

	values := withSettingsOf(oldValues, s.Config.File.Values)
	if maps.Equal(values, s.Config.File.Values) {
		return judged
	}
	before, err := s.Stack.Check(&config.File{Values: values})
	if err != nil || before.Settings == nil || s.Config.Settings == nil {
		const reason = "The keys cannot be compared: one side has none, or the earlier ones fail this release's checks."
		judged.Edits = append(judged.Edits, edit.Edit{Key: config.Namespace, Verdict: edit.NotJudged, Unknown: reason})
		return judged
	}
	edits := keys.Judge(s.Stack.Project.Name, s.Stack.ShortName(), before.Settings, s.Config.Settings)
	judged.Edits = slices.Concat(edits, judged.Edits)

	if s.KnownEffect != nil && maps.Equal(values, oldValues) {
		judged.Effect = s.KnownEffect
		return judged
	}
	judged.Effect, err = s.effectSince(before)
	if err != nil {
		judged.Doubt = "It is not known which changes come from the edited keys, " +
			"as the program cannot be planned with both the earlier keys and the new ones."
	}
	return judged
}

func (s subject) effectSince(before *project.Config) (*change.Set, error) {
	base, err := change.Base(s.Program, before.Offline)
	if err != nil {
		return nil, err
	}
	return change.Compare(base, s.Program, s.Config.Offline)
}

func isSetting(key string) bool { return strings.HasPrefix(key, config.Namespace+":") }

// withSettingsOf returns the slipway: keys of one config, with all other keys of another.
func withSettingsOf(settings, others map[string]string) map[string]string {
	values := map[string]string{}
	for key, value := range settings {
		if isSetting(key) {
			values[key] = value
		}
	}
	for key, value := range others {
		if !isSetting(key) {
			values[key] = value
		}
	}
	return values
}

// otherEdits lists the edits of the project's own keys and of plugins' keys. It shows no values, since nothing says
// which of them are credentials.
func otherEdits(before, after map[string]string) []edit.Edit {
	all := maps.Clone(after)
	maps.Copy(all, before)
	var edits []edit.Edit
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !isSetting(key) && !reflect.DeepEqual(parseValue(before[key]), parseValue(after[key])) {
			edits = append(edits, edit.Edit{Key: key, Verdict: edit.NotJudged, Unknown: "This key is not Slipway's."})
		}
	}
	return edits
}

// parseValue decodes a config value, which is JSON or else plain text.
func parseValue(text string) any {
	if !json.Valid([]byte(text)) {
		return text
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree) // The text is valid.
	return tree
}
