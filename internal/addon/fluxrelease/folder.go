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
	path     string
	objects  []*object
	unread   []string        // why siblings could not be read
	unset    map[string]bool // variables that the objects in use lack
	warnings []string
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
	f.readSiblings()
	if err := f.kustomize(); err != nil {
		return nil, err
	}
	for _, o := range f.objects {
		o.substitute(variables)
	}
	return f, nil
}

func (f *folder) readSiblings() {
	dir := filepath.Dir(f.path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.unread = append(f.unread, err.Error())
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if ext := filepath.Ext(path); path == f.path || ext != ".yaml" && ext != ".yml" {
			continue
		}
		// Opening a named pipe would block.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue
		}
		objects, err := readObjects(path)
		if err != nil {
			f.unread = append(f.unread, err.Error())
			if isKustomization(path) {
				f.warn(err.Error() + " (its namespace and generators are ignored)")
			}
		}
		f.objects = append(f.objects, objects...)
	}
}

// find returns nil if no file holds the object. A missing namespace matches any, as a parent may set it.
func (f *folder) find(ref reference, from *object) (*object, error) {
	namespace := cmp.Or(ref.Namespace, from.Metadata.Namespace)
	var found *object
	for _, o := range f.objects {
		if o.Kind != ref.Kind || o.Metadata.Name != ref.Name {
			continue
		}
		if namespace != "" && o.Metadata.Namespace != "" && o.Metadata.Namespace != namespace {
			continue
		}
		if found != nil {
			return nil, from.errorf("%s %q is defined in both %s and %s; keep one", ref.Kind, ref.Name, found.file, o.file)
		}
		found = o
	}
	return found, nil
}

// use decodes an object that the release depends on.
func (f *folder) use(o *object, into any) error {
	if manifests.Encrypted(o.body) {
		return o.errSOPS()
	}
	f.noteUnset(o)
	if o.err != nil {
		return o.err
	}
	return o.decode(into)
}

func (o *object) errSOPS() error {
	return o.errorf("it is encrypted with SOPS, which Slipway cannot decrypt; use a decrypted copy of the folder, kept out of Git")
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
