// Package downloads pins what a node downloads: where each file is published, and its checksum.
package downloads

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// The minors that a node gets unless its stack chooses others. They work with each Kubernetes that is accepted.
const (
	DefaultContainerd = "2.3"
	DefaultRunc       = "1.5"
)

// The minors that every node gets.
const (
	CNIMinor  = "1.9"
	EtcdMinor = "3.6"
)

// Architectures are those that nodes can have.
var Architectures = []string{"amd64", "arm64"}

// A Project publishes some of a node's files.
type Project struct {
	// Repository is the project's name at GitHub, which lists its releases.
	Repository string
	// Paths returns the URL of each file of a release, without https://, by the file's short name.
	Paths func(version, arch string) map[string]string
	// ChecksumPath returns where the project publishes the SHA-256 of a file.
	ChecksumPath func(file string) string
}

// The projects.
var (
	Kubernetes = Project{"kubernetes/kubernetes", kubernetesPaths, withSuffix(".sha256")}
	Containerd = atGitHub("containerd/containerd", "containerd", "containerd-VERSION-linux-ARCH.tar.gz", withSuffix(".sha256sum"))
	CNI        = atGitHub("containernetworking/plugins", "cni", "cni-plugins-linux-ARCH-vVERSION.tgz", withSuffix(".sha256"))
	Etcd       = atGitHub("etcd-io/etcd", "etcd", "etcd-vVERSION-linux-ARCH.tar.gz", inSibling("SHA256SUMS"))
	Runc       = atGitHub("opencontainers/runc", "runc", "runc.ARCH", inSibling("runc.sha256sum"))

	Projects = []Project{Kubernetes, Containerd, CNI, Etcd, Runc}
)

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
	return Project{repository, paths, checksumPath}
}

func withSuffix(suffix string) func(string) string {
	return func(file string) string { return file + suffix }
}

func inSibling(name string) func(string) string {
	return func(file string) string { return path.Join(path.Dir(file), name) }
}

// Files lists the paths of a release for every architecture, in order.
func (p Project) Files(version string) []string {
	var files []string
	for _, arch := range Architectures {
		files = append(files, slices.Sorted(maps.Values(p.Paths(version, arch)))...)
	}
	return files
}

// A Choice names the releases of a node, each by a minor or in full.
type Choice struct{ Kubernetes, Containerd, Runc string }

// Paths returns the URL of each of a node's files, without https://, by the file's short name.
func (c Choice) Paths(arch string) map[string]string {
	paths := CNI.Paths(CNI.Patch(CNIMinor), arch)
	maps.Copy(paths, Etcd.Paths(Etcd.Patch(EtcdMinor), arch))
	maps.Copy(paths, Kubernetes.Paths(Kubernetes.Patch(c.Kubernetes), arch))
	maps.Copy(paths, Containerd.Paths(Containerd.Patch(c.Containerd), arch))
	maps.Copy(paths, Runc.Paths(Runc.Patch(c.Runc), arch))
	return paths
}

// Paths is [Choice.Paths] with the default containerd and runc.
func Paths(kubernetes, arch string) map[string]string {
	return Choice{kubernetes, DefaultContainerd, DefaultRunc}.Paths(arch)
}

// Patch is [Project.Patch] for Kubernetes.
func Patch(version string) string { return Kubernetes.Patch(version) }
