// Package manifests reads Kubernetes objects from YAML and from kustomize folders.
package manifests

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway-platform/slipway/config"
)

// Parse reads YAML documents and skips the empty ones.
func Parse(data []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// Kustomize builds a folder, which may refer to files outside it, as it may under Flux.
func Kustomize(dir string) ([]*unstructured.Unstructured, error) {
	dir = config.ExpandHome(dir)
	if err := checkReplacements(filesys.MakeFsOnDisk(), dir); err != nil {
		return nil, err
	}
	files := &limitedFiles{FileSystem: filesys.MakeFsOnDisk(), onlyUTF8: true}
	built, err := build(files, dir)
	if files.err != nil {
		return nil, files.err
	}
	if err != nil {
		return nil, err
	}
	data, err := built.AsYaml()
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// building lets one build run at a time, as kustomize keeps its schema in a global variable.
var building sync.Mutex

// build runs kustomize, and turns its panics into errors.
func build(files filesys.FileSystem, dir string) (built resmap.ResMap, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if recover() != nil {
			err = errors.New("it crashed, as it does on some malformed objects; check the latest edit")
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	return krusty.MakeKustomizer(options).Run(files, dir)
}
