package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// digested returns the placeholder of a secret with a digest, so that two runs can be compared without keeping it.
func digested(secret any) string {
	data, _ := json.Marshal(secret) // A plain JSON value always encodes.
	return fmt.Sprintf("%s%x", Secret, sha256.Sum256(data))
}

// Mask copies an input of [RunDeployed] without the digests of its secrets.
func Mask(value any) any {
	return Replace(value, func(value any) (any, bool) {
		text, _ := value.(string)
		return Secret, strings.HasPrefix(text, Secret)
	})
}

// Replace copies a JSON value. Each part for which swap returns true is replaced by the value that swap returns.
func Replace(value any, swap func(any) (any, bool)) any {
	if swapped, ok := swap(value); ok {
		return swapped
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = Replace(item, swap)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = Replace(item, swap)
		}
		return object
	}
	return value
}
