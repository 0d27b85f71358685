package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// These are the versions that tools/sandbox requires. A test compares them.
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
		return buildSandboxTools(ctx, say, dir)
	})
	if err != nil {
		return nil, err
	}
	kubernetes, err := kubernetesBinaries(ctx, say)
	if err != nil {
		if isOffline() {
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

func buildSandboxTools(ctx context.Context, say Say, dir string) error {
	say("Building kwok " + kwokVersion + " and etcd " + etcdVersion + " for the sandbox, once: " +
		"about 2 minutes on two cores.")
	module, err := sandboxModule(ctx, dir)
	if err != nil {
		return err
	}
	packages := map[string]string{"kwokctl": kwokctlPackage, "kwok": kwokPackage, "etcd": etcdPackage}
	for name, pkg := range packages {
		if err := runGo(ctx, module, nil, BuildArgs("", filepath.Join(dir, name), pkg)...); err != nil {
			return err
		}
	}
	return nil
}

// sandboxModule returns tools/sandbox. Outside a checkout, it makes a module in dir that requires the same releases.
func sandboxModule(ctx context.Context, dir string) (string, error) {
	if module, err := moduleDir("sandbox"); err == nil {
		return module, nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	if err := runGo(ctx, dir, nil, "mod", "init", "sandbox"); err != nil {
		return "", err
	}
	err := runGo(ctx, dir, nil, "get",
		kwokctlPackage+"@v"+kwokVersion,
		kwokPackage+"@v"+kwokVersion,
		etcdPackage+"@v"+etcdVersion,
	)
	return dir, err
}

// SandboxLacks has an error for each command that a sandbox needs and this machine lacks.
func SandboxLacks() []error {
	commands := []string{"ps"}
	if _, built := installed(sandboxTools); !built {
		commands = append(commands, "go")
	}
	var missing []error
	for _, command := range commands {
		if !isOnPath(command) {
			missing = append(missing, fmt.Errorf("the sandbox needs the %s command; install it", command))
		}
	}
	return missing
}

// kubernetesBinaries returns the folder of the control plane's programs, from PATH or else from conda-forge.
func kubernetesBinaries(ctx context.Context, say Say) (string, error) {
	apiServer, err := exec.LookPath("kube-apiserver")
	if err == nil && holdsKubernetes(filepath.Dir(apiServer)) {
		return filepath.Dir(apiServer), nil
	}
	return Conda(ctx, say, "kubernetes-"+SandboxKubernetes,
		"kubernetes-server="+SandboxKubernetes,
		"kubernetes-client="+SandboxKubernetes,
	)
}

func holdsKubernetes(dir string) bool {
	for _, name := range []string{"kube-controller-manager", "kube-scheduler", "kubectl"} {
		if !isOnPath(filepath.Join(dir, name)) {
			return false
		}
	}
	return true
}

// Kubectl returns the command to suggest to the user: their own, or else the sandbox's.
func Kubectl() string {
	dir, sandboxHasOne := installed("kubernetes-" + SandboxKubernetes)
	if sandboxHasOne && !isOnPath("kubectl") {
		return filepath.Join(dir, "bin", "kubectl")
	}
	return "kubectl"
}
