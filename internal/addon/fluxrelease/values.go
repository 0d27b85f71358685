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

type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Optional   bool   `json:"optional"`
}

// setValues merges valuesFrom in order, then the inline values.
func (f *folder) setValues(r *Release, hr *helmRelease) error {
	r.Values = map[string]any{}
	var errs []error
	for i, ref := range hr.Spec.ValuesFrom {
		errs = append(errs, f.addValues(r, hr, fmt.Sprintf("spec.valuesFrom[%d]", i), ref))
	}
	r.Values = chart.Merge(r.Values, hr.Spec.Values)
	return errors.Join(errs...)
}

func (f *folder) addValues(r *Release, hr *helmRelease, field string, ref valuesReference) error {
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
		f.warn(hr.at("%s: %s; it is optional, so the first install goes without it", field, what))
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
	if manifests.Encrypted([]byte(text)) {
		return source.errSOPS()
	}
	if ref.TargetPath != "" {
		if err := setTarget(r.Values, hr.Spec.Values, ref, text); err != nil {
			return hr.errorf("%s.targetPath %q, from key %q of %s %q: %v", field, ref.TargetPath, key, ref.Kind, ref.Name, err)
		}
		return nil
	}
	var tree map[string]any
	body, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(body, &tree)
	}
	if err != nil {
		return source.errorf("key %q is not a YAML map%s; correct it, or set %s.targetPath for a single value", key, manifests.NearLine(err, 0), field)
	}
	if ref.Kind == "Secret" {
		markSecret(tree)
	}
	r.Values = chart.Merge(r.Values, tree)
	return nil
}

// entries returns the text of a ConfigMap or Secret by key.
func (f *folder) entries(o *object) (map[string]string, error) {
	if o.Kind == "ConfigMap" {
		var configMap struct {
			Data map[string]string `json:"data"`
		}
		err := f.use(o, &configMap)
		return configMap.Data, err
	}
	var secret struct {
		Data       map[string][]byte `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	err := f.use(o, &secret)
	entries := map[string]string{}
	for key, data := range secret.Data {
		entries[key] = string(data)
	}
	maps.Copy(entries, secret.StringData)
	return entries, err
}

// markSecret turns strings into secrets. It changes maps and lists in place.
func markSecret(value any) any {
	switch v := value.(type) {
	case string:
		return config.Secret(v)
	case map[string]any:
		for key := range v {
			v[key] = markSecret(v[key])
		}
	case []any:
		for i := range v {
			v[i] = markSecret(v[i])
		}
	}
	return value
}
