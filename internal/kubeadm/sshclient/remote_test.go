package sshclient_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// maxStartups is the number of unfinished logins at which sshd begins to drop connections, by default.
const maxStartups = 10

// sshd lets the user admin in, and nobody else.
type sshd struct {
	address, key       string
	starting, refusals atomic.Int32
}

func startSSHD(t *testing.T) *sshd {
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	s := &sshd{address: listener.Addr().String(), key: string(pem.EncodeToMemory(block))}
	config := &ssh.ServerConfig{PublicKeyCallback: func(login ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
		if login.User() != "admin" {
			s.refusals.Add(1)
			return nil, errors.New("unknown user")
		}
		return nil, nil
	}}
	config.AddHostKey(signer)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go s.serve(socket, config)
		}
	}()
	return s
}

func (s *sshd) serve(socket net.Conn, config *ssh.ServerConfig) {
	defer socket.Close()
	waiting := s.starting.Add(1)
	time.Sleep(50 * time.Millisecond) // a login takes a few round trips
	s.starting.Add(-1)
	if waiting > maxStartups {
		return
	}
	_, _, requests, err := ssh.NewServerConn(socket, config)
	if err == nil {
		ssh.DiscardRequests(requests)
	}
}

func (s *sshd) login(ctx context.Context, user string) error {
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.address)
	}
	conn, err := sshclient.Connect(ctx, dial, protocol.Route{Address: "127.0.0.1", Port: 22, User: user}, s.key)
	if err == nil {
		conn.Close()
	}
	return err
}

func TestManyLoginsAtOnceStayUnderMaxStartups(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	var logins sync.WaitGroup
	for range 4 * maxStartups {
		logins.Go(func() { assert.NoError(t, s.login(t.Context(), "admin")) })
	}
	logins.Wait()
}

func TestARefusedKeyIsNotShownAgainAtOnce(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	var logins sync.WaitGroup
	for range 12 {
		logins.Go(func() { assert.ErrorContains(t, s.login(t.Context(), "stranger"), "unable to authenticate") })
	}
	logins.Wait()
	assert.EqualValues(t, 1, s.refusals.Load())
	assert.NoError(t, s.login(t.Context(), "admin"), "another login is not held up")
}
