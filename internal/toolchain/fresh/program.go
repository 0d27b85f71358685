package fresh

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Project is what the check needs of a Pulumi.yaml.
type Project struct {
	// Dir is the folder of its program.
	Dir string
	// NamesBinary tells that Pulumi runs a binary as it finds it, instead of building the program.
	NamesBinary bool
}

// FindProject looks in dir and above it. A project that cannot be read is not found, and is for others to report.
func FindProject(dir string) (project Project, found bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Project{}, false
	}
	file, err := workspace.DetectProjectPathFrom(dir)
	if err != nil || file == "" {
		return Project{}, false
	}
	data, err := config.ReadInput(file)
	if err != nil || config.CheckYAMLLimits(data) != nil {
		return Project{}, false
	}
	settings, err := workspace.LoadProject(file)
	if err != nil {
		return Project{}, false
	}
	_, namesBinary := settings.Runtime.Options()["binary"]
	return Project{Dir: filepath.Join(filepath.Dir(file), settings.Main), NamesBinary: namesBinary}, true
}

// HasSource tells whether the program's own folder has Go source.
func (p Project) HasSource() bool { return hasSource(p.Dir) }

// Replacement returns the binary that must run in place of this process, or "" if this one will do.
func (p Project) Replacement(ctx context.Context, say toolchain.Say) (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	return Replacement(ctx, Options{Binary: running, Dir: p.Dir, Say: say})
}
