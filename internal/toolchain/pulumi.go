package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/blang/semver" // Pulumi's API takes this package's type. All else uses Masterminds/semver.
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// These are the versions that tools/pulumi and the root module require. A test compares them.
const (
	pulumiVersion     = "3.277.0"
	kubernetesVersion = "4.32.0"
)

// OldestPulumi is the first release that replaces a resource along with the one that it is DeletedWith. An older
// engine leaves a rebuilt cluster without its add-ons. A test compares it with the project files.
const OldestPulumi = "3.260.0"

const (
	downloadTimeout = 10 * time.Minute
	// retryAfter keeps a network that drops packets from holding up every command.
	retryAfter = time.Hour
)

// Engine is the Pulumi CLI with a Kubernetes plugin that it can find.
type Engine struct {
	Command auto.PulumiCommand
	// Executable is the CLI's path.
	Executable string
	// PluginDir must be put on PATH. It is empty when the official plugin is installed.
	PluginDir string
}

// Pulumi finds or gets the CLI and the Kubernetes plugin.
func Pulumi(ctx context.Context, say Say) (*Engine, error) {
	engine, err := pulumiCLI(ctx, say)
	if err != nil {
		return nil, err
	}
	engine.PluginDir, err = kubernetesPlugin(ctx, say, engine.Executable)
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// pulumiCLI prefers the CLI on PATH, if that is recent enough.
func pulumiCLI(ctx context.Context, say Say) (*Engine, error) {
	if path, err := exec.LookPath("pulumi"); err == nil {
		command, err := auto.NewPulumiCommand(&auto.PulumiCommandOptions{Version: semver.MustParse(OldestPulumi)})
		if err == nil {
			return &Engine{Command: command, Executable: path}, nil
		}
	}
	root, err := install(ctx, "pulumi-"+pulumiVersion, func(ctx context.Context, dir string) error {
		return getPulumi(ctx, say, dir)
	})
	if err != nil {
		return nil, err
	}
	command, err := auto.NewPulumiCommand(&auto.PulumiCommandOptions{Root: root})
	if err != nil {
		return nil, err
	}
	return &Engine{Command: command, Executable: filepath.Join(root, "bin", "pulumi")}, nil
}

// getPulumi downloads the CLI into a folder or, failing that, builds it there.
func getPulumi(ctx context.Context, say Say, dir string) error {
	if !isOffline() {
		say("Downloading the Pulumi CLI " + pulumiVersion + ".")
		err := downloadPulumi(ctx, dir)
		if err == nil {
			return nil
		}
		say("The download failed: " + err.Error())
	}
	say("Building the Pulumi CLI " + pulumiVersion + " from source, once: 3 to 6 minutes on two cores.")
	// The Automation API refuses a CLI that does not know its version.
	stamp := "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + pulumiVersion
	return goBuild(ctx, "pulumi", "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", stamp, filepath.Join(dir, "bin", "pulumi"))
}

func downloadPulumi(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	options := &auto.PulumiCommandOptions{Root: dir, Version: semver.MustParse(pulumiVersion)}
	_, err := auto.InstallPulumiCommand(ctx, options)
	return err
}

// kubernetesPlugin returns the folder of a plugin that was built from source, or nothing if Pulumi finds one itself.
func kubernetesPlugin(ctx context.Context, say Say, pulumi string) (string, error) {
	const executable = "pulumi-resource-kubernetes"
	const name = "kubernetes-plugin-" + kubernetesVersion
	version := semver.MustParse(kubernetesVersion)
	official := workspace.PluginDescriptor{Kind: apitype.ResourcePlugin, Name: "kubernetes", Version: &version}
	if isOnPath(executable) || workspace.HasPlugin(official) {
		return "", nil
	}

	builtDir, isBuilt := installed(name)
	failureMarker := filepath.Join(builtDir, ".download-failed")
	if !isOffline() && !writtenWithin(failureMarker, retryAfter) {
		say("Downloading Pulumi's Kubernetes plugin " + kubernetesVersion + ".")
		err := downloadPlugin(ctx, pulumi)
		if err == nil {
			return "", nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		say("The download failed: " + err.Error())
		say("In a checkout, an older build takes its place until a later run gets it. " +
			"Set SLIPWAY_OFFLINE=1 to stop trying.")
		if isBuilt {
			// If the marker cannot be written, the next run only tries again sooner.
			_ = os.WriteFile(failureMarker, nil, 0o600)
		}
	}
	return install(ctx, name, func(ctx context.Context, dir string) error {
		say("Building Pulumi's Kubernetes plugin from source, once: 3 to 11 minutes on two cores.")
		return goBuild(ctx, "kubernetes", ".", "-X main.version=v"+kubernetesVersion, filepath.Join(dir, executable))
	})
}

func downloadPlugin(ctx context.Context, pulumi string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, pulumi, "plugin", "install", "resource", "kubernetes", kubernetesVersion)
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	// In the project's folder, Pulumi would load the project's own plugin.
	cmd.Dir = os.TempDir()
	err := run(cmd)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("it did not end within %s: %w", downloadTimeout, err)
	}
	return err
}

func writtenWithin(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < age
}
