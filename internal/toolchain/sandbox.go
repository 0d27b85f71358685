package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The versions that tools/sandbox requires. A test holds them together.
const (
	kwokVersion = "0.8.0"
	etcdVersion = "3.6.17"
)

const (
	sandboxTools   = "kwok-" + kwokVersion + "-etcd-" + etcdVersion
	kwokctlPackage = "sigs.k8s.io/kwok/cmd/kwokctl"
	kwokPackage    = "sigs.k8s.io/kwok/cmd/kwok"
	etcdPackage    = "go.etcd.io/etcd/server/v3"
)

// SandboxKubernetes is the Kubernetes release that is fetched when none is installed.
const SandboxKubernetes = "1.34.3"

// SandboxBinaries holds the paths of the sandbox's programs.
type SandboxBinaries struct {
	Kwokctl, Kwok, Etcd string
	// Kubernetes is the folder of kube-apiserver, kube-controller-manager, kube-scheduler and kubectl. When it is
	// empty, kwokctl downloads them into Downloads.
	Kubernetes string
	Downloads  string
}

// Sandbox finds or gets the sandbox's programs.
func Sandbox(ctx context.Context, say Say) (*SandboxBinaries, error) {
	dir, err := install(ctx, sandboxTools, func(ctx context.Context, dir string) error {
		say("Building kwok " + kwokVersion + " and etcd " + etcdVersion + " for the sandbox, once: about 2 minutes on two cores.")
		module, err := sandboxModule(ctx, dir)
		if err != nil {
			return err
		}
		for name, pkg := range map[string]string{"kwokctl": kwokctlPackage, "kwok": kwokPackage, "etcd": etcdPackage} {
			if err := goIn(ctx, module, nil, BuildArgs("", filepath.Join(dir, name), pkg)...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	kubernetes, err := kubernetesBinaries(ctx, say)
	if err != nil {
		if offline() {
			return nil, err
		}
		say("kwok will download Kubernetes " + SandboxKubernetes + " unless it has it: " + err.Error())
	}
	return &SandboxBinaries{
		Kwokctl:    filepath.Join(dir, "kwokctl"),
		Kwok:       filepath.Join(dir, "kwok"),
		Etcd:       filepath.Join(dir, "etcd"),
		Kubernetes: kubernetes,
		Downloads:  filepath.Join(filepath.Dir(dir), "kwok-downloads"),
	}, nil
}

// sandboxModule is tools/sandbox or, outside a checkout, a module made in dir that requires the same releases.
func sandboxModule(ctx context.Context, dir string) (string, error) {
	if module, err := moduleDir("sandbox"); err == nil {
		return module, nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	if err := goIn(ctx, dir, nil, "mod", "init", "sandbox"); err != nil {
		return "", err
	}
	return dir, goIn(ctx, dir, nil, "get", kwokctlPackage+"@v"+kwokVersion, kwokPackage+"@v"+kwokVersion, etcdPackage+"@v"+etcdVersion)
}

// SandboxLacks names each missing command without which no sandbox can be had.
func SandboxLacks() (missing []error) {
	commands := []string{"ps"}
	if _, built := installed(sandboxTools); !built {
		commands = append(commands, "go")
	}
	for _, command := range commands {
		if _, err := exec.LookPath(command); err != nil {
			missing = append(missing, fmt.Errorf("the sandbox needs the %s command; install it", command))
		}
	}
	return missing
}

func kubernetesBinaries(ctx context.Context, say Say) (string, error) {
	if path, err := exec.LookPath("kube-apiserver"); err == nil && holdsKubernetes(filepath.Dir(path)) {
		return filepath.Dir(path), nil
	}
	return Conda(ctx, say, "kubernetes-"+SandboxKubernetes, "kubernetes-server="+SandboxKubernetes, "kubernetes-client="+SandboxKubernetes)
}

func holdsKubernetes(dir string) bool {
	for _, name := range []string{"kube-controller-manager", "kube-scheduler", "kubectl"} {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}

// Kubectl is the command to suggest to the user: their own, or else the sandbox's.
func Kubectl() string {
	if _, err := exec.LookPath("kubectl"); err != nil {
		if dir, ok := installed("kubernetes-" + SandboxKubernetes); ok {
			return filepath.Join(dir, "bin", "kubectl")
		}
	}
	return "kubectl"
}
