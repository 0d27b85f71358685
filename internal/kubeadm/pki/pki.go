// Package pki makes a cluster's root keys, and the certificates that are signed with them.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// adminGroup is the group that kubeadm binds to the role cluster-admin. Unlike system:masters, it can be unbound.
const adminGroup = "kubeadm:cluster-admins"

// Pair is a certificate or a public key, with its private key. Both are in PEM.
type Pair struct {
	Public  string `json:"public"`
	Private string `json:"private"`
}

// NewAuthority makes a CA that lasts ten years.
func NewAuthority(name string) (Pair, error) {
	var selfSigned Pair
	return selfSigned.Sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotAfter:              time.Now().AddDate(10, 0, 0),
		IsCA:                  true,
		MaxPathLenZero:        true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})
}

// Client issues a client certificate.
func (p Pair) Client(user, group string, lifetime time.Duration) (Pair, error) {
	return p.Sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{group}},
		NotAfter:    time.Now().Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// Sign makes a new key, and a certificate for it from the template, whose NotBefore it sets. With the zero Pair, the
// new key signs its own certificate.
func (p Pair) Sign(template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	// The certificate is dated back, so that a host whose clock is behind accepts it too.
	template.NotBefore = time.Now().Add(-time.Hour)

	issuer := template
	var issuerKey crypto.PrivateKey = key
	if p != (Pair{}) {
		authority, err := p.Parsed()
		if err != nil {
			return Pair{}, err
		}
		issuer = authority.Leaf
		issuerKey = authority.PrivateKey
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		return Pair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{Public: encodePEM("CERTIFICATE", certificateDER), Private: encodePEM("PRIVATE KEY", keyDER)}, nil
}

// Parsed returns the certificate with its key.
func (p Pair) Parsed() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Public), []byte(p.Private))
}

// Pool returns a pool that holds only this CA.
func (p Pair) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(p.Public))
	return pool
}

// ClientTLS returns settings that trust only this CA, and that log in as an administrator. The client certificate is
// new, lasts longer than any run and is stored nowhere.
func (p Pair) ClientTLS() (*tls.Config, error) {
	client, err := p.Client("slipway", adminGroup, 7*24*time.Hour)
	if err != nil {
		return nil, err
	}
	certificate, err := client.Parsed()
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: p.Pool(), Certificates: []tls.Certificate{certificate}}, nil
}

func encodePEM(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}
