package toolchain

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
)

// Conda installs packages from conda-forge under one name and returns the folder of their executables.
func Conda(ctx context.Context, say Say, name string, packages ...string) (string, error) {
	dir, err := install(ctx, name, func(ctx context.Context, dir string) error {
		for _, client := range []string{"micromamba", "mamba", "conda"} {
			if !isOnPath(client) {
				continue
			}
			say("Installing " + name + " from conda-forge, once: under a minute.")
			args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
			args = append(args, packages...)
			return run(exec.CommandContext(ctx, client, args...))
		}
		return errors.New("it is not on PATH, and neither is micromamba, mamba or conda to install it with")
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin"), nil
}
