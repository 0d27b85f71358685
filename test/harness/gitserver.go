package harness

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// GitServer serves one repository over SSH, to one key.
type GitServer struct {
	t testing.TB
	// Dir is the repository's work tree.
	Dir             string
	URL, KnownHosts string
	authorized      atomic.Pointer[[]byte]
}

// NewGitServer starts a server on loopback. It accepts no key until [GitServer.Authorize] is called.
func NewGitServer(t testing.TB) *GitServer {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return NewGitServerOn(t, listener)
}

// NewGitServerOn is [NewGitServer] on the caller's listener.
func NewGitServerOn(t testing.TB, listener net.Listener) *GitServer {
	t.Helper()
	_, signer := SSHKey(t)
	address := listener.Addr().String()
	s := &GitServer{
		t:          t,
		Dir:        t.TempDir(),
		URL:        "ssh://git@" + address + "/fleet",
		KnownHosts: knownhosts.Line([]string{address}, signer.PublicKey()),
	}
	s.git("init", "--initial-branch=main")
	config := &ssh.ServerConfig{PublicKeyCallback: s.checkKey}
	config.AddHostKey(signer)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn, config)
		}
	}()
	return s
}

func (s *GitServer) checkKey(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
	authorized := s.authorized.Load()
	if authorized == nil || !bytes.Equal(*authorized, offered.Marshal()) {
		return nil, errors.New("unknown key")
	}
	return &ssh.Permissions{}, nil
}

// Authorize makes the server accept the key of an authorized_keys line.
func (s *GitServer) Authorize(line string) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	require.NoError(s.t, err)
	s.authorized.Store(new(key.Marshal()))
}

// Commit adds files to the main branch.
func (s *GitServer) Commit(files map[string]string) {
	WriteFiles(s.t, s.Dir, files)
	s.git("add", "--all")
	s.git("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false",
		"commit", "--message=Change")
}

func (s *GitServer) git(args ...string) {
	out, err := exec.CommandContext(s.t.Context(), "git", append([]string{"-C", s.Dir}, args...)...).CombinedOutput()
	require.NoError(s.t, err, string(out))
}

func (s *GitServer) serve(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, sessions, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			fetch := request.Type == "exec" && strings.Contains(string(request.Payload), "git-upload-pack")
			_ = request.Reply(fetch, nil)
			if fetch {
				s.uploadPack(channel)
			}
		}
	}
}

func (s *GitServer) uploadPack(channel ssh.Channel) {
	defer channel.Close()
	cmd := exec.CommandContext(s.t.Context(), "git", "upload-pack", s.Dir)
	cmd.Stdout = channel
	// With the channel itself as its input, Run would wait for the client to stop sending.
	stdin, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			_, _ = io.Copy(stdin, channel)
			stdin.Close()
		}()
	}
	if err := cmd.Run(); err == nil {
		_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
	}
}
