//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/releases"
	"github.com/slipway-platform/slipway/test/harness/mirror"
)

// Downloads serves what nodes download, for both Kubernetes releases, and returns the `downloads` setting for it.
func (l *Lab) Downloads() string {
	l.t.Helper()
	if l.downloads != "" {
		return l.downloads
	}
	m, dir := mirror.New(l.t), l.t.TempDir()
	standin, err := os.ReadFile(programs.Standin)
	require.NoError(l.t, err)
	for version, bin := range programs.Kubernetes {
		// The stand-in reads its version from its own last line.
		kubelet := filepath.Join(dir, "kubelet-"+version)
		require.NoError(l.t, os.WriteFile(kubelet, append(standin, "\nv"+version...), 0o600))
		m.Add(version, "kubelet", kubelet)
		m.Add(version, "kubeadm", filepath.Join(bin, "kubeadm"))
	}
	idle := filepath.Join(dir, "idle")
	require.NoError(l.t, os.WriteFile(idle, []byte("#!/bin/sh\n"), 0o600))
	m.Add("", "runc", idle)
	m.AddArchive("cni", map[string]string{"./loopback": idle})
	m.AddArchive("containerd", map[string]string{"bin/containerd": programs.Standin})
	etcd := "etcd-v" + releases.Etcd + "-linux-" + runtime.GOARCH
	m.AddArchive("etcd", map[string]string{etcd + "/etcdctl": programs.Etcdctl, etcd + "/etcdutl": programs.Etcdutl})

	l.downloads = m.Settings("http://" + l.Serve(m))
	return l.downloads
}
