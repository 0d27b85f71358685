//go:build nodes && linux

package nodes

import (
	"crypto/rand"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

// This test only reads the limits of a host, and never tries to break them. If they were missing, an attempt would
// take the machine down.
func TestSeal(t *testing.T) {
	l := lab.New(t)
	a := l.Host("a")
	b := l.Host("b")

	t.Run("namespaces are its own", func(t *testing.T) {
		for _, kind := range []string{"net", "pid", "mnt", "uts", "ipc"} {
			path := "/proc/self/ns/" + kind
			ours, err := os.Readlink(path)
			require.NoError(t, err)
			assert.NotContains(t, []string{ours, b.Run(t, "readlink "+path)}, a.Run(t, "readlink "+path))
		}
		assert.Equal(t, "a", a.Run(t, "hostname"))
	})

	t.Run("no process can gain a capability over the machine", func(t *testing.T) {
		var harmless uint64
		for _, capability := range []int{
			unix.CAP_AUDIT_WRITE, unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID,
			unix.CAP_KILL, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SYS_CHROOT,
		} {
			harmless |= 1 << capability
		}
		// Everything in a host descends from process 1.
		sets := strings.Fields(a.Run(t, `sed -n 's/^Cap...:\t//p' /proc/1/status /proc/self/status`))
		require.Len(t, sets, 10)
		for _, set := range sets {
			held, err := strconv.ParseUint(set, 16, 64)
			require.NoError(t, err)
			assert.Zerof(t, held&^harmless, "capabilities %s", set)
		}
	})

	t.Run("only its own disk and memory are writable", func(t *testing.T) {
		writable := map[string]string{}
		for line := range strings.Lines(a.Run(t, "cat /proc/self/mounts")) {
			if fields := strings.Fields(line); !strings.HasPrefix(fields[3], "ro,") {
				writable[fields[1]] = fields[2]
			}
		}
		want := map[string]string{"/": "tmpfs", "/usr/local": "tmpfs", "/run": "tmpfs", "/dev": "tmpfs"}
		assert.Equal(t, want, writable)
		for _, path := range []string{"/sys", "/proc/sys"} {
			assert.Regexp(t, "^ro,", a.Run(t, "findmnt -no VFS-OPTIONS --target "+path), path)
		}
		assert.Equal(t, "fd full null random stderr stdin stdout tty urandom zero", a.Run(t, "echo $(ls /dev)"))
	})

	t.Run("files stay inside", func(t *testing.T) {
		assert.Empty(t, a.Run(t, "ls -A /usr/local/bin"))
		a.Run(t, "test ! -e "+harness.Root)
		name := rand.Text()
		for _, dir := range []string{"/", "/etc/", "/tmp/", "/run/", "/var/lib/", "/usr/local/bin/"} {
			a.Run(t, "touch "+dir+name)
			assert.NoFileExists(t, dir+name)
			b.Run(t, "test ! -e "+dir+name)
		}
	})

	t.Run("the network has no way out", func(t *testing.T) {
		links, err := net.Interfaces()
		require.NoError(t, err)
		for _, link := range links {
			if link.Flags&net.FlagUp != 0 {
				assert.Regexp(t, `^(lo|lab[-\d]+)$`, link.Name)
			}
		}
	})
}
