// Package keys holds the resources that generate a key once and keep it in the state.
package keys

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

type generated struct {
	lifecycle.Passive[protocol.Key, protocol.KeyPair]
}

// Schema has nothing immutable, so no edit makes a new key.
func (generated) Schema() lifecycle.Schema { return lifecycle.Schema{Secret: []string{"private"}} }

// SSH is an Ed25519 key for SSH. Its ID is its fingerprint.
type SSH struct{ generated }

// Create makes the key.
func (SSH) Create(_ context.Context, _ string, in protocol.Key) (string, protocol.KeyPair, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	block, err := ssh.MarshalPrivateKey(private, in.Name)
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	authorized, err := ssh.NewPublicKey(public)
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(authorized))) + " " + in.Name
	pair := protocol.KeyPair{Private: string(pem.EncodeToMemory(block)), Public: line}
	return ssh.FingerprintSHA256(authorized), pair, nil
}

// Authority is a self-signed CA that lasts ten years. Its ID is its key ID.
type Authority struct{ generated }

// Create makes the key and its certificate.
func (Authority) Create(_ context.Context, _ string, in protocol.Key) (string, protocol.KeyPair, error) {
	ca, err := pki.NewAuthority(fmt.Sprintf("%.55s local CA", in.Name))
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	parsed, err := ca.Parsed()
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	return fmt.Sprintf("%x", parsed.Leaf.SubjectKeyId), protocol.KeyPair{Private: ca.Private, Public: ca.Public}, nil
}

// Identity is the root keys of a cluster. Its public part is the CA's certificate, and its ID is the CA's
// fingerprint.
type Identity struct{ generated }

// Create makes the keys.
func (Identity) Create(context.Context, string, protocol.Key) (string, protocol.KeyPair, error) {
	id, err := pki.NewIdentity()
	if err != nil {
		return "", protocol.KeyPair{}, err
	}
	text, err := json.Marshal(id)
	return id.Fingerprint(), protocol.KeyPair{Private: string(text), Public: id.CA.Public}, err
}
