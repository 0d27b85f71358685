package toolchain

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// KubernetesPlugin returns the path of the Kubernetes plugin that the engine runs.
func KubernetesPlugin(ctx context.Context, say Say) (string, error) {
	version := semver.MustParse(kubernetesVersion)
	official := workspace.PluginDescriptor{Kind: apitype.ResourcePlugin, Name: "kubernetes", Version: &version}
	if path, err := exec.LookPath(official.File()); err == nil {
		return path, nil
	}
	if workspace.HasPlugin(official) {
		dir, err := official.DirPath()
		return filepath.Join(dir, official.File()), err
	}
	engine, err := Pulumi(ctx, say)
	if err != nil {
		return "", err
	}
	return filepath.Join(engine.PluginDir, official.File()), nil
}
