// Package downloads lists what Slipway installs on a node: where each file is published, the checksum that it must
// have, and which Kubernetes minors are accepted.
//
// A stack chooses versions in config.Cluster and config.Kubeadm, so most programs have no use for this package. It
// is for tools that need to know the files themselves, such as one that fills a mirror:
//
//	choice := downloads.Choice{Kubernetes: "1.35", Containerd: downloads.DefaultContainerd, Runc: downloads.DefaultRunc}
//	for _, path := range choice.Paths("amd64") {
//		fmt.Println(downloads.Checksum(path), "https://"+path)
//	}
//
// Throughout, a path is a file's URL without https://, and a version has no leading v. A version is either a minor,
// such as "1.35", or a full one, such as "1.35.8". The patch that a minor stands for moves with releases of Slipway.
package downloads

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// The minors that a node gets unless its stack chooses others. They work with every accepted Kubernetes minor.
const (
	DefaultContainerd = "2.3"
	DefaultRunc       = "1.5"
)

// EtcdMinor is the minor of etcd's command-line tools that every node gets.
const EtcdMinor = "3.6"

// cniMinor is the minor of the CNI plugins that every node gets.
const cniMinor = "1.9"

// Architectures are the CPU architectures that a node may have.
var Architectures = []string{"amd64", "arm64"}

// A Project is a piece of software of which a node downloads a release.
type Project struct {
	// Repository is the project's name at GitHub, which lists its releases.
	Repository string
	// Paths returns the path of each file of a full version, by the file's short name, such as kubelet.
	Paths func(version, arch string) map[string]string
	// ChecksumPath returns the path at which the project publishes the SHA-256 of a file.
	ChecksumPath func(file string) string
}

// The projects that a node downloads from.
var (
	Kubernetes = Project{
		Repository:   "kubernetes/kubernetes",
		Paths:        kubernetesPaths,
		ChecksumPath: withSuffix(".sha256"),
	}
	Containerd = atGitHub("containerd/containerd", "containerd",
		"containerd-VERSION-linux-ARCH.tar.gz", withSuffix(".sha256sum"))
	Etcd = atGitHub("etcd-io/etcd", "etcd", "etcd-vVERSION-linux-ARCH.tar.gz", inSibling("SHA256SUMS"))
	Runc = atGitHub("opencontainers/runc", "runc", "runc.ARCH", inSibling("runc.sha256sum"))
	cni  = atGitHub("containernetworking/plugins", "cni", "cni-plugins-linux-ARCH-vVERSION.tgz", withSuffix(".sha256"))
)

// Projects lists all of them, the CNI plugins included.
var Projects = []Project{Kubernetes, Containerd, cni, Etcd, Runc}

func kubernetesPaths(version, arch string) map[string]string {
	folder := "dl.k8s.io/release/v" + version + "/bin/linux/" + arch
	return map[string]string{"kubeadm": folder + "/kubeadm", "kubelet": folder + "/kubelet"}
}

// atGitHub describes a project that attaches one file for each architecture to its releases.
func atGitHub(repository, name, pattern string, checksumPath func(string) string) Project {
	paths := func(version, arch string) map[string]string {
		file := strings.NewReplacer("VERSION", version, "ARCH", arch).Replace(pattern)
		return map[string]string{name: "github.com/" + repository + "/releases/download/v" + version + "/" + file}
	}
	return Project{Repository: repository, Paths: paths, ChecksumPath: checksumPath}
}

func withSuffix(suffix string) func(string) string {
	return func(file string) string { return file + suffix }
}

func inSibling(name string) func(string) string {
	return func(file string) string { return path.Join(path.Dir(file), name) }
}

// Files lists the paths of a full version for every architecture, in a fixed order.
func (p Project) Files(version string) []string {
	var files []string
	for _, arch := range Architectures {
		files = append(files, slices.Sorted(maps.Values(p.Paths(version, arch)))...)
	}
	return files
}

// A Choice names the versions that a stack can choose for its nodes, each as a minor or in full.
type Choice struct{ Kubernetes, Containerd, Runc string }

// Paths returns the path of every file that a node of an architecture downloads, by the file's short name.
func (c Choice) Paths(arch string) map[string]string {
	paths := cni.Paths(cni.Patch(cniMinor), arch)
	maps.Copy(paths, Etcd.Paths(Etcd.Patch(EtcdMinor), arch))
	maps.Copy(paths, Kubernetes.Paths(Kubernetes.Patch(c.Kubernetes), arch))
	maps.Copy(paths, Containerd.Paths(Containerd.Patch(c.Containerd), arch))
	maps.Copy(paths, Runc.Paths(Runc.Patch(c.Runc), arch))
	return paths
}

// Paths is [Choice.Paths] with the default containerd and runc.
func Paths(kubernetes, arch string) map[string]string {
	return Choice{Kubernetes: kubernetes, Containerd: DefaultContainerd, Runc: DefaultRunc}.Paths(arch)
}

// Patch is [Project.Patch] for Kubernetes.
func Patch(version string) string { return Kubernetes.Patch(version) }
