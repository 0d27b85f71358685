//go:build nodes && linux

package nodes

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

func TestLabHostComesBack(t *testing.T) {
	l := lab.New(t)
	h := l.Host("a")
	h.Run(t, `printf '[Service]\nExecStart=/usr/bin/sleep 1000\n' >/etc/systemd/system/idle.service
systemctl enable idle`)
	const (
		bootID    = "cat /proc/sys/kernel/random/boot_id"
		machineID = "cat /etc/machine-id"
	)
	boot := h.Run(t, bootID)
	machine := h.Run(t, machineID)
	key := h.HostKey

	h.Kill()
	_, err := h.Try(t.Context(), "true")
	require.Error(t, err)
	h.Start()
	assert.Equal(t, "active", h.Run(t, "systemctl is-active idle"))
	assert.NotEqual(t, boot, h.Run(t, bootID))
	assert.Equal(t, machine, h.Run(t, machineID))

	l.Reinstall(h)
	assert.Empty(t, h.Run(t, "ls /etc/systemd/system"))
	assert.NotEqual(t, machine, h.Run(t, machineID))
	assert.NotEqual(t, key, h.HostKey)
}

func TestLabBalancerHasNoHairpin(t *testing.T) {
	l := lab.New(t)
	server := l.Host("server")
	other := l.Host("other")
	server.Run(t, `cd /root
openssl req -x509 -newkey ed25519 -nodes -subj /CN=server -keyout key -out cert
cat >/etc/systemd/system/api.service <<'END'
[Service]
ExecStart=/usr/bin/openssl s_server -www -accept 6443 -key /root/key -cert /root/cert
END
systemctl start api`)
	get := fmt.Sprintf("curl -fsSk --max-time 10 https://%s/readyz", l.Endpoint)
	fromOther := func(ctx context.Context) error {
		_, err := other.Try(ctx, get)
		return err
	}
	require.NoError(t, wait.For(t.Context(), "the balancer to find the server", time.Minute, fromOther))
	_, err := server.Try(t.Context(), get)
	assert.ErrorContains(t, err, "curl: (35)", "the balancer should hang up")
}
