package manifests

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// Manifest is one object of a folder.
type Manifest struct {
	// File defines it. For a generated object, that is the kustomization.
	File string
	JSON []byte
}

// ReadFolder builds a folder as Flux does: by its kustomization or, without one, from the YAML files in it and
// below it. Unlike Flux, it fetches nothing.
func ReadFolder(dir string) ([]Manifest, error) {
	dir = filepath.Clean(config.ExpandHome(dir))
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q does not exist; name a folder, relative to the project", dir)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%q is a file; name the folder that holds it", dir)
	}
	files := &checkedFiles{
		FileSystem: filesys.MakeFsOnDisk(),
		texts:      map[string][]byte{},
		bases:      map[string]folderSize{},
	}
	if err := files.addRoot(dir); err != nil {
		return nil, err
	}
	if err := checkReplacements(files, dir); err != nil {
		return nil, err
	}
	built, err := build(files, dir)
	if err != nil {
		return nil, fmt.Errorf("kustomize cannot build %s: %w", dir, err)
	}
	if built.Size() == 0 {
		return nil, errEmpty(dir)
	}
	if built.Size() > MaxObjects {
		return nil, errTooMany(dir)
	}
	return withOrigins(dir, built)
}

func errEmpty(dir string) error {
	return fmt.Errorf("%q holds no manifests; put .yaml files in it, or name another folder", dir)
}

// addRoot checks the folder, and gives it a kustomization that notes where each object comes from.
func (c *checkedFiles) addRoot(dir string) error {
	path, found := kustomizationIn(dir)
	root := &types.Kustomization{}
	var err error
	if found {
		root, err = readKustomization(path)
	} else {
		root.Resources, err = scan(dir)
	}
	if err != nil {
		return err
	}
	if _, err := c.checkReferences(path, root); err != nil {
		return err
	}
	root.BuildMetadata = append(root.BuildMetadata, types.OriginAnnotations)
	text, err := yaml.Marshal(root)
	c.texts[resolve(path)] = text
	return err
}

// scan lists the YAML files under a folder. A folder with a kustomization stands for all that is in it.
func scan(dir string) ([]string, error) {
	var found []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if !entry.IsDir() {
			if !hidden && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
				found = append(found, "./"+name)
			}
			return nil
		}
		if hidden {
			return fs.SkipDir
		}
		if _, ok := kustomizationIn(filepath.Join(dir, name)); ok {
			found = append(found, "./"+name)
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && len(found) == 0 {
		return nil, errEmpty(dir)
	}
	return found, err
}

// kustomizationIn returns the path of a folder's kustomization, or the one that it would have.
func kustomizationIn(dir string) (path string, found bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path = filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, true
		}
	}
	return filepath.Join(dir, konfig.DefaultKustomizationFileName()), false
}

func withOrigins(dir string, built resmap.ResMap) ([]Manifest, error) {
	var all []Manifest
	for _, object := range built.Resources() {
		manifest := Manifest{File: dir}
		origin, err := object.GetOrigin()
		if err != nil {
			return nil, err
		}
		if origin != nil {
			// An object from a file has only Path, and a generated one only ConfiguredIn.
			manifest.File = filepath.Join(dir, origin.Path, origin.ConfiguredIn)
		}
		if err := object.SetOrigin(nil); err != nil {
			return nil, err
		}
		manifest.JSON, err = object.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %s %q has a key twice, or one that is not text; correct it",
				manifest.File, object.GetKind(), object.GetName())
		}
		all = append(all, manifest)
	}
	return all, nil
}
