package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/run/project"
)

// Backend is an open stack, as package engine has it. Both configs have their secrets decrypted.
type Backend interface {
	DeployedConfig(ctx context.Context) (auto.ConfigMap, error)
	Config(ctx context.Context) (map[string]string, error)
}

// SinceDeployment judges the keys that were edited since the last update that succeeded. A failed update since then
// may have applied other values. What undoes those is not among the edits' effects, and so counts as not judged.
func SinceDeployment(ctx context.Context, backend Backend, stack *project.Stack, program pulumi.RunFunc) change.Keys {
	file, err := stack.ReadFile()
	if err != nil {
		return unknownKeys(err)
	}
	if file.ImportsEnvironment {
		return unknownKeys(errors.New("the stack imports an environment"))
	}
	checked, err := stack.Check(file)
	if err != nil {
		return unknownKeys(err)
	}
	deployed, err := deployedValues(ctx, backend, file)
	if err != nil {
		return unknownKeys(err)
	}
	return subject{Stack: stack, Config: checked, Program: program}.keysSince(deployed)
}

func unknownKeys(cause error) change.Keys {
	return change.Keys{Doubt: fmt.Sprintf("It is not known which keys were edited since the deployment: %v.", cause)}
}

// undecryptable is what the history has for a value that was encrypted with another key.
const undecryptable = "ERROR_UNABLE_TO_DECRYPT"

// deployedValues returns the deployed config in the form of a stack file's values, so no secret leaves this function.
// One that is unchanged gets its ciphertext from the file.
func deployedValues(ctx context.Context, backend Backend, file *config.File) (map[string]string, error) {
	deployed, err := backend.DeployedConfig(ctx)
	if err != nil {
		return nil, err
	}
	var decrypted map[string]string
	if file.HasSecrets {
		decrypted, err = backend.Config(ctx)
		if err != nil {
			return nil, err
		}
	}
	values := map[string]string{}
	for key, value := range deployed {
		if !value.Secret {
			values[key] = value.Value
			continue
		}
		if value.Value == undecryptable {
			return nil, errors.New("the deployed secrets were encrypted with another key")
		}
		current := currentValue{stored: parseValue(file.Values[key]), decrypted: parseValue(decrypted[key])}
		sealed := reseal(parseValue(value.Value), current, typeOfKey(key))
		data, err := json.Marshal(sealed)
		if err != nil {
			return nil, err
		}
		values[key] = string(data)
	}
	return values, nil
}

// currentValue is what the stack file has at one place: as it is stored, and with its secrets decrypted.
type currentValue struct{ stored, decrypted any }

func (c currentValue) at(key string) currentValue {
	stored, _ := c.stored.(map[string]any)
	decrypted, _ := c.decrypted.(map[string]any)
	return currentValue{stored: stored[key], decrypted: decrypted[key]}
}

func (c currentValue) index(i int) currentValue {
	item := func(tree any) any {
		if list, _ := tree.([]any); i < len(list) {
			return list[i]
		}
		return nil
	}
	return currentValue{stored: item(c.stored), decrypted: item(c.decrypted)}
}

// reseal takes the secrets out of a deployed value. The history does not say which parts were encrypted, so each text
// counts as a secret where the setting's type allows one. A nil type stands for a value of any form.
func reseal(deployed any, current currentValue, setting reflect.Type) any {
	if reflect.DeepEqual(deployed, current.decrypted) || reflect.DeepEqual(deployed, current.stored) {
		return current.stored
	}
	switch node := deployed.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = reseal(child, current.at(key), typeUnder(setting, key))
		}
	case []any:
		for i, child := range node {
			node[i] = reseal(child, current.index(i), itemType(setting))
		}
	case string:
		if setting == nil || setting == reflect.TypeFor[config.Secret]() {
			return map[string]string{"secure": "as deployed"}
		}
	}
	return deployed
}

// typeOfKey returns nil for a key that is not Slipway's.
func typeOfKey(key string) reflect.Type {
	section, isOurs := strings.CutPrefix(key, config.Namespace+":")
	if !isOurs {
		return nil
	}
	return typeUnder(reflect.TypeFor[config.Stack](), section)
}

// typeUnder returns the type of a key in a section or a map. A lone entry may stand for a list of one.
func typeUnder(section reflect.Type, key string) reflect.Type {
	section = itemType(section)
	if section == nil || section == reflect.TypeFor[config.Values]() {
		return nil
	}
	if section.Kind() == reflect.Map {
		return section.Elem()
	}
	if section.Kind() != reflect.Struct {
		return nil
	}
	for field := range section.Fields() {
		if field.Tag.Get("json") == key {
			return field.Type
		}
	}
	return nil
}

// itemType looks through pointers and lists.
func itemType(setting reflect.Type) reflect.Type {
	for setting != nil && (setting.Kind() == reflect.Pointer || setting.Kind() == reflect.Slice) {
		setting = setting.Elem()
	}
	return setting
}
