package fluxrelease

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// folder holds the objects of the user's file and its siblings, and what resolving them has turned up.
type folder struct {
	// path is the user's file.
	path    string
	objects []*object
	// unread says why siblings could not be read.
	unread []string
	// unset holds the variables that the objects in use lack.
	unset    map[string]bool
	warnings []string
	// valuesBytes adds up the text that valuesFrom has merged.
	valuesBytes int
}

// reference points from one object to another.
type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// load works in Flux's order: kustomize first, then variables.
func load(path string, variables map[string]string) (*folder, error) {
	path = filepath.Clean(config.ExpandHome(path))
	objects, err := readObjects(path)
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, objects: objects, unset: map[string]bool{}}
	if err := f.readSiblings(); err != nil {
		return nil, err
	}
	if err := f.kustomize(); err != nil {
		return nil, err
	}
	size := 0
	for _, object := range f.objects {
		object.substitute(variables)
		size += len(object.body)
		if size > manifests.MaxFolderBytes {
			return nil, manifests.ErrTooLarge(object.file)
		}
	}
	return f, nil
}

// readSiblings adds the objects of the other YAML files in the folder. One that cannot be read is only noted, since
// the release may not need it.
func (f *folder) readSiblings() error {
	siblings := f.siblings()
	if err := manifests.CheckSizes(siblings); err != nil {
		return err
	}
	for _, path := range siblings {
		objects, err := readObjects(path)
		if err != nil {
			f.unread = append(f.unread, err.Error())
			if isKustomization(path) {
				f.warn(err.Error() + " (its namespace and generators are ignored)")
			}
		}
		f.objects = append(f.objects, objects...)
	}
	return nil
}

// siblings lists the other YAML files in the folder.
func (f *folder) siblings() []string {
	dir := filepath.Dir(f.path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.unread = append(f.unread, err.Error())
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isYAML := filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml"
		if path == f.path || !isYAML {
			continue
		}
		// Opening a named pipe would block.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue
		}
		paths = append(paths, path)
	}
	return paths
}

// find returns nil if no file holds the object. A missing namespace matches any, as a parent may set it.
func (f *folder) find(ref reference, from *object) (*object, error) {
	namespace := cmp.Or(ref.Namespace, from.Metadata.Namespace)
	var found *object
	for _, candidate := range f.objects {
		if candidate.Kind != ref.Kind || candidate.Metadata.Name != ref.Name {
			continue
		}
		if namespace != "" && candidate.Metadata.Namespace != "" && candidate.Metadata.Namespace != namespace {
			continue
		}
		if found != nil {
			return nil, from.errorf("%s %q is defined in both %s and %s; keep one",
				ref.Kind, ref.Name, found.file, candidate.file)
		}
		found = candidate
	}
	return found, nil
}

// use decodes an object that the release depends on.
func (f *folder) use(needed *object, into any) error {
	if manifests.Encrypted(needed.body) {
		return needed.errSOPS()
	}
	f.noteUnset(needed)
	if needed.err != nil {
		return needed.err
	}
	return needed.decode(into)
}

// notFound describes a failed [folder.find].
func (f *folder) notFound(ref reference, from *object) string {
	text := fmt.Sprintf("%s %q", ref.Kind, ref.Name)
	if namespace := cmp.Or(ref.Namespace, from.Metadata.Namespace); namespace != "" {
		text += fmt.Sprintf(" in namespace %q", namespace)
	}
	return text + " is not in this file or one beside it" + f.unreadNote()
}

func (f *folder) unreadNote() string {
	if len(f.unread) == 0 {
		return ""
	}
	return " (not searched: " + strings.Join(f.unread, "; ") + ")"
}

func (f *folder) warn(text string) { f.warnings = append(f.warnings, text) }
