package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
)

func oneHost(cluster string) string {
	return "cluster: {provider: hosts, " + cluster +
		", hosts: {privateKey: {secure: x}, pools: {c: {role: control-plane, nodes: {a: {address: 192.0.2.1}}}}}}"
}

func ownChecksums(paths ...string) string {
	var entries []string
	for _, path := range paths {
		entries = append(entries, fmt.Sprintf("%q: %s", path, strings.Repeat("a", 64)))
	}
	return "downloads: {checksums: {" + strings.Join(entries, ", ") + "}}"
}

func TestVersionProblems(t *testing.T) {
	const containerd, runc = "cluster.kubeadm.containerd", "cluster.kubeadm.runc"
	mixed := ownChecksums(downloads.Containerd.Files("2.3.99")[0], downloads.Runc.Files("1.5.99")[1])
	assertProblems(t, []problemCase{
		{oneHost(`version: "1.38"`), "cluster.version", "use 1.33 to 1.37"},
		{oneHost(`version: "1.37.99"`), "cluster.version", "dl.k8s.io/release/v1.37.99/bin/linux/amd64/kubeadm"},
		{oneHost(`kubeadm: {containerd: 2.30}`), containerd, "quote it"},
		{oneHost(`kubeadm: {containerd: latest}`), containerd, `is not a release of containerd; write one such as "2.3"`},
		{oneHost(`kubeadm: {containerd: 1.7.28}`), containerd, "use 2.0 or later"},
		{oneHost(`kubeadm: {containerd: "2.99"}`), containerd, "has no checksums in this Slipway; use one of 2.2."},
		{oneHost(`kubeadm: {runc: "1.5.0/../x"}`), runc, "is not a release of runc"},
		{oneHost(`kubeadm: {runc: 1.5.99}`), runc, "github.com/opencontainers/runc/releases/download/v1.5.99/runc.amd64"},
		{oneHost(`kubeadm: {containerd: 2.3.99, runc: 1.5.99, ` + mixed + "}"), runc, "runc.amd64"},
	})
}

func TestAReleaseThatIsNotPinnedTakesTheUsersChecksums(t *testing.T) {
	sums := map[string]string{}
	for _, path := range (downloads.Choice{Kubernetes: "1.37.99", Containerd: "2.4.99", Runc: "1.5.99"}).Paths("arm64") {
		sums[path] = strings.Repeat("a", 64)
	}
	_, err := config.Resolve("cluster", config.Cluster{
		Provider: "upcloud", Version: "1.37.99",
		Kubeadm: &config.Kubeadm{Containerd: "2.4.99", Runc: "1.5.99", Downloads: config.Downloads{Checksums: sums}},
	})
	assert.NoError(t, err)
}

func TestDefaultVersions(t *testing.T) {
	s, err := config.Resolve("cluster", config.Cluster{Provider: "upcloud"})
	require.NoError(t, err)
	assert.Equal(t, "1.35", s.Version, "another would upgrade every cluster that names no version")
	assert.Equal(t, downloads.DefaultContainerd, s.Kubeadm.Containerd)
	assert.Equal(t, downloads.DefaultRunc, s.Kubeadm.Runc)
}
