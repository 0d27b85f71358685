package manifests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway-platform/slipway/config"
)

// checkedFiles is the disk as kustomize gets to see it. Manifests and kustomizations are checked first, because
// kustomize fetches what is remote, and its errors are long and may quote a Secret.
type checkedFiles struct {
	filesys.FileSystem
	// texts holds the files that were checked, by their resolved paths.
	texts map[string][]byte
	// bases holds the size of each kustomization that was checked, with all that it lists.
	bases map[string]folderSize
}

// ReadFile returns a checked file as it was checked. Others, such as a generator's, stay as they are.
func (c *checkedFiles) ReadFile(path string) ([]byte, error) {
	if text, checked := c.texts[resolve(path)]; checked {
		return text, nil
	}
	return config.ReadInput(path)
}

// resolve returns the one absolute path of a file, with the links in its folder resolved. The file need not exist.
func resolve(path string) string {
	dir, _, err := filesys.MakeFsOnDisk().CleanedAbs(filepath.Dir(path))
	if err != nil {
		return path
	}
	return dir.Join(filepath.Base(path))
}

func readKustomization(path string) (*types.Kustomization, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	if _, err := Documents(path, text); err != nil {
		return nil, err
	}
	kustomization := &types.Kustomization{}
	if err := kustomization.Unmarshal(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	kustomization.FixKustomization()
	kustomization.Resources = slices.DeleteFunc(kustomization.Resources, func(entry string) bool { return entry == "" })
	return kustomization, nil
}

// remote matches what kustomize would download or clone.
var remote = regexp.MustCompile(`(?i)^(git::)?([a-z]+://|[a-z][a-z0-9-]*@|github\.com[/:])`)

// checkReferences checks what the kustomization at path refers to, and returns the size of it all.
func (c *checkedFiles) checkReferences(path string, kustomization *types.Kustomization) (folderSize, error) {
	generated := len(kustomization.ConfigMapGenerator) + len(kustomization.SecretGenerator)
	var size folderSize
	if err := size.add(path, folderSize{objects: generated, files: 1}); err != nil {
		return size, err
	}
	for _, entry := range references(kustomization) {
		if remote.MatchString(entry) {
			// The entry may hold a password.
			shown := config.Redact(entry[strings.LastIndex(entry, "@")+1:])
			return size, fmt.Errorf("%s: %q is remote, so it could change with no edit here; copy it into the project",
				path, shown)
		}
		if err := size.addFile(locate(path, entry)); err != nil {
			return size, err
		}
	}
	if err := checkPatches(path, kustomization); err != nil {
		return size, err
	}
	for _, entry := range slices.Concat(kustomization.Resources, kustomization.Components) {
		listed, err := c.checkEntry(path, entry)
		if err != nil {
			return size, err
		}
		if err := size.add(locate(path, entry), listed); err != nil {
			return size, err
		}
	}
	return size, nil
}

// checkPatches applies the limits on YAML to each patch, which is the path of a file or the YAML itself.
func checkPatches(path string, kustomization *types.Kustomization) error {
	patches := slices.Concat(kustomization.Generators, kustomization.Transformers)
	//nolint:staticcheck // Users still write the deprecated field.
	for _, patch := range slices.Concat(kustomization.Patches, kustomization.PatchesJson6902) {
		patches = append(patches, cmp.Or(patch.Path, patch.Patch))
	}
	for _, patch := range kustomization.PatchesStrategicMerge { //nolint:staticcheck // Users still write it.
		patches = append(patches, string(patch))
	}
	for _, patch := range patches {
		text, err := config.ReadInput(locate(path, patch))
		if err != nil {
			text = []byte(patch)
		}
		if err := config.CheckYAMLLimits(text); err != nil {
			return fmt.Errorf("%s: a patch %w", path, err)
		}
	}
	return nil
}

// references lists the entries of a kustomization that kustomize may load.
func references(kustomization *types.Kustomization) []string {
	all := slices.Concat(
		kustomization.Resources,
		kustomization.Components,
		kustomization.Crds,
		kustomization.Configurations,
		kustomization.Generators,
		kustomization.Transformers,
		kustomization.Validators,
	)
	all = append(all, kustomization.OpenAPI["path"])
	//nolint:staticcheck // Users still write the deprecated field.
	for _, patch := range slices.Concat(kustomization.Patches, kustomization.PatchesJson6902) {
		all = append(all, patch.Path)
	}
	for _, patch := range kustomization.PatchesStrategicMerge { //nolint:staticcheck // Users still write it.
		all = append(all, string(patch))
	}
	for _, replacement := range kustomization.Replacements {
		all = append(all, replacement.Path)
	}
	var sources []types.KvPairSources
	for _, generator := range kustomization.ConfigMapGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, generator := range kustomization.SecretGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, source := range sources {
		all = append(all, source.EnvSources...)
		for _, file := range source.FileSources {
			_, afterKey, _ := strings.Cut(file, "=")
			all = append(all, file, afterKey)
		}
	}
	return all
}

// locate returns the path of a file or folder that the kustomization at from lists.
func locate(from, entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	// If the folder is a link, .. means the parent of its target.
	path := filepath.Join(filepath.Dir(resolve(from)), entry)
	// Errors show the path as the user wrote it, where that leads to the same file.
	if shown := filepath.Join(filepath.Dir(from), entry); resolve(shown) == resolve(path) {
		return shown
	}
	return path
}

// checkEntry checks a file or folder that the kustomization at from lists.
func (c *checkedFiles) checkEntry(from, entry string) (folderSize, error) {
	path := locate(from, entry)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return folderSize{}, fmt.Errorf("%s lists %q, which cannot be read: %w", from, entry, err)
	case info.IsDir():
		return c.checkBase(path)
	case !info.Mode().IsRegular():
		return folderSize{}, fmt.Errorf("%s is not a regular file; remove it", path)
	}
	objects, err := c.checkManifests(path)
	return folderSize{objects: objects}, err
}

