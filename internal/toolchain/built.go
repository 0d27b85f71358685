package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Built returns a program that only tests need, compiled once for each state of its module under tools/.
// toolchain names the Go release to compile with, or is empty for the installed one.
func Built(ctx context.Context, say Say, module, pkg, toolchain string) (string, error) {
	source, err := moduleDir(module)
	if err != nil {
		return "", err
	}
	digest, err := sourceDigest(os.DirFS(source))
	if err != nil {
		return "", err
	}
	name := path.Base(pkg)
	dir, err := install(ctx, fmt.Sprintf("%s-%.4x", name, digest), func(ctx context.Context, dir string) error {
		say("Building " + name + " for the tests, once: up to 4 minutes on two cores.")
		var env []string
		if toolchain != "" {
			env = []string{"GOTOOLCHAIN=" + toolchain}
		}
		return goBuild(ctx, module, pkg, "", filepath.Join(dir, name), env...)
	})
	return filepath.Join(dir, name), err
}

// sourceDigest hashes every file of a module, so it changes with the module's pins and with any source in it.
func sourceDigest(module fs.FS) ([]byte, error) {
	digest := sha256.New()
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		fmt.Fprintf(digest, "%q %x\n", name, sha256.Sum256(content))
		return nil
	})
	return digest.Sum(nil), err
}
