package toolchain

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// BuiltKubernetes are the releases that the modules tools/kubernetes-MINOR require. A test compares them.
var BuiltKubernetes = []string{"1.35.12", "1.36.8"}

// Kubernetes returns a folder with kubeadm and the control plane's programs of one of [BuiltKubernetes].
func Kubernetes(ctx context.Context, say Say, version string) (string, error) {
	minor := minorOf(version)
	return install(ctx, "kubernetes-built-"+version, func(ctx context.Context, dir string) error {
		say("Building Kubernetes " + version + " for the tests, once: about 10 minutes on two cores.")
		// kubeadm decides by these numbers which clusters it may upgrade.
		stamp := fmt.Sprintf("-X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			"k8s.io/component-base/version", version, strings.TrimPrefix(minor, "1."))
		// The pattern "tool" builds every tool that the module names, and the separator makes the output a folder.
		return goBuild(ctx, "kubernetes-"+minor, "tool", stamp, dir+string(os.PathSeparator))
	})
}

func minorOf(version string) string { return version[:strings.LastIndex(version, ".")] }
