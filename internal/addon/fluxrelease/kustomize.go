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

// kustomization holds the fields of a kustomization.yaml that this package applies.
type kustomization struct {
	Namespace          string      `json:"namespace"`
	Resources          []string    `json:"resources"`
	ConfigMapGenerator []generator `json:"configMapGenerator"`
	SecretGenerator    []generator `json:"secretGenerator"`
	GeneratorOptions   metadata    `json:"generatorOptions"`
}

// generator describes a ConfigMap or a Secret that kustomize makes.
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
	"components",
	"namePrefix",
	"nameSuffix",
	"patches",
	"patchesJson6902",
	"patchesStrategicMerge",
	"replacements",
	"transformers",
}

func isKustomization(path string) bool {
	name := filepath.Base(path)
	return name == "kustomization.yaml" || name == "kustomization.yml"
}

// findKustomization returns kustomize's own file, or nil. Flux has a kind of the same name in another API group.
func (f *folder) findKustomization() *object {
	for _, candidate := range f.objects {
		ofKustomize := candidate.APIVersion == "" || strings.HasPrefix(candidate.APIVersion, "kustomize.config.k8s.io/")
		if ofKustomize && isKustomization(candidate.file) {
			return candidate
		}
	}
	return nil
}

// kustomize applies the generators and the namespace of the folder's kustomization.yaml.
func (f *folder) kustomize() error {
	source := f.findKustomization()
	if source == nil {
		return nil
	}
	var spec kustomization
	if err := source.decode(&spec); err != nil {
		return err
	}
	var fields map[string]any
	if err := source.decode(&fields); err != nil {
		return err
	}
	for _, field := range unapplied {
		if fields[field] != nil {
			f.warn(fmt.Sprintf("%s: %s is not applied; if it changes the Cilium release, make that change in %s",
				source.file, field, f.path))
		}
	}
	if err := manifests.CheckSizes(spec.generatorFiles(filepath.Dir(source.file))); err != nil {
		return err
	}
	isListed := map[string]bool{}
	for _, name := range spec.Resources {
		isListed[filepath.Clean(name)] = true
	}
	for _, object := range f.objects {
		// Kustomize overrides the namespace that a listed file states.
		if spec.Namespace != "" && (isListed[filepath.Base(object.file)] || object.Metadata.Namespace == "") {
			object.setNamespace(spec.Namespace)
		}
	}
	for _, generator := range spec.ConfigMapGenerator {
		f.objects = append(f.objects, spec.generate("ConfigMap", generator, source.file))
	}
	for _, generator := range spec.SecretGenerator {
		f.objects = append(f.objects, spec.generate("Secret", generator, source.file))
	}
	return nil
}

// generatorFiles lists the path of each file that a generator reads.
func (k *kustomization) generatorFiles(dir string) []string {
	var paths []string
	for _, generator := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
		for _, entry := range generator.Files {
			_, path := keyAndPath(entry)
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}

// keyAndPath reads an entry of a generator's files, which is key=path or a path alone.
func keyAndPath(entry string) (key, path string) {
	if key, path, hasKey := strings.Cut(entry, "="); hasKey {
		return key, path
	}
	return filepath.Base(entry), entry
}

// setNamespace also changes the body, since the namespace may hold a variable.
func (o *object) setNamespace(namespace string) {
	if o.err != nil {
		return
	}
	var fields map[string]any
	o.err = o.decode(&fields)
	if o.err != nil {
		return
	}
	o.Metadata.Namespace = namespace
	fields["metadata"] = o.Metadata
	o.body, o.err = json.Marshal(fields)
}

// generate keeps the plain name, since kustomize adds its hash to the object and to the references alike.
func (k *kustomization) generate(kind string, generator generator, file string) *object {
	meta := metadata{
		Name:        generator.Name,
		Namespace:   cmp.Or(k.Namespace, generator.Namespace),
		Labels:      map[string]any{},
		Annotations: map[string]any{},
	}
	for _, options := range []metadata{k.GeneratorOptions, generator.Options} {
		maps.Copy(meta.Labels, options.Labels)
		maps.Copy(meta.Annotations, options.Annotations)
	}
	generated := &object{Kind: kind, Metadata: meta, file: file}
	entries, err := generator.entries(filepath.Dir(file))
	if err != nil {
		generated.err = generated.errorf("%v", err)
		return generated
	}
	data := map[string]any{}
	for key, text := range entries {
		data[key] = text
		if kind == "Secret" {
			// Bytes are written as base64, so variables in them stay as they are, as they do under Flux.
			data[key] = []byte(text)
		}
	}
	generated.body, generated.err = json.Marshal(map[string]any{"kind": kind, "metadata": meta, "data": data})
	return generated
}

// entries returns the generator's literals and the content of its files, by key.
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
		key, path := keyAndPath(entry)
		text, err := manifests.ReadText(filepath.Join(dir, path))
		if err != nil {
			return nil, fmt.Errorf("files[%d]: %w; correct the entry or the file", i, err)
		}
		entries[key] = string(text)
	}
	return entries, nil
}
