package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

// Unfinished is the text for a resource's InitErrors that makes the next `up` update it, and tells nothing else.
const Unfinished = "An earlier run did not finish this resource."

// mayQuoteSecret tells whether the errors that the state keeps of a resource may hold one of its secrets. Pulumi does
// not encrypt them, and the API server quotes a value that it rejects in whichever form the chart gave it.
func mayQuoteSecret(resource apitype.ResourceV3) bool {
	if len(resource.InitErrors) == 0 || slices.Equal(resource.InitErrors, []string{Unfinished}) {
		return false
	}
	values, _ := json.Marshal(oldAndNewInputs(resource)) // What was decoded from JSON can be encoded.
	return strings.HasPrefix(string(resource.Type), "kubernetes:") && bytes.Contains(values, []byte(sig.Secret))
}

// oldAndNewInputs gives both as resources. After a failed update the state has the inputs from before it, and only the
// outputs repeat those that failed.
func oldAndNewInputs(resource apitype.ResourceV3) []apitype.ResourceV3 {
	attempted := maps.Clone(resource.Outputs)
	// The Kubernetes plugin makes this copy a secret whatever it holds.
	delete(attempted, "__inputs")
	return []apitype.ResourceV3{{Inputs: resource.Inputs}, {Inputs: attempted}}
}

// Redact takes the errors that may quote a secret out of the state and, in a folder, out of its copies too.
func (s *Stack) Redact(ctx context.Context, state *State) error {
	if !slices.ContainsFunc(state.Resources, mayQuoteSecret) {
		return nil
	}
	for i, resource := range state.Resources {
		if !mayQuoteSecret(resource) {
			continue
		}
		if s.files == nil && quotesSecret(resource) {
			s.options.Say("warning: the error of " + resource.URN.Name() + " quoted a secret, which the backend's " +
				"history keeps unencrypted. Change that secret.")
		}
		state.Resources[i].InitErrors = []string{Unfinished}
	}
	if err := s.Save(ctx, state); err != nil {
		return err
	}
	if s.files == nil {
		return nil
	}
	var failures []error
	for _, path := range s.files.copies() {
		failures = append(failures, redactFile(path))
	}
	// A kill leaves the file that was being written.
	for _, path := range s.files.besideState(".tmp") {
		failures = append(failures, os.RemoveAll(path))
	}
	return errors.Join(failures...)
}

// redactAfterFailure follows a run that failed or was interrupted.
func (s *Stack) redactAfterFailure(ctx context.Context) {
	if !s.MayHold("initErrors") {
		return
	}
	ctx = context.WithoutCancel(ctx)
	state, err := s.State(ctx)
	if err != nil {
		// The run has failed for the same reason, and has said so.
		return
	}
	if err := s.Redact(ctx, state); err != nil {
		s.options.Say("warning: the state keeps an error unencrypted that may quote a secret: " + err.Error())
	}
}

func quotesSecret(resource apitype.ResourceV3) bool {
	// A shorter text would be found by chance.
	const shortest = 6
	recorded := strings.Join(resource.InitErrors, "\n")
	return slices.ContainsFunc(Secrets(oldAndNewInputs(resource)), func(secret string) bool {
		return len(secret) >= shortest && strings.Contains(recorded, secret)
	})
}

// redactFile edits a copy of the state in place, and keeps its time, by which the newest copy is found.
func redactFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	redacted := redactCheckpoint(data)
	if bytes.Equal(redacted, data) {
		return nil
	}
	if err := os.WriteFile(path, redacted, info.Mode()); err != nil {
		return err
	}
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}

// redactCheckpoint replaces the errors as they are spelt in the file, and so leaves every other byte as it is.
func redactCheckpoint(data []byte) []byte {
	if !bytes.Contains(data, []byte(`"initErrors"`)) {
		return data
	}
	resources, err := parseCheckpoint(data)
	if err != nil {
		return data
	}
	var spelt struct {
		Checkpoint struct {
			Latest struct {
				Resources []struct{ InitErrors json.RawMessage }
			}
		}
	}
	if err := json.Unmarshal(data, &spelt); err != nil {
		return data
	}
	for i, resource := range resources {
		if mayQuoteSecret(resource) {
			recorded := spelt.Checkpoint.Latest.Resources[i].InitErrors
			data = bytes.ReplaceAll(data, recorded, []byte(`["`+Unfinished+`"]`))
		}
	}
	return data
}
