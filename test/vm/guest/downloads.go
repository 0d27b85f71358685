//go:build linux

package guest

import (
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/harness/mirror"
)

// Kubernetes is the one release that the guests can install.
const Kubernetes = toolchain.SandboxKubernetes

var coreDNS = harness.Program{Module: "vm", Package: "./coredns"}

func containerdPrograms() []harness.Program {
	var programs []harness.Program
	for _, name := range []string{"containerd", "containerd-shim-runc-v2", "ctr"} {
		programs = append(programs, harness.Program{
			Module:  "vm",
			Package: "github.com/containerd/containerd/v2/cmd/" + name,
		})
	}
	return programs
}

// nodeFiles puts together what a node downloads, laid out as the official releases are.
func (n *Network) nodeFiles() *mirror.Mirror {
	n.t.Helper()
	files := mirror.New(n.t)
	for _, name := range []string{"kubeadm", "kubelet"} {
		files.Add(Kubernetes, name, n.kubernetesProgram(name))
	}
	files.Add(Kubernetes, "runc", n.debianProgram("usr/sbin/runc"))

	containerd := map[string]string{}
	for _, program := range containerdPrograms() {
		containerd["bin/"+filepath.Base(program.Package)] = program.Path(n.t)
	}
	files.AddArchive("containerd", containerd)

	cni := map[string]string{}
	for _, name := range []string{"bridge", "host-local", "loopback", "portmap"} {
		cni["./"+name] = n.debianProgram("usr/lib/cni/" + name)
	}
	files.AddArchive("cni", cni)

	etcd := map[string]string{}
	for _, name := range []string{"etcdctl", "etcdutl"} {
		etcd["etcd-v"+downloads.Etcd.Patch(downloads.EtcdMinor)+"-linux-amd64/"+name] = n.etcdProgram(name)
	}
	files.AddArchive("etcd", etcd)
	return files
}

func (n *Network) kubernetesProgram(name string) string {
	n.t.Helper()
	require.NotEmpty(n.t, harness.Sandbox.Kubernetes, "the guests need Kubernetes from conda-forge; install micromamba")
	return filepath.Join(harness.Sandbox.Kubernetes, name)
}

// etcdProgram builds etcdctl or etcdutl. [harness.Program] names a program after the end of its import path, which is
// v3 for both.
func (n *Network) etcdProgram(name string) string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), name)
	cmd := exec.CommandContext(n.t.Context(), "go", "build", "-buildvcs=false", "-trimpath", "-ldflags", "-w -s",
		"-o", path, "go.etcd.io/etcd/"+name+"/v3")
	cmd.Dir = filepath.Join(harness.Root, "tools", "sandbox")
	out, err := cmd.CombinedOutput()
	require.NoError(n.t, err, string(out))
	return path
}
