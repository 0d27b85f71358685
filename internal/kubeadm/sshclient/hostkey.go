package sshclient

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ErrHostKey means that another machine has answered than the one whose key is pinned. Nothing was sent to it.
var ErrHostKey = errors.New("the host key has changed")

// hostKeyPin holds a host to one key. If it has none yet, it trusts the first that it is shown.
type hostKeyPin struct {
	// key is in the form of authorized_keys, without a comment.
	key string
}

// check is an [ssh.HostKeyCallback].
func (p *hostKeyPin) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	shown := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	if p.key == "" {
		p.key = shown
	}
	if shown != p.key {
		return fmt.Errorf("%w to %s", ErrHostKey, ssh.FingerprintSHA256(key))
	}
	return nil
}

// algorithms returns the host key algorithms to offer. Offering only the pinned key's makes a server with several
// keys show that one.
func (p *hostKeyPin) algorithms() []string {
	keyType, _, _ := strings.Cut(p.key, " ")
	switch keyType {
	case "":
		return []string{
			ssh.KeyAlgoED25519,
			ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
			ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
		}
	case ssh.KeyAlgoRSA:
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	default:
		return []string{keyType}
	}
}
