//go:build linux

package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
)

// The Kubernetes releases that hosts can run.
const (
	OldKubernetes = "1.33.4"
	NewKubernetes = "1.34.3"
)

type programPaths struct {
	Standin, Etcdctl, Etcdutl, SeaweedFS string
	// Kubernetes holds the folder of each release's programs.
	Kubernetes map[string]string
}

var programs programPaths

// getPrograms does all that needs the network, for this package and for [harness.Main].
func getPrograms(ctx context.Context) (programPaths, error) {
	found := programPaths{Kubernetes: map[string]string{}}
	for program, pkg := range map[string]string{
		"/usr/sbin/sshd": "openssh-server",
		"haproxy":        "haproxy",
		"sudo":           "sudo",
		"ip":             "iproute2",
		"curl":           "curl",
		"pgrep":          "procps",
		"openssl":        "openssl",
		"setpriv":        "util-linux",
		"age":            "age",
		"rclone":         "rclone",
	} {
		if _, err := exec.LookPath(program); err != nil {
			return found, fmt.Errorf("install the package %s: %w", pkg, err)
		}
	}
	if _, err := toolchain.Pulumi(ctx, harness.Say); err != nil {
		return found, err
	}
	if _, err := toolchain.Sandbox(ctx, harness.Say); err != nil {
		return found, err
	}
	for _, version := range []string{OldKubernetes, NewKubernetes} {
		dir, err := toolchain.Conda(ctx, harness.Say, "kubernetes-"+version,
			"kubernetes-server="+version, "kubernetes-node="+version, "kubernetes-client="+version)
		if err != nil {
			return found, err
		}
		found.Kubernetes[version] = dir
	}
	for _, version := range LaterKubernetes {
		dir, err := toolchain.Kubernetes(ctx, harness.Say, version)
		if err != nil {
			return found, err
		}
		found.Kubernetes[version] = dir
	}
	seaweed, err := toolchain.Conda(ctx, harness.Say, "seaweedfs-4.18", "seaweedfs=4.18")
	if err != nil {
		return found, err
	}
	found.SeaweedFS = filepath.Join(seaweed, "weed")
	module, err := goOutput(ctx, ".", "env", "GOMOD")
	if err != nil {
		return found, err
	}
	root := filepath.Dir(module)
	// Listing downloads the modules that the command is built from.
	if _, err := goOutput(ctx, root, "list", "-deps", "."); err != nil {
		return found, err
	}
	// Go's cache notices a change to the stand-in's source, which toolchain.Built would not.
	found.Standin, err = goOutput(ctx, root+"/tools/nodes", "tool", "-n", "nodes")
	if err != nil {
		return found, err
	}
	found.Etcdctl, err = goOutput(ctx, root+"/tools/sandbox", "tool", "-n", "etcdctl")
	if err != nil {
		return found, err
	}
	found.Etcdutl, err = goOutput(ctx, root+"/tools/sandbox", "tool", "-n", "etcdutl")
	return found, err
}

// goOutput runs go with Pulumi's flags, so that compiled packages are shared.
func goOutput(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS="+os.Getenv("GOFLAGS")+" -trimpath -buildvcs=false")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
