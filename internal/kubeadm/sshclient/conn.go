// Package sshclient connects to a host by SSH, with the host's key pinned, and runs scripts on it as root.
package sshclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// Dialer opens network connections.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

const (
	dialTimeout       = 10 * time.Second
	handshakeTimeout  = 30 * time.Second
	keepAliveInterval = 20 * time.Second
	keepAliveTimeout  = 3 * keepAliveInterval
	// exitGrace is how long a host has, after a script's timeout, to end the script and report that.
	exitGrace = 30 * time.Second
)

// Conn is an open connection to a host. Close it after use.
type Conn struct {
	// Route is the route that was asked for, with the host keys that were shown on the way.
	Route   protocol.Route
	client  *ssh.Client
	bastion *Conn
}

// Connect makes one attempt to log in. If the host has refused this key a short while ago, it repeats that refusal
// without trying. A nil dial connects directly, or through the proxy in ALL_PROXY.
func Connect(ctx context.Context, dial Dialer, route protocol.Route, privateKey string) (*Conn, error) {
	if dial == nil {
		dial = proxy.Dial
	}
	conn := &Conn{Route: route}
	if route.Via != nil {
		bastion, err := Connect(ctx, dial, *route.Via, privateKey)
		if err != nil {
			return nil, fmt.Errorf("the bastion: %w", err)
		}
		conn.bastion = bastion
		conn.Route.Via = &bastion.Route
		dial = bastion.Dial
	}

	address := net.JoinHostPort(route.Address, strconv.Itoa(route.Port))
	login := func() error { return conn.login(ctx, dial, address, privateKey) }
	if err := limiterFor(route, privateKey).run(ctx, login); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s@%s: %w", route.User, address, err)
	}
	go conn.keepAlive()
	return conn, nil
}

func (c *Conn) login(ctx context.Context, dial Dialer, address, privateKey string) error {
	signer, err := ssh.ParsePrivateKey([]byte(privateKey))
	if err != nil {
		// The parser's own error is left out, so that nothing of the key can reach a log.
		return errors.New("the SSH private key cannot be read")
	}
	pin := &hostKeyPin{key: c.Route.HostKey}
	config := &ssh.ClientConfig{
		User:              c.Route.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: pin.algorithms(),
		HostKeyCallback:   pin.check,
	}

	dialCtx, cancelDial := context.WithTimeout(ctx, dialTimeout)
	defer cancelDial()
	socket, err := dial(dialCtx, "tcp", address)
	if err != nil {
		return err
	}

	// A socket that leads through a bastion does not support deadlines, so it is closed when the time is up.
	handshakeCtx, cancelHandshake := context.WithTimeout(ctx, handshakeTimeout)
	defer cancelHandshake()
	stopWatching := context.AfterFunc(handshakeCtx, func() { _ = socket.Close() })
	defer stopWatching()

	conn, channels, requests, err := ssh.NewClientConn(socket, address, config)
	_, noCommonAlgorithm := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	if noCommonAlgorithm && c.Route.HostKey != "" {
		return fmt.Errorf("%w to another type: %w", ErrHostKey, err)
	}
	if err != nil {
		return errors.Join(err, handshakeCtx.Err())
	}
	c.client = ssh.NewClient(conn, channels, requests)
	c.Route.HostKey = pin.key
	return nil
}

// keepAlive keeps firewalls from dropping an idle connection, and closes a dead one. It returns once the connection
// has ended.
func (c *Conn) keepAlive() {
	for c.Alive() {
		time.Sleep(keepAliveInterval)
	}
}

// Alive reports whether the server still answers. If the server stays silent, it closes the connection.
func (c *Conn) Alive() bool {
	watchdog := time.AfterFunc(keepAliveTimeout, c.Close)
	defer watchdog.Stop()
	const wantReply = true
	_, _, err := c.client.SendRequest("keepalive@openssh.com", wantReply, nil)
	return err == nil
}

// Dial is a [Dialer] whose connections start at the host.
func (c *Conn) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.client.DialContext(ctx, network, address)
}

// Close ends the connection. A script that is running on the host goes on.
func (c *Conn) Close() {
	// The bastion goes first. Closing the inner connection writes to the bastion's, which blocks if that one is dead.
	if c.bastion != nil {
		c.bastion.Close()
	}
	if c.client != nil {
		_ = c.client.Close()
	}
}

// Run runs a Bash script as root. The script goes to standard input, so that no command line shows any of it; name
// only labels the process. The host ends the script after the timeout. If the script fails, the error wraps an
// [*ssh.ExitError] and holds what the script wrote to standard error. If ctx ends first, Run closes the connection.
func (c *Conn) Run(ctx context.Context, name string, script io.Reader, timeout time.Duration, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout+exitGrace)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, c.Close)
	defer stopWatching()

	session, err := c.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	var stderr bytes.Buffer
	session.Stdin = script
	session.Stdout = stdout
	session.Stderr = &stderr

	command := fmt.Sprintf("timeout -k 10 %d bash -s -- %s", int(timeout.Seconds()), name)
	if c.Route.User != "root" {
		command = "sudo -n " + command
	}
	if err := session.Run(command); err != nil {
		return errors.Join(err, ctx.Err(), textAsError(stderr.String()))
	}
	return nil
}

// textAsError returns nil for a blank text.
func textAsError(text string) error {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	return errors.New(text)
}