func (c *checkedFiles) checkBase(dir string) (folderSize, error) {
	path, found := kustomizationIn(dir)
	if !found {
		return folderSize{}, fmt.Errorf("%s has no kustomization.yaml; add one, or list its files instead", dir)
	}
	resolved := resolve(path)
	if _, checked := c.texts[resolved]; checked {
		return c.bases[resolved], nil
	}
	kustomization, err := readKustomization(path)
	if err != nil {
		return folderSize{}, err
	}
	c.texts[resolved], err = json.Marshal(kustomization)
	if err != nil {
		return folderSize{}, err
	}
	size, err := c.checkReferences(path, kustomization)
	c.bases[resolved] = size
	return size, err
}

// checkManifests returns the number of objects in a file.
func (c *checkedFiles) checkManifests(path string) (objects int, err error) {
	text, err := ReadText(path)
	if err != nil {
		return 0, err
	}
	documents, err := Documents(path, text)
	if err != nil {
		return 0, err
	}
	for i, document := range documents {
		if string(document) == "null" {
			continue
		}
		count, isObject := countObjects(document)
		if !isObject {
			return 0, fmt.Errorf("%s: document %d is not a Kubernetes object; give it apiVersion, kind and metadata.name "+
				`(quote a name such as "no" or "1"), or move it out of the folder`, path, i+1)
		}
		objects += count
	}
	c.texts[resolve(path)] = text
	return objects, nil
}

// countObjects returns 1 for an object, and the number of items for a list.
func countObjects(document []byte) (count int, isObject bool) {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	if json.Unmarshal(document, &head) != nil || head.APIVersion == "" || head.Kind == "" {
		return 0, false
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if strings.HasSuffix(head.Kind, "List") && json.Unmarshal(document, &list) == nil {
		return len(list.Items), true
	}
	return 1, head.Metadata.Name != ""
}
