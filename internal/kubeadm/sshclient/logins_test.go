package sshclient_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
)

func startSlowServer(t *testing.T) *server {
	t.Helper()
	return (&server{loginDelay: 50 * time.Millisecond}).start(t)
}

func logInAndOut(ctx context.Context, sshd *server, user, privateKey string) error {
	conn, err := sshclient.Connect(ctx, sshd.dial, routeAs(user), privateKey)
	if err != nil {
		return err
	}
	conn.Close()
	return nil
}

func TestManyLoginsAtOnceStayUnderMaxStartups(t *testing.T) {
	t.Parallel()
	sshd := startSlowServer(t)
	key := newPrivateKey(t)
	var logins sync.WaitGroup
	for range 4 * maxStartups {
		logins.Go(func() { assert.NoError(t, logInAndOut(t.Context(), sshd, "admin", key)) })
	}
	logins.Wait()
}

func TestARefusedKeyIsNotShownAgainAtOnce(t *testing.T) {
	t.Parallel()
	sshd := startSlowServer(t)
	key := newPrivateKey(t)
	var logins sync.WaitGroup
	for range 12 {
		logins.Go(func() {
			assert.ErrorContains(t, logInAndOut(t.Context(), sshd, "stranger", key), "unable to authenticate")
		})
	}
	logins.Wait()
	assert.EqualValues(t, 1, sshd.refusals.Load())
	assert.NoError(t, logInAndOut(t.Context(), sshd, "admin", key), "another user's login is not held up")
}
