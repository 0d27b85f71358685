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
func Inputs[T any](resource apitype.ResourceV3) (T, error) {
	return decode[T](resource, resource.Inputs)
}

// Outputs decodes a resource's outputs as [Inputs] decodes its inputs.
func Outputs[T any](resource apitype.ResourceV3) (T, error) {
	return decode[T](resource, resource.Outputs)
}

func decode[T any](resource apitype.ResourceV3, properties map[string]any) (T, error) {
	var value T
	if err := decodeInto(&value, properties); err != nil {
		return value, fmt.Errorf("reading %s from the state: %w", resource.URN, err)
	}
	return value, nil
}

func decodeInto[T any](target *T, properties map[string]any) error {
	plain, err := reveal(properties, false, func(string) {})
	if err != nil {
		return err
	}
	data, err := json.Marshal(plain)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, target)
}

// Secrets lists the secret texts among the resources' inputs. Each is also listed encoded to and decoded from
// base64, which is how Kubernetes keeps them.
func Secrets(resources []apitype.ResourceV3) []string {
	var found []string
	note := func(text string) {
		found = append(found, text, base64.StdEncoding.EncodeToString([]byte(text)))
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			found = append(found, string(decoded))
		}
	}
	for _, resource := range resources {
		for _, input := range resource.Inputs {
			// A secret that cannot be revealed cannot be shown either, so the error does not matter.
			_, _ = reveal(input, false, note)
		}
	}
	return found
}

// reveal copies decoded JSON without the wrapping of its secrets, and calls note with each text that was inside one.
func reveal(value any, insideSecret bool, note func(string)) (any, error) {
	switch value := value.(type) {
	case string:
		if insideSecret {
			note(value)
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			revealed, err := reveal(item, insideSecret, note)
			if err != nil {
				return nil, err
			}
			list[i] = revealed
		}
		return list, nil
	case map[string]any:
		if value[sig.Key] == sig.Secret {
			return revealSecret(value, note)
		}
		object := make(map[string]any, len(value))
		for key, item := range value {
			revealed, err := reveal(item, insideSecret, note)
			if err != nil {
				return nil, err
			}
			object[key] = revealed
		}
		return object, nil
	}
	return value, nil
}

// revealSecret unwraps one secret, whose content the state holds as JSON text.
func revealSecret(wrapper map[string]any, note func(string)) (any, error) {
	text, _ := wrapper["plaintext"].(string)
	var content any
	if err := json.Unmarshal([]byte(text), &content); err != nil {
		return nil, errors.New("a secret is not decrypted")
	}
	return reveal(content, true, note)
}
