package manifests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway-platform/slipway/config"
)

// Limits on a folder. A file or a base counts each time that it is listed, since kustomize reads it each time.
const (
	// MaxObjects is how many objects one folder may hold.
	MaxObjects = 500
	// MaxFolderBytes bounds a folder's files, and also its objects once their variables are filled in.
	MaxFolderBytes = 16 << 20

	maxFiles = 2000
)

func init() {
	// Each copy in a JSON patch can double an object, and the library has no limit unless it is given one.
	jsonpatch.AccumulatedCopySizeLimit = config.MaxFileBytes
}

// folderSize adds up what kustomize reads and makes.
type folderSize struct{ objects, files, bytes int }

// add fails if path takes the folder past a limit.
func (s *folderSize) add(path string, more folderSize) error {
	s.objects += more.objects
	s.files += more.files
	s.bytes += more.bytes
	switch {
	case s.objects > MaxObjects:
		return errTooMany(path)
	case s.files > maxFiles:
		return fmt.Errorf("%s takes the folder past the limit of %d files; split the folder", path, maxFiles)
	case s.bytes > MaxFolderBytes:
		return ErrTooLarge(path)
	}
	return nil
}

// addFile adds the size of a file without reading it. Its reader reports one that is missing.
func (s *folderSize) addFile(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return nil //nolint:nilerr // See above.
	}
	return s.add(path, folderSize{files: 1, bytes: int(min(info.Size(), MaxFolderBytes+1))})
}

// CheckSizes refuses files that together are past the limits on a folder. It reads none of them.
func CheckSizes(paths []string) error {
	var size folderSize
	for _, path := range paths {
		if err := size.addFile(path); err != nil {
			return err
		}
	}
	return nil
}

// ErrTooLarge returns the error for a file that takes its folder past [MaxFolderBytes].
func ErrTooLarge(path string) error {
	return fmt.Errorf("%s takes the folder past the limit of %d MB; split the folder", path, MaxFolderBytes>>20)
}

func errTooMany(path string) error {
	return fmt.Errorf("%s takes the folder past the limit of %d objects; split the folder", path, MaxObjects)
}

// limitedFiles is the disk as kustomize sees it for a folder that is not checked first.
type limitedFiles struct {
	filesys.FileSystem
	size folderSize
	// onlyUTF8 refuses YAML in any other encoding.
	onlyUTF8 bool
	// err is the first refusal. Kustomize takes some errors for a missing file.
	err error
}

func (l *limitedFiles) ReadFile(path string) ([]byte, error) {
	if l.err == nil {
		l.err = l.size.addFile(path)
	}
	if l.err != nil {
		return nil, l.err
	}
	data, err := l.FileSystem.ReadFile(path)
	if err != nil || !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) {
		return data, err
	}
	if l.onlyUTF8 && !utf8.Valid(data) {
		// Flux reads these files as they are, and would miss their documents.
		l.err = fmt.Errorf("%s is not UTF-8 text; save it as that", path)
	} else if err := config.CheckYAMLLimits(data); err != nil {
		l.err = fmt.Errorf("%s %w", path, err)
	}
	return data, l.err
}
