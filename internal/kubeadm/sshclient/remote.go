// Package sshclient reaches a host by SSH, with its key pinned, and runs scripts on it as root.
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

// Dialer opens connections.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// ErrHostKey tells that another machine answered. It was sent nothing.
var ErrHostKey = errors.New("the host key has changed")

const (
	handshakeTimeout = 30 * time.Second
	dialTimeout      = 10 * time.Second
	keepAlive        = 20 * time.Second
)

// Conn is an open connection. Close it.
type Conn struct {
	// Route has the host keys that were shown.
	Route  protocol.Route
	client *ssh.Client
	via    *Conn
}

// Connect tries once, and not at all soon after the key was refused. A nil dial honours ALL_PROXY.
func Connect(ctx context.Context, dial Dialer, route protocol.Route, privateKey string) (*Conn, error) {
	c := &Conn{Route: route}
	if dial == nil {
		dial = proxy.Dial
	}
	if route.Via != nil {
		var err error
		if c.via, err = Connect(ctx, dial, *route.Via, privateKey); err != nil {
			return nil, fmt.Errorf("the bastion: %w", err)
		}
		dial, c.Route.Via = c.via.Dial, &c.via.Route
	}
	address := net.JoinHostPort(route.Address, strconv.Itoa(route.Port))
	login := func() error { return c.handshake(ctx, dial, address, privateKey) }
	if err := loginsTo(route, privateKey).try(ctx, login); err != nil {
		c.Close()
		return nil, fmt.Errorf("%s@%s: %w", route.User, address, err)
	}
	go func() {
		for c.Alive() {
			time.Sleep(keepAlive)
		}
	}()
	return c, nil
}

func (c *Conn) handshake(ctx context.Context, dial Dialer, address, privateKey string) error {
	signer, err := ssh.ParsePrivateKey([]byte(privateKey))
	if err != nil {
		return errors.New("the SSH private key cannot be read")
	}
	pinned := c.Route.HostKey
	config := &ssh.ClientConfig{
		User: c.Route.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyAlgorithms: algorithmsFor(pinned),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			switch shown := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))); {
			case pinned == "":
				pinned = shown
			case shown != pinned:
				return fmt.Errorf("%w to %s", ErrHostKey, ssh.FingerprintSHA256(key))
			}
			return nil
		},
	}
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := dial(dialing, "tcp", address)
	if err != nil {
		return err
	}
	// A connection through a bastion takes no deadline.
	greeting, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(greeting, func() { _ = socket.Close() })()
	conn, channels, requests, err := ssh.NewClientConn(socket, address, config)
	if _, differs := errors.AsType[*ssh.AlgorithmNegotiationError](err); differs && c.Route.HostKey != "" {
		return fmt.Errorf("%w to another type: %w", ErrHostKey, err)
	}
	if err != nil {
		return errors.Join(err, greeting.Err())
	}
	c.client, c.Route.HostKey = ssh.NewClient(conn, channels, requests), pinned
	return nil
}

// algorithmsFor makes a server with several keys show the pinned one.
func algorithmsFor(pinned string) []string {
	rsa := []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	switch kind, _, _ := strings.Cut(pinned, " "); kind {
	case "":
		return append([]string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521}, rsa...)
	case ssh.KeyAlgoRSA:
		return rsa
	default:
		return []string{kind}
	}
}

// Alive asks the server, and closes the connection if that stays silent.
func (c *Conn) Alive() bool {
	defer time.AfterFunc(3*keepAlive, c.Close).Stop()
	_, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil)
	return err == nil
}

// Dial is a [Dialer] whose connections start at the host.
func (c *Conn) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.client.DialContext(ctx, network, address)
}

// Close ends the connection. What runs on the host goes on.
func (c *Conn) Close() {
	if c.via != nil {
		c.via.Close() // first, as closing what it carries would write to it
	}
	if c.client != nil {
		_ = c.client.Close()
	}
}

// Run gives a Bash script to root, on standard input, so that no command line holds any of it. The host ends the
// script after limit. An error of the script's own is an [*ssh.ExitError], with what the script wrote to stderr.
func (c *Conn) Run(ctx context.Context, name string, script io.Reader, limit time.Duration, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, limit+handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.Close)()
	session, err := c.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	command := fmt.Sprintf("timeout -k 10 %d bash -s -- %s", int(limit.Seconds()), name)
	if c.Route.User != "root" {
		command = "sudo -n " + command
	}
	var stderr bytes.Buffer
	session.Stdin, session.Stdout, session.Stderr = script, stdout, &stderr
	if err := session.Run(command); err != nil {
		return errors.Join(err, ctx.Err(), asError(stderr.String()))
	}
	return nil
}

func asError(text string) error {
	if text = strings.TrimSpace(text); text != "" {
		return errors.New(text)
	}
	return nil
}
