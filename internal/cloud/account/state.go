package account

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Decode reads the inputs or the outputs of a resource in a decrypted state into a struct, secrets included.
func Decode[T any](properties map[string]any) (T, error) {
	var value T
	data, err := json.Marshal(plan.Replace(properties, unwrapSecret))
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value)
	return value, err
}

// unwrapSecret returns the value of a secret, which the state holds as JSON text. It leaves a secret that is still
// encrypted as it is, so that decoding it fails.
func unwrapSecret(value any) (any, bool) {
	wrapper, _ := value.(map[string]any)
	if wrapper[sig.Key] != sig.Secret {
		return nil, false
	}
	plaintext, _ := wrapper["plaintext"].(string)
	var secret any
	if err := json.Unmarshal([]byte(plaintext), &secret); err != nil {
		return nil, false
	}
	return plan.Replace(secret, unwrapSecret), true
}
