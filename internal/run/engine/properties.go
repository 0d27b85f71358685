package engine

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

// Inputs decodes the inputs of one of [Stack.Resources] into a struct, with secrets at any depth revealed.
func Inputs[T any](r apitype.ResourceV3) (T, error) { return decode[T](r, r.Inputs) }

// Outputs is Inputs for the outputs.
func Outputs[T any](r apitype.ResourceV3) (T, error) { return decode[T](r, r.Outputs) }

func decode[T any](r apitype.ResourceV3, properties map[string]any) (value T, err error) {
	var data []byte
	plain, err := reveal(properties, false, func(string) {})
	if err == nil {
		data, err = json.Marshal(plain)
	}
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		err = fmt.Errorf("reading %s from the state: %w", r.URN, err)
	}
	return value, err
}

// Secrets lists the secret texts among the resources' inputs, also as they read into and out of base64, which is
// how Kubernetes keeps them.
func Secrets(resources []apitype.ResourceV3) []string {
	var found []string
	note := func(text string) {
		found = append(found, text, base64.StdEncoding.EncodeToString([]byte(text)))
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			found = append(found, string(decoded))
		}
	}
	for _, r := range resources {
		for _, input := range r.Inputs {
			_, _ = reveal(input, false, note) // what cannot be revealed cannot be shown either
		}
	}
	return found
}

// reveal copies a value without the wrapping of its secrets, and notes each text that was inside one.
func reveal(value any, secret bool, note func(string)) (_ any, err error) {
	switch v := value.(type) {
	case string:
		if secret {
			note(v)
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = reveal(item, secret, note); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		if v[sig.Key] == sig.Secret {
			var inner any
			if text, _ := v["plaintext"].(string); json.Unmarshal([]byte(text), &inner) != nil {
				return nil, errors.New("a secret is not decrypted")
			}
			return reveal(inner, true, note)
		}
		object := make(map[string]any, len(v))
		for key, item := range v {
			if object[key], err = reveal(item, secret, note); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}
