package engine

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/slipway-platform/slipway/config"
)

// IsLocal tells whether a stack is one of the two that need no login and no passphrase.
func IsLocal(stack string) bool { return stack == "dev" || stack == "sandbox" }

// stateDir is where Pulumi's file backend keeps the state.
const stateDir = ".pulumi"

func addLocalEnv(env map[string]string, dir string) {
	env["PULUMI_BACKEND_URL"] = "file://" + dir
	env["PULUMI_CONFIG_PASSPHRASE"] = config.PublicPassphrase
}

// LocalHolds tells, without the engine, whether a local stack's state has a resource of a type.
func LocalHolds(dir, project, stack, resourceType string) bool {
	state, _ := os.ReadFile(filepath.Join(dir, stateDir, "stacks", project, stack+".json")) // without one it holds nothing
	return bytes.Contains(state, []byte(`"`+resourceType+`"`))
}

// KubeconfigPath is where a local stack's kubeconfig is kept for kubectl.
func (s *Stack) KubeconfigPath() string {
	return filepath.Join(s.options.Dir, stateDir, s.options.Stack+".kubeconfig")
}

// Forget removes all that a destroyed local stack leaves. Old checkpoints hold the cluster's keys under the
// public passphrase, and `pulumi stack rm` keeps a copy of the last.
func (s *Stack) Forget(ctx context.Context) error {
	project, err := s.Workspace().ProjectSettings(ctx)
	if err != nil {
		return err
	}
	name := s.options.Stack
	in := func(folder, file string) string {
		return filepath.Join(s.options.Dir, stateDir, folder, project.Name.String(), file)
	}
	var errs []error
	for _, path := range []string{
		s.KubeconfigPath(), in("history", name), in("backups", name),
		in("stacks", name+".json"), in("stacks", name+".json.attrs"), in("stacks", name+".json.bak"), in("stacks", name+".json.bak.attrs"),
	} {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}
