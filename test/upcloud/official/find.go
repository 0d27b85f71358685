package official

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/test/harness"
)

const executable = "pulumi-resource-upcloud"

// Plugin is an installed copy of UpCloud's plugin.
type Plugin struct{ Path, Version string }

func (p Plugin) String() string {
	if p.Version == sdk.Version {
		return "UpCloud's plugin " + p.Version
	}
	return fmt.Sprintf("UpCloud's plugin %s, which is NOT the %s that Slipway pins", p.Version, sdk.Version)
}

// Find returns the plugin on PATH, or else the pinned one, which Pulumi downloads unless SLIPWAY_OFFLINE is set, or
// else the newest that Pulumi has installed. It prints which, once.
var Find = sync.OnceValues(func() (Plugin, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	path, err := locate(ctx)
	if err != nil {
		return Plugin{}, err
	}
	version, err := exec.CommandContext(ctx, path, "-version").Output()
	if err != nil {
		return Plugin{}, fmt.Errorf("asking %s for its version: %w", path, err)
	}
	plugin := Plugin{Path: path, Version: strings.TrimPrefix(strings.TrimSpace(string(version)), "v")}
	harness.Say("Using " + plugin.String() + ".")
	return plugin, nil
})

func locate(ctx context.Context) (string, error) {
	onPath, err := exec.LookPath(executable)
	if err == nil {
		return onPath, nil
	}
	downloadErr := download(ctx)
	dir, err := workspace.GetPluginDir()
	if err != nil {
		return "", err
	}
	version := sdk.Version
	if _, err := os.Stat(installed(dir, version)); err != nil {
		version = newest(dir)
	}
	if version == "" {
		return "", errors.Join(fmt.Errorf("%s is neither on PATH nor in %s", executable, dir), downloadErr)
	}
	return installed(dir, version), nil
}

// download does nothing if the pinned plugin is there.
func download(ctx context.Context) error {
	if os.Getenv("SLIPWAY_OFFLINE") != "" {
		return errors.New("SLIPWAY_OFFLINE forbids downloading it")
	}
	cmd := exec.CommandContext(ctx, harness.Engine.Executable, "plugin", "install", "resource", "upcloud", sdk.Version,
		"--server", sdk.DownloadURL)
	cmd.Dir = os.TempDir() // away from the project, whose own plugin it would load
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("downloading it: %w\n%s", err, out)
	}
	return nil
}

const folderPrefix = "resource-upcloud-v"

func installed(dir, version string) string {
	return filepath.Join(dir, folderPrefix+version, executable)
}

// newest returns the newest version of the plugin that is installed in dir, or "" if there is none.
func newest(dir string) string {
	paths, _ := filepath.Glob(installed(dir, "*")) // a bad pattern finds nothing
	best := new(semver.Version)
	for _, path := range paths {
		found, err := semver.NewVersion(strings.TrimPrefix(filepath.Base(filepath.Dir(path)), folderPrefix))
		if err == nil && found.GreaterThan(best) {
			best = found
		}
	}
	return best.Original()
}
