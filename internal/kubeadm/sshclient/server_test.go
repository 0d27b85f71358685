package sshclient_test

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// maxStartups is the number of unfinished logins at which sshd begins to drop connections by default.
const maxStartups = 10

// server is an SSH server on loopback. It lets admin and root in with any key, and runs no real command.
type server struct {
	// loginDelay stands for the round trips of a login.
	loginDelay time.Duration
	// hostKeys is one new Ed25519 key if it is left empty.
	hostKeys []ssh.Signer
	// run answers a command, and returns its exit status.
	run func(command string, channel ssh.Channel) uint32
	// behind are the servers that this one forwards to, by the HOST:PORT that a client asks for.
	behind map[string]*server

	address                            string
	unfinishedLogins, logins, refusals atomic.Int32
}

func (s *server) start(t *testing.T) *server {
	t.Helper()
	if len(s.hostKeys) == 0 {
		s.hostKeys = []ssh.Signer{signerOf(t, newEd25519Key(t))}
	}
	config := &ssh.ServerConfig{PublicKeyCallback: s.authenticate}
	for _, key := range s.hostKeys {
		config.AddHostKey(key)
	}
	listener := listen(t)
	s.address = listener.Addr().String()
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(socket, config)
		}
	}()
	return s
}

func (s *server) authenticate(login ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
	if login.User() != "admin" && login.User() != "root" {
		s.refusals.Add(1)
		return nil, errors.New("unknown user")
	}
	s.logins.Add(1)
	return nil, nil
}

func (s *server) serve(socket net.Conn, config *ssh.ServerConfig) {
	defer socket.Close()
	unfinished := s.unfinishedLogins.Add(1)
	time.Sleep(s.loginDelay)
	s.unfinishedLogins.Add(-1)
	if unfinished > maxStartups {
		return
	}
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for channel := range channels {
		if channel.ChannelType() == "session" {
			go s.serveSession(channel)
		} else {
			go s.forward(channel)
		}
	}
}

func (s *server) serveSession(request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	exec := <-requests
	var payload struct{ Command string }
	_ = ssh.Unmarshal(exec.Payload, &payload)
	_ = exec.Reply(true, nil)
	exit := struct{ Status uint32 }{Status: s.run(payload.Command, channel)}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
}

func (s *server) forward(request ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	_ = ssh.Unmarshal(request.ExtraData(), &target)
	address := net.JoinHostPort(target.Host, fmt.Sprint(target.Port))
	next := s.behind[address]
	if next == nil {
		_ = request.Reject(ssh.ConnectionFailed, "no route to "+address)
		return
	}
	socket, err := next.dial(context.Background(), "tcp", address)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	channel, requests, err := request.Accept()
	if err != nil {
		_ = socket.Close()
		return
	}
	go ssh.DiscardRequests(requests)
	var copies sync.WaitGroup
	copies.Go(func() { copyAndClose(socket, channel) })
	copies.Go(func() { copyAndClose(channel, socket) })
	copies.Wait()
}

func copyAndClose(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// dial leads to this server, whatever address is asked for.
func (s *server) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, s.address)
}

// connect logs in with a new key, which gives it a login limiter of its own.
func (s *server) connect(t *testing.T, route protocol.Route) (*sshclient.Conn, error) {
	t.Helper()
	conn, err := sshclient.Connect(t.Context(), s.dial, route, newPrivateKey(t))
	if err == nil {
		t.Cleanup(conn.Close)
	}
	return conn, err
}

func routeAs(user string) protocol.Route {
	return protocol.Route{Address: "host.test", Port: 22, User: user}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newEd25519Key(t *testing.T) ed25519.PrivateKey {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return key
}

func newPrivateKey(t *testing.T) string {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(newEd25519Key(t), "")
	require.NoError(t, err)
	return string(pem.EncodeToMemory(block))
}

func signerOf(t *testing.T, key crypto.Signer) ssh.Signer {
	t.Helper()
	signer, err := ssh.NewSignerFromSigner(key)
	require.NoError(t, err)
	return signer
}

// publicKeyOf returns a host key as a route holds it.
func publicKeyOf(signer ssh.Signer) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
}
