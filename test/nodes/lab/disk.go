//go:build linux

package lab

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

const sshdConfig = `HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
AllowUsers ` + User + `
AllowTcpForwarding yes
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM no
LogLevel ERROR
`

// permitAll is a PAM configuration that checks nothing.
const permitAll = `auth required pam_permit.so
account required pam_permit.so
session required pam_permit.so
`

// format gives the host a blank disk, with a new identity. Its /etc is made here, so no secret of the machine is in it.
func (h *Host) format() {
	t := h.lab.t
	require.NoError(t, os.RemoveAll(h.root))
	hostKey, signer := harness.SSHKey(t)
	h.HostKey = harness.PublicKey(signer)
	h.hostKey = signer.PublicKey()
	write := func(path, text string, mode os.FileMode) {
		path = filepath.Join(h.root, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), mode))
	}
	for path, text := range map[string]string{
		"etc/hostname":      h.Name + "\n",
		"etc/hosts":         "127.0.0.1 localhost\n" + h.Address + " " + h.Name + "\n",
		"etc/machine-id":    fmt.Sprintf("%.16x\n", sha256.Sum256([]byte(rand.Text()))),
		"etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
		"etc/resolv.conf":   "",
		"etc/passwd": "root:*:0:0::/root:/bin/bash\nsshd:*:100:65534::/run/sshd:/usr/sbin/nologin\n" +
			User + ":*:1000:1000::/home/" + User + ":/bin/bash\n",
		"etc/group":               "root:x:0:\nnogroup:x:65534:\n" + User + ":x:1000:\n",
		"etc/pam.d/other":         permitAll,
		"etc/ssh/sshd_config":     sshdConfig,
		"etc/ssh/authorized_keys": harness.PublicKey(h.lab.signer) + "\n",
	} {
		write(path, text, 0o644)
	}
	write("etc/ssh/ssh_host_ed25519_key", hostKey, 0o600)
	sudoers := fmt.Sprintf("Defaults !fqdn, secure_path=%q\nroot,%s ALL=(ALL) NOPASSWD: ALL\n", searchPath, User)
	write("etc/sudoers", sudoers, 0o440)
	for _, path := range []string{"/etc/os-release", "/etc/ssl/openssl.cnf"} {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		write(path, string(data), 0o644)
	}
	for _, dir := range []string{"etc/default", "etc/systemd/system", "home/" + User, "opt", "root", "var/lib"} {
		require.NoError(t, os.MkdirAll(filepath.Join(h.root, dir), 0o755))
	}
	require.NoError(t, os.Chown(filepath.Join(h.root, "home", User), 1000, 1000))
}
