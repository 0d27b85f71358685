//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/test/harness/mirror"
)

// The releases that hosts can choose besides the default ones. Slipway 0.1 installed these.
const (
	EarlierContainerd = "2.3.4"
	EarlierRunc       = "1.4.3"
)

// Downloads serves what nodes download, for every Kubernetes release, and returns the `downloads` setting for it.
func (l *Lab) Downloads() string {
	l.t.Helper()
	if l.downloads != "" {
		return l.downloads
	}
	m := mirror.New(l.t)
	dir := l.t.TempDir()
	standin, err := os.ReadFile(programs.Standin)
	require.NoError(l.t, err)
	for version, bin := range programs.Kubernetes {
		// The stand-in reads its version from its own last line.
		kubelet := filepath.Join(dir, "kubelet-"+version)
		require.NoError(l.t, os.WriteFile(kubelet, append(standin, "\nv"+version...), 0o600))
		m.Add(version, "kubelet", kubelet)
		m.Add(version, "kubeadm", filepath.Join(bin, "kubeadm"))
	}
	earlier := filepath.Join(dir, "earlier")
	require.NoError(l.t, os.WriteFile(earlier, []byte("#!/bin/sh\necho "+EarlierRunc+"\n"), 0o600))
	m.Add("", "runc", earlier)
	m.Copy("runc", downloads.Runc, EarlierRunc)
	idle := filepath.Join(dir, "idle")
	require.NoError(l.t, os.WriteFile(idle, []byte("#!/bin/sh\n"), 0o600))
	m.Add("", "runc", idle)
	m.AddArchive("cni", map[string]string{"./loopback": idle})
	m.AddArchive("containerd", map[string]string{"bin/containerd": programs.Standin})
	m.Copy("containerd", downloads.Containerd, EarlierContainerd)
	etcd := "etcd-v" + downloads.Etcd.Patch(downloads.EtcdMinor) + "-linux-" + runtime.GOARCH
	m.AddArchive("etcd", map[string]string{etcd + "/etcdctl": programs.Etcdctl, etcd + "/etcdutl": programs.Etcdutl})

	l.downloads = m.Settings("http://" + l.Serve(m))
	return l.downloads
}
