package engine

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/slipway-platform/slipway/config"
)

// stateDir is where Pulumi's file backend keeps the state.
const stateDir = ".pulumi"

// IsLocal tells whether a stack is one of the two that need no login and no passphrase.
func IsLocal(stack string) bool { return stack == "dev" || stack == "sandbox" }

func addLocalEnv(env map[string]string, dir string) {
	env["PULUMI_BACKEND_URL"] = "file://" + dir
	env["PULUMI_CONFIG_PASSPHRASE"] = config.PublicPassphrase
}

// LocalHolds tells whether a local stack's state has a resource of a type. It does not start the engine.
func LocalHolds(dir, project, stack, resourceType string) bool {
	state, err := os.ReadFile(filepath.Join(dir, stateDir, "stacks", project, stack+".json"))
	if err != nil {
		return false
	}
	return bytes.Contains(state, []byte(`"`+resourceType+`"`))
}

// KubeconfigPath is where a local stack's kubeconfig is kept for kubectl.
func (s *Stack) KubeconfigPath() string {
	return filepath.Join(s.options.Dir, stateDir, s.options.Stack+".kubeconfig")
}

// Forget removes all that a destroyed local stack leaves. Old checkpoints hold the cluster's keys under the
// public passphrase, and `pulumi stack rm` would keep a copy of the last one.
func (s *Stack) Forget() error {
	if s.MayHold("urn") {
		return errors.New("the engine ended before it had deleted everything; run `destroy` again")
	}
	// The state goes after its copies. If they outlasted it, a kill would leave what looks like a lost state.
	leftovers := []string{s.KubeconfigPath(), s.files.history(), s.files.backups(), s.files.locks()}
	leftovers = append(leftovers, s.files.besideState("")...)
	leftovers = append(leftovers, s.files.state())
	var failures []error
	for _, path := range leftovers {
		failures = append(failures, os.RemoveAll(path))
	}
	return errors.Join(failures...)
}
