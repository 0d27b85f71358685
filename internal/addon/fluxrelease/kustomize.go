package fluxrelease

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

type kustomization struct {
	Namespace          string      `json:"namespace"`
	Resources          []string    `json:"resources"`
	ConfigMapGenerator []generator `json:"configMapGenerator"`
	SecretGenerator    []generator `json:"secretGenerator"`
	GeneratorOptions   metadata    `json:"generatorOptions"`
}

type generator struct {
	Name      string   `json:"name"`
	Namespace string   `json:"namespace"`
	Files     []string `json:"files"`
	Literals  []string `json:"literals"`
	Envs      []string `json:"envs"`
	Options   metadata `json:"options"`
}

// unapplied lists the kustomize fields that can change a release but need kustomize itself.
var unapplied = []string{
	"components", "namePrefix", "nameSuffix", "patches", "patchesJson6902", "patchesStrategicMerge", "replacements", "transformers",
}

func isKustomization(path string) bool {
	name := filepath.Base(path)
	return name == "kustomization.yaml" || name == "kustomization.yml"
}

// kustomize applies the generators and the namespace of the folder's kustomization.yaml.
func (f *folder) kustomize() error {
	i := slices.IndexFunc(f.objects, func(o *object) bool {
		return isKustomization(o.file) && (o.APIVersion == "" || strings.HasPrefix(o.APIVersion, "kustomize.config.k8s.io/"))
	})
	if i < 0 {
		return nil
	}
	source := f.objects[i]
	var k kustomization
	var fields map[string]any
	if err := cmp.Or(source.decode(&k), source.decode(&fields)); err != nil {
		return err
	}
	for _, field := range unapplied {
		if fields[field] != nil {
			f.warn(fmt.Sprintf("%s: %s is not applied; if it changes the Cilium release, make that change in %s", source.file, field, f.path))
		}
	}
	for _, o := range f.objects {
		listed := slices.ContainsFunc(k.Resources, func(name string) bool { return filepath.Clean(name) == filepath.Base(o.file) })
		// Kustomize overrides the namespace that a listed file states.
		if k.Namespace != "" && (listed || o.Metadata.Namespace == "") {
			o.setNamespace(k.Namespace)
		}
	}
	for _, g := range k.ConfigMapGenerator {
		f.objects = append(f.objects, k.generate("ConfigMap", g, source.file))
	}
	for _, g := range k.SecretGenerator {
		f.objects = append(f.objects, k.generate("Secret", g, source.file))
	}
	return nil
}

// setNamespace also changes the body, since the namespace may hold a variable.
func (o *object) setNamespace(namespace string) {
	var fields map[string]any
	if o.err = cmp.Or(o.err, o.decode(&fields)); o.err != nil {
		return
	}
	o.Metadata.Namespace = namespace
	fields["metadata"] = o.Metadata
	o.body, o.err = json.Marshal(fields)
}

// generate keeps the plain name: kustomize adds its hash to the object and to the references alike.
func (k *kustomization) generate(kind string, g generator, file string) *object {
	meta := metadata{Name: g.Name, Namespace: cmp.Or(k.Namespace, g.Namespace), Labels: map[string]any{}, Annotations: map[string]any{}}
	for _, options := range []metadata{k.GeneratorOptions, g.Options} {
		maps.Copy(meta.Labels, options.Labels)
		maps.Copy(meta.Annotations, options.Annotations)
	}
	o := &object{Kind: kind, Metadata: meta, file: file}
	entries, err := g.entries(filepath.Dir(file))
	if err != nil {
		o.err = o.errorf("%v", err)
		return o
	}
	data := map[string]any{}
	for key, text := range entries {
		data[key] = text
		if kind == "Secret" {
			data[key] = []byte(text) // As base64, which Flux's substitution does not see into.
		}
	}
	o.body, o.err = json.Marshal(map[string]any{"kind": kind, "metadata": meta, "data": data})
	return o
}

func (g generator) entries(dir string) (map[string]string, error) {
	if len(g.Envs) > 0 {
		return nil, fmt.Errorf("envs (%s) is not supported; use files or literals", strings.Join(g.Envs, ", "))
	}
	entries := map[string]string{}
	for i, literal := range g.Literals {
		key, text, ok := strings.Cut(literal, "=")
		if !ok {
			return nil, fmt.Errorf("literals[%d] has no =; write it as key=value", i)
		}
		if quoted(text) {
			text = text[1 : len(text)-1]
		}
		entries[key] = text
	}
	for i, entry := range g.Files {
		key, path, ok := strings.Cut(entry, "=")
		if !ok {
			key, path = filepath.Base(entry), entry
		}
		text, err := manifests.ReadText(filepath.Join(dir, path))
		if err != nil {
			return nil, fmt.Errorf("files[%d]: %w; correct the entry or the file", i, err)
		}
		entries[key] = string(text)
	}
	return entries, nil
}
