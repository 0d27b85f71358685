// Package pki makes a cluster's root keys, and the certificates that are signed with them.
package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// Pair is a PEM certificate, or public key, and its private key.
type Pair struct {
	Public  string `json:"public"`
	Private string `json:"private"`
}

// Identity is what makes a cluster the same cluster. Its JSON form is in users' state.
type Identity struct {
	CA             Pair `json:"ca"`
	FrontProxyCA   Pair `json:"frontProxyCA"`
	EtcdCA         Pair `json:"etcdCA"`
	ServiceAccount Pair `json:"serviceAccount"`
	// EncryptionKey encrypts Secrets in etcd.
	EncryptionKey []byte `json:"encryptionKey"`
}

// NewIdentity makes the keys.
func NewIdentity() (Identity, error) {
	ca, caErr := NewAuthority("kubernetes")
	frontProxy, frontProxyErr := NewAuthority("front-proxy-ca")
	etcd, etcdErr := NewAuthority("etcd-ca")
	signing, signingErr := rsa.GenerateKey(rand.Reader, 2048) // all who verify tokens take RSA
	if err := cmp.Or(caErr, frontProxyErr, etcdErr, signingErr); err != nil {
		return Identity{}, err
	}
	public, publicErr := x509.MarshalPKIXPublicKey(signing.Public())
	private, privateErr := keyutil.MarshalPrivateKeyToPEM(signing)
	id := Identity{
		CA: ca, FrontProxyCA: frontProxy, EtcdCA: etcd,
		ServiceAccount: Pair{encode("PUBLIC KEY", public), string(private)}, EncryptionKey: make([]byte, 32),
	}
	_, err := rand.Read(id.EncryptionKey)
	return id, cmp.Or(publicErr, privateErr, err)
}

// Parse reads an identity's JSON form.
func Parse(text string) (Identity, error) {
	var id Identity
	if json.Unmarshal([]byte(text), &id) != nil || id.CA.Private == "" {
		return Identity{}, errors.New("the cluster's keys cannot be read")
	}
	return id, nil
}

// Fingerprint is the SHA-256 of the CA's file, which every host of the cluster has.
func (id Identity) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id.CA.Public)))
}

// Kubeconfig issues an administrator's access. Unlike system:masters, its group can be unbound.
func (id Identity) Kubeconfig(name, server string, lifetime time.Duration) (string, error) {
	admin, err := id.CA.Client("slipway-admin", "kubeadm:cluster-admins", lifetime)
	if err != nil {
		return "", err
	}
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: []byte(id.CA.Public)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: []byte(admin.Public), ClientKeyData: []byte(admin.Private)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return string(text), err
}

// NewAuthority makes a CA that lasts ten years.
func NewAuthority(name string) (Pair, error) {
	return Pair{}.Sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, MaxPathLenZero: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})
}

// Client issues a client certificate.
func (ca Pair) Client(user, group string, lifetime time.Duration) (Pair, error) {
	return ca.Sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: user, Organization: []string{group}}, NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// Sign makes a key and its certificate. The zero Pair lets that key sign for itself.
func (ca Pair) Sign(template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.NotBefore = time.Now().Add(-time.Hour) // for clocks that lag
	parent, signer := template, crypto.PrivateKey(key)
	if ca != (Pair{}) {
		parsed, err := ca.Parsed()
		if err != nil {
			return Pair{}, err
		}
		parent, signer = parsed.Leaf, parsed.PrivateKey
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return Pair{encode("CERTIFICATE", signed), encode("PRIVATE KEY", private)}, cmp.Or(signErr, keyErr)
}

// Parsed returns the certificate with its key.
func (ca Pair) Parsed() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(ca.Public), []byte(ca.Private))
}

// Pool holds this CA alone.
func (ca Pair) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(ca.Public))
	return pool
}

// ClientTLS trusts this CA alone, and shows a certificate of it that outlasts any run and is stored nowhere.
func (ca Pair) ClientTLS() (*tls.Config, error) {
	client, err := ca.Client("slipway", "kubeadm:cluster-admins", 7*24*time.Hour)
	if err != nil {
		return nil, err
	}
	certificate, err := client.Parsed()
	return &tls.Config{RootCAs: ca.Pool(), Certificates: []tls.Certificate{certificate}}, err
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
