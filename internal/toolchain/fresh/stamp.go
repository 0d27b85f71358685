package fresh

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// source stands for the files of one kind in a folder, so that a new one is noticed too.
type source struct {
	Dir       string
	Extension string
}

// allNames is the Extension of a source that stands for the names of all that is in its folder.
const allNames = "*"

func (s source) has(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.IsDir() && filepath.Ext(name) == s.Extension && !strings.HasSuffix(name, "_test.go")
}

// stamp records which source a binary was built from. Its folders start from the module's, so it fits any checkout.
type stamp struct {
	Sources []source
	Digest  string
}

func newStamp(module string, sources []source) (*stamp, error) {
	made := &stamp{}
	for _, found := range sources {
		dir, err := filepath.Rel(module, found.Dir)
		if err != nil {
			return nil, err
		}
		found.Dir = dir
		if !slices.Contains(made.Sources, found) {
			made.Sources = append(made.Sources, found)
		}
	}
	var err error
	made.Digest, err = made.digestIn(module)
	return made, err
}

func (s *stamp) digestIn(module string) (string, error) {
	digest := sha256.New()
	for _, source := range s.Sources {
		dir := filepath.Join(module, source.Dir)
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if source.Extension == allNames {
				fmt.Fprintf(digest, "%q %q\n", source.Dir, entry.Name())
				continue
			}
			// Go passes over such names too, among which are the lock files of editors.
			if !source.has(entry) || strings.HasPrefix(entry.Name(), ".#") {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(digest, "%q %q %x\n", source.Dir, entry.Name(), sha256.Sum256(content))
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// fits tells whether the source in a module is still what it was.
func (s *stamp) fits(module string) bool {
	digest, err := s.digestIn(module)
	return err == nil && digest == s.Digest
}

func buildsDir() (string, error) {
	home, err := toolchain.Home()
	return filepath.Join(home, "builds"), err
}

// stampPath spells the id in hexadecimal, since some file systems ignore case.
func stampPath(id string) (string, error) {
	dir, err := buildsDir()
	return filepath.Join(dir, fmt.Sprintf("%x.json", id)), err
}

// readStamp returns nil if nothing is known of a binary.
func readStamp(id string) *stamp {
	path, err := stampPath(id)
	if err != nil {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var known stamp
	if err := json.Unmarshal(data, &known); err != nil {
		return nil
	}
	return &known
}

// save ignores a failure, after which the next run only asks Go again.
func (s *stamp) save(id string) {
	path, err := stampPath(id)
	if err != nil {
		return
	}
	data, _ := json.Marshal(s) // It holds only text.
	_ = os.MkdirAll(filepath.Dir(path), 0o750)
	_ = os.WriteFile(path, data, 0o600)
}
