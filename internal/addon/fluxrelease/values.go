package fluxrelease

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// valuesReference is an entry of spec.valuesFrom.
type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Optional   bool   `json:"optional"`
}

// Limits on valuesFrom. Each entry is merged into a copy of all before it.
const (
	maxValuesFrom      = 100
	maxValuesFromBytes = 2 << 20
)

// setValues merges valuesFrom in order, then the inline values.
func (f *folder) setValues(release *Release, hr *helmRelease) error {
	if count := len(hr.Spec.ValuesFrom); count > maxValuesFrom {
		return hr.errorf("spec.valuesFrom has %d entries, past the limit of %d; merge some", count, maxValuesFrom)
	}
	release.Values = map[string]any{}
	var errs []error
	for i, ref := range hr.Spec.ValuesFrom {
		err := f.addValues(release, hr, fmt.Sprintf("spec.valuesFrom[%d]", i), ref)
		errs = append(errs, err)
		if f.valuesBytes > maxValuesFromBytes {
			return errors.Join(errs...)
		}
	}
	release.Values = chart.Merge(release.Values, hr.Spec.Values)
	return errors.Join(errs...)
}

// addValues applies one entry of valuesFrom. field names that entry in messages.
func (f *folder) addValues(release *Release, hr *helmRelease, field string, ref valuesReference) error {
	if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return hr.errorf("%s.kind %q is not supported; use ConfigMap or Secret", field, ref.Kind)
	}
	target := reference{Kind: ref.Kind, Name: ref.Name}
	source, err := f.find(target, hr.object)
	if err != nil {
		return err
	}
	missing := func(what string) error {
		if !ref.Optional {
			return hr.errorf("%s: %s; add it, or move its values to spec.values", field, what)
		}
		f.warn(hr.messagef("%s: %s; it is optional, so the first install goes without it", field, what))
		return nil
	}
	if source == nil {
		return missing(f.notFound(target, hr.object))
	}
	entries, err := f.entries(source)
	if err != nil {
		return err
	}
	key := cmp.Or(ref.ValuesKey, "values.yaml")
	text, ok := entries[key]
	if !ok {
		return missing(fmt.Sprintf("%s %q in %s has no key %q", ref.Kind, ref.Name, source.file, key))
	}
	f.valuesBytes += len(text)
	if f.valuesBytes > maxValuesFromBytes {
		return hr.errorf("%s takes the values past the limit of %d MB; remove some", field, maxValuesFromBytes>>20)
	}
	if manifests.Encrypted([]byte(text)) {
		return source.errSOPS()
	}
	if ref.TargetPath != "" {
		if err := setTarget(release.Values, hr.Spec.Values, ref, text); err != nil {
			return hr.errorf("%s.targetPath %.250q, from key %q of %s %q: %v",
				field, ref.TargetPath, key, ref.Kind, ref.Name, err)
		}
		return nil
	}
	if err := config.CheckYAMLLimits([]byte(text)); err != nil {
		return source.errorf("key %q %v", key, err)
	}
	tree, err := parseTree(text)
	if err != nil {
		return source.errorf("key %q is not a YAML map%s; correct it, or set %s.targetPath for a single value",
			key, manifests.NearLine(err, 0), field)
	}
	if ref.Kind == "Secret" {
		markSecret(tree)
	}
	release.Values = chart.Merge(release.Values, tree)
	return nil
}

// parseTree reads a YAML map, and keeps whole numbers apart from fractions as Kubernetes does.
func parseTree(text string) (map[string]any, error) {
	body, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	err = utiljson.Unmarshal(body, &tree)
	return tree, err
}

// entries returns the text of a ConfigMap or Secret by key.
func (f *folder) entries(source *object) (map[string]string, error) {
	if source.Kind == "ConfigMap" {
		var configMap struct {
			Data map[string]string `json:"data"`
		}
		err := f.use(source, &configMap)
		return configMap.Data, err
	}
	var secret struct {
		Data       map[string][]byte `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	err := f.use(source, &secret)
	entries := map[string]string{}
	for key, data := range secret.Data {
		entries[key] = string(data)
	}
	maps.Copy(entries, secret.StringData)
	return entries, err
}

// markSecret turns the strings in a value into secrets. It changes maps and lists in place.
func markSecret(value any) any {
	return mapStrings(value, func(text string) any { return config.Secret(text) })
}

// mapStrings replaces each string in a value, at any depth. It changes maps and lists in place.
func mapStrings(value any, replace func(string) any) any {
	switch node := value.(type) {
	case string:
		return replace(node)
	case map[string]any:
		for key, child := range node {
			node[key] = mapStrings(child, replace)
		}
	case []any:
		for i, child := range node {
			node[i] = mapStrings(child, replace)
		}
	}
	return value
}
