package sshclient_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestHostKeysArePinned(t *testing.T) {
	t.Parallel()
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	firstKey, secondKey := signerOf(t, newEd25519Key(t)), signerOf(t, rsaKey)

	tests := map[string]struct {
		pinned string
		// want is the key in the connection's route, or empty if the host is refused.
		want string
	}{
		"first contact learns the key": {want: publicKeyOf(firstKey)},
		"the same key":                 {pinned: publicKeyOf(firstKey), want: publicKeyOf(firstKey)},
		"the host's second key":        {pinned: publicKeyOf(secondKey), want: publicKeyOf(secondKey)},
		"another key":                  {pinned: publicKeyOf(signerOf(t, newEd25519Key(t)))},
		"a key of another type":        {pinned: publicKeyOf(signerOf(t, ecdsaKey))},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			sshd := (&server{hostKeys: []ssh.Signer{firstKey, secondKey}}).start(t)
			route := routeAs("admin")
			route.HostKey = test.pinned
			conn, err := sshd.connect(t, route)
			if test.want == "" {
				assert.ErrorIs(t, err, sshclient.ErrHostKey)
				assert.Zero(t, sshd.logins.Load(), "no login is tried on the wrong host")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.want, conn.Route.HostKey)
		})
	}
}

func TestABastionLeadsToTheHostAndIsPinnedToo(t *testing.T) {
	t.Parallel()
	host := (&server{}).start(t)
	bastion := (&server{behind: map[string]*server{"host.test:22": host}}).start(t)
	route := routeAs("admin")
	route.Via = &protocol.Route{Address: "bastion.test", Port: 22, User: "admin"}

	conn, err := bastion.connect(t, route)
	require.NoError(t, err)
	assert.Equal(t, publicKeyOf(host.hostKeys[0]), conn.Route.HostKey)
	assert.Equal(t, publicKeyOf(bastion.hostKeys[0]), conn.Route.Via.HostKey)
	assert.Empty(t, route.Via.HostKey, "the caller's route is left alone")

	route.Via.HostKey = publicKeyOf(host.hostKeys[0])
	_, err = bastion.connect(t, route)
	assert.ErrorIs(t, err, sshclient.ErrHostKey)
	assert.ErrorContains(t, err, "the bastion: admin@bastion.test:22")
}

func TestAScriptRunsAsRootFromStandardInput(t *testing.T) {
	t.Parallel()
	echo := func(command string, channel ssh.Channel) uint32 {
		_, _ = io.WriteString(channel, command+" <<< ")
		_, _ = io.Copy(channel, channel)
		return 0
	}
	sshd := (&server{run: echo}).start(t)
	outputs := map[string]string{
		"root":  "timeout -k 10 90 bash -s -- join <<< token=secret",
		"admin": "sudo -n timeout -k 10 90 bash -s -- join <<< token=secret",
	}
	for user, want := range outputs {
		conn, err := sshd.connect(t, routeAs(user))
		require.NoError(t, err)
		var stdout strings.Builder
		require.NoError(t, conn.Run(t.Context(), "join", strings.NewReader("token=secret"), 90*time.Second, &stdout))
		assert.Equal(t, want, stdout.String())
	}
}

func TestAFailedScriptGivesItsExitStatusAndStandardError(t *testing.T) {
	t.Parallel()
	fail := func(_ string, channel ssh.Channel) uint32 {
		_, _ = io.WriteString(channel.Stderr(), "no space left\n")
		return 3
	}
	conn, err := (&server{run: fail}).start(t).connect(t, routeAs("admin"))
	require.NoError(t, err)

	err = conn.Run(t.Context(), "install", strings.NewReader(""), time.Minute, io.Discard)
	var exit *ssh.ExitError
	require.ErrorAs(t, err, &exit)
	assert.Equal(t, 3, exit.ExitStatus())
	assert.ErrorContains(t, err, "no space left")
	assert.True(t, conn.Alive(), "the connection can be used again")
}

func TestAScriptThatHangsEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hang := func(string, ssh.Channel) uint32 {
		cancel()
		select {
		case <-t.Context().Done():
		case <-time.After(30 * time.Second):
		}
		return 0
	}
	conn, err := (&server{run: hang}).start(t).connect(t, routeAs("admin"))
	require.NoError(t, err)

	err = conn.Run(ctx, "upgrade", strings.NewReader(""), time.Minute, io.Discard)
	assert.ErrorIs(t, err, context.Canceled)
	var exit *ssh.ExitError
	assert.NotErrorAs(t, err, &exit, "the script was not seen to end")
	assert.False(t, conn.Alive())
}

func TestALoginToASilentServerEndsAtItsDeadline(t *testing.T) {
	t.Parallel()
	// The kernel completes the connection, but nobody ever accepts it.
	silent := &server{address: listen(t).Addr().String()}
	key := newPrivateKey(t)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := sshclient.Connect(ctx, silent.dial, routeAs("admin"), key)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
