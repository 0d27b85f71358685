package engine

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
)

// stateFiles says where Pulumi's file backend keeps one stack.
type stateFiles struct{ root, project, stack string }

// findStateFiles returns nil for a backend that is not a folder.
func findStateFiles(env map[string]string, options Options, project *workspace.Project) *stateFiles {
	var ofProject string
	if project.Backend != nil {
		ofProject = project.Backend.URL
	}
	login, _ := workspace.GetStoredCredentials() // Pulumi reports a login that cannot be read.
	backend := cmp.Or(env["PULUMI_BACKEND_URL"], os.Getenv("PULUMI_BACKEND_URL"), ofProject, login.Current)
	location, isFolder := strings.CutPrefix(backend, "file://")
	if !isFolder {
		return nil
	}
	location, _, _ = strings.Cut(location, "?")
	dir := config.ExpandHome(location)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(options.Dir, dir)
	}
	return &stateFiles{
		root:    filepath.Join(dir, stateDir),
		project: project.Name.String(),
		stack:   path.Base(options.Stack),
	}
}

func (f *stateFiles) in(folder string) string {
	return filepath.Join(f.root, folder, f.project, f.stack)
}

func (f *stateFiles) state() string   { return f.in("stacks") + ".json" }
func (f *stateFiles) history() string { return f.in("history") }
func (f *stateFiles) backups() string { return f.in("backups") }
func (f *stateFiles) locks() string   { return f.in(filepath.Join("locks", "organization")) }

// copies lists the files that hold an earlier state, or the same one.
func (f *stateFiles) copies() []string {
	copies := filesIn(f.backups(), "", ".json")
	copies = append(copies, filesIn(f.history(), "", ".checkpoint.json")...)
	return append(copies, f.besideState(".bak")...)
}

// besideState lists the files whose name starts with the state's, and ends with a suffix.
func (f *stateFiles) besideState(suffix string) []string {
	return filesIn(filepath.Dir(f.state()), f.stack+".json.", suffix)
}

// filesIn picks files by the ends of their names. A folder that cannot be read has none.
func filesIn(dir, prefix, suffix string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
