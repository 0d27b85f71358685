package project

import (
	"encoding/json"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// sealSecrets replaces each {"secure": ciphertext} in a config value by a text that [config.Secret.Sealed]
// recognises. A program thus finds a string where the engine would give it one, and components know not to check
// that string's form.
func sealSecrets(value string) (sealed string, isSecret bool) {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return value, false
	}
	tree, isSecret = sealTree(tree)
	if !isSecret {
		return value, false
	}
	// Pulumi hands a program a string as it is, and anything else as JSON.
	if text, isText := tree.(string); isText {
		return text, true
	}
	data, _ := json.Marshal(tree) // What was decoded from JSON can be encoded.
	return string(data), true
}

// sealTree seals the secrets in decoded JSON, in place where it can.
func sealTree(tree any) (sealed any, hasSecret bool) {
	switch node := tree.(type) {
	case map[string]any:
		if ciphertext, isText := node["secure"].(string); isText && len(node) == 1 {
			return string(config.Deferred) + ciphertext, true
		}
		for key, child := range node {
			sealedChild, found := sealTree(child)
			node[key] = sealedChild
			hasSecret = hasSecret || found
		}
	case []any:
		for i, child := range node {
			sealedChild, found := sealTree(child)
			node[i] = sealedChild
			hasSecret = hasSecret || found
		}
	}
	return tree, hasSecret
}
