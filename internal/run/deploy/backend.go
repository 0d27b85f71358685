package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
)

// backendIsUnused tells that the backend is a folder without any state.
func (r *Runner) backendIsUnused() bool {
	location, isFolder := strings.CutPrefix(preflight.Backend(r.Stack), "file://")
	if !isFolder {
		return false
	}
	location, _, _ = strings.Cut(location, "?")
	dir := config.ExpandHome(location)
	if _, err := os.Stat(dir); err != nil {
		// Pulumi refuses a folder that is not there.
		return false
	}
	_, err := os.Stat(filepath.Join(dir, ".pulumi"))
	return errors.Is(err, fs.ErrNotExist)
}

// backendName leaves out a login and a query, which may be secret.
func (r *Runner) backendName() string {
	backend := preflight.Backend(r.Stack)
	if backend == "" {
		return "Pulumi Cloud"
	}
	backend, _, _ = strings.Cut(backend, "?")
	if parsed, err := url.Parse(backend); err == nil && parsed.User != nil {
		parsed.User = nil
		return parsed.String()
	}
	return backend
}

// errNoStack does not simply advise `up`, which under the wrong backend would make a second cluster.
func (r *Runner) errNoStack() error {
	if r.Stack.IsLocal() {
		return fmt.Errorf("%q: %w in %s; `up` creates it", r.Stack.Name, engine.ErrNoStack, r.Stack.Project.Dir)
	}
	return fmt.Errorf("%q: %w in the backend %s. %s", r.Stack.Name, engine.ErrNoStack, r.backendName(), checkTheBackend)
}

const checkTheBackend = "If it has been deployed, its state is elsewhere: check the stack's name, " +
	"PULUMI_BACKEND_URL and `pulumi login`. Until then, `up` would make a second one of everything"

// openToRead starts a session that writes nothing. If the backend lacks the stack, an empty one in a temporary backend
// stands in for it.
func (r *Runner) openToRead(ctx context.Context, known preflight.Result) (*session, error) {
	s, err := r.open(ctx, r.engineOptions(nil), known)
	if !errors.Is(err, engine.ErrNoStack) {
		return s, err
	}
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	s, err = r.openStandIn(ctx, known, folder.Path)
	if err != nil {
		return nil, errors.Join(err, folder.Remove())
	}
	s.standIn = folder
	return s, nil
}

func (r *Runner) openStandIn(ctx context.Context, known preflight.Result, backend string) (*session, error) {
	// `pulumi stack init` would write a salt into the stack file.
	name := r.Stack.ShortName()
	checkpoint := fmt.Sprintf(`{"version": 3, "checkpoint": {"stack": %q}}`, "organization/"+r.Stack.Project.Name+"/"+name)
	stacks := filepath.Join(backend, ".pulumi", "stacks", r.Stack.Project.Name)
	if err := os.MkdirAll(stacks, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(stacks, name+".json"), []byte(checkpoint), 0o600); err != nil {
		return nil, err
	}

	options := r.engineOptions(nil)
	options.Stack = name
	options.Env = map[string]string{"PULUMI_BACKEND_URL": "file://" + backend}
	if file, err := r.Stack.ReadFile(); err == nil && !file.NeedsPassphrase {
		// Nothing is encrypted with a passphrase yet, but a folder as the backend asks for one.
		options.Env["PULUMI_CONFIG_PASSPHRASE"] = "for a preview only"
	}
	return r.start(ctx, options, known)
}

// copyOfStackFile is what a preview reads, since Pulumi adds a salt to a file that has none.
func (s *session) copyOfStackFile() (string, error) {
	data, err := config.ReadInput(s.Stack.File)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.engine.TempDir(), filepath.Base(s.Stack.File))
	return path, os.WriteFile(path, data, 0o600)
}
