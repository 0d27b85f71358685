package lifecycle

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"
)

var keepAll = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, SkipNulls: true}

func unmarshal(s *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(s, keepAll)
}

// unmarshalRevealed is unmarshal with each secret replaced by its value.
func unmarshalRevealed(s *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(s, plugin.MarshalOptions{KeepUnknowns: true, SkipNulls: true})
}

// changedKeys names the properties that differ. An unknown value differs from every known one.
func changedKeys(
	olds, news *structpb.Struct, read func(*structpb.Struct) (resource.PropertyMap, error),
) ([]string, error) {
	before, err := read(olds)
	if err != nil {
		return nil, err
	}
	after, err := read(news)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, key := range before.Diff(after).ChangedKeys() {
		keys = append(keys, string(key))
	}
	return keys, nil
}

func marshal(m resource.PropertyMap) (*structpb.Struct, error) {
	return plugin.MarshalProperties(m, keepAll)
}

// decode reads properties into a struct, with secrets revealed and unknown values left out.
func decode[T any](s *structpb.Struct) (T, error) {
	var value T
	plain, err := plugin.UnmarshalProperties(s, plugin.MarshalOptions{SkipNulls: true})
	if err != nil {
		return value, err
	}
	data, err := json.Marshal(plain.Mappable())
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value)
	return value, err
}

func encode[T any](value T) (resource.PropertyMap, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain map[string]any
	err = json.Unmarshal(data, &plain)
	return resource.NewPropertyMapFromMap(plain), err
}
