package manifests

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// checkReplacements refuses a folder whose replacements copy their own results again and again. It runs before the
// build, which nothing can stop. What it cannot read is left for kustomize to report.
func checkReplacements(files filesys.FileSystem, dir string) error {
	walk := replacementWalk{files: &limitedFiles{FileSystem: files}, open: map[string]bool{}}
	if _, err := walk.folder(dir, nil); err != nil {
		return err
	}
	return walk.files.err
}

// replacementWalk follows a folder's replacements in the order in which kustomize applies them.
type replacementWalk struct {
	files *limitedFiles
	// open holds the kustomizations that are being read, so that a cycle ends.
	open map[string]bool
}

// enter reads a folder's kustomization. The caller deletes it from open when it is done.
func (w *replacementWalk) enter(dir string) (path string, kustomization types.Kustomization, ok bool) {
	path, _ = kustomizationIn(dir)
	if !w.files.IsDir(dir) || w.open[resolve(path)] {
		return path, kustomization, false
	}
	text, err := w.files.ReadFile(path)
	if err != nil || kustomization.Unmarshal(text) != nil {
		return path, kustomization, false
	}
	kustomization.FixKustomization()
	w.open[resolve(path)] = true
	return path, kustomization, true
}

// folder adds the writes of a kustomization to those that its objects have had.
func (w *replacementWalk) folder(dir string, earlier writes) (writes, error) {
	path, kustomization, ok := w.enter(dir)
	if !ok {
		return earlier, nil
	}
	defer delete(w.open, resolve(path))
	for _, entry := range kustomization.Resources {
		// A base sees only its own objects, while a component sees all.
		inBase, err := w.folder(locate(path, entry), nil)
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, inBase...)
	}
	var err error
	for _, entry := range kustomization.Components {
		if earlier, err = w.folder(locate(path, entry), earlier); err != nil {
			return nil, err
		}
	}
	plugins := slices.Concat(kustomization.Transformers, kustomization.Validators)
	for _, field := range slices.Concat(kustomization.Replacements, w.inPlugins(path, plugins)) {
		for _, replacement := range w.load(path, field) {
			if earlier, err = earlier.add(replacement); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return earlier, nil
}

// inPlugins returns the replacements of transformers. Each entry is a folder, a file or the YAML itself.
func (w *replacementWalk) inPlugins(from string, entries []string) []types.ReplacementField {
	var all []types.ReplacementField
	for _, entry := range entries {
		if path, kustomization, ok := w.enter(locate(from, entry)); ok {
			all = append(all, w.inPlugins(path, kustomization.Resources)...)
			delete(w.open, resolve(path))
			continue
		}
		text, err := w.files.ReadFile(locate(from, entry))
		if err != nil {
			text = []byte(entry)
		}
		documents, _ := Documents(entry, text) // Kustomize reports what is not YAML.
		for _, document := range documents {
			var transformer struct {
				Replacements []types.ReplacementField `json:"replacements"`
			}
			if yaml.Unmarshal(document, &transformer) == nil {
				all = append(all, transformer.Replacements...)
			}
		}
	}
	return all
}

// load returns the replacement that an entry holds, or those in the file that it names.
func (w *replacementWalk) load(from string, field types.ReplacementField) []types.Replacement {
	if field.Path == "" {
		return []types.Replacement{field.Replacement}
	}
	text, err := w.files.ReadFile(locate(from, field.Path))
	if err != nil {
		return nil
	}
	var list []types.Replacement
	if yaml.Unmarshal(text, &list) == nil {
		return list
	}
	var one types.Replacement
	if yaml.Unmarshal(text, &one) == nil {
		return []types.Replacement{one}
	}
	return nil
}
