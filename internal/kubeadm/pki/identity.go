package pki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// Identity holds the root keys, which make a cluster the same cluster on any servers. Its JSON form is in users' state.
type Identity struct {
	CA             Pair `json:"ca"`
	FrontProxyCA   Pair `json:"frontProxyCA"`
	EtcdCA         Pair `json:"etcdCA"`
	ServiceAccount Pair `json:"serviceAccount"`
	// EncryptionKey encrypts Secrets in etcd.
	EncryptionKey []byte `json:"encryptionKey"`
}

// NewIdentity makes the keys of a new cluster.
func NewIdentity() (Identity, error) {
	ca, err := NewAuthority("kubernetes")
	if err != nil {
		return Identity{}, err
	}
	frontProxyCA, err := NewAuthority("front-proxy-ca")
	if err != nil {
		return Identity{}, err
	}
	etcdCA, err := NewAuthority("etcd-ca")
	if err != nil {
		return Identity{}, err
	}
	serviceAccount, err := newServiceAccountKey()
	if err != nil {
		return Identity{}, err
	}
	encryptionKey := make([]byte, 32)
	if _, err := rand.Read(encryptionKey); err != nil {
		return Identity{}, err
	}
	return Identity{
		CA:             ca,
		FrontProxyCA:   frontProxyCA,
		EtcdCA:         etcdCA,
		ServiceAccount: serviceAccount,
		EncryptionKey:  encryptionKey,
	}, nil
}

// newServiceAccountKey makes the key that signs tokens. It is RSA, because every verifier of tokens supports that.
func newServiceAccountKey() (Pair, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return Pair{}, err
	}
	publicDER, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return Pair{}, err
	}
	privatePEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{Public: encodePEM("PUBLIC KEY", publicDER), Private: string(privatePEM)}, nil
}

// Parse reads an identity's JSON form. Its error never quotes the text, which is secret.
func Parse(text string) (Identity, error) {
	var identity Identity
	err := json.Unmarshal([]byte(text), &identity)
	if err != nil || identity.CA.Private == "" {
		return Identity{}, errors.New("the cluster's keys cannot be read")
	}
	return identity, nil
}

// Fingerprint returns the SHA-256 of the CA's certificate file. Every host of the cluster has that file, and so can
// show which cluster it belongs to.
func (id Identity) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id.CA.Public)))
}

// Kubeconfig issues a kubeconfig for an administrator. name is used for its cluster, user and context.
func (id Identity) Kubeconfig(name, server string, lifetime time.Duration) (string, error) {
	admin, err := id.CA.Client("slipway-admin", adminGroup, lifetime)
	if err != nil {
		return "", err
	}
	cluster := &clientcmdapi.Cluster{Server: server, CertificateAuthorityData: []byte(id.CA.Public)}
	user := &clientcmdapi.AuthInfo{ClientCertificateData: []byte(admin.Public), ClientKeyData: []byte(admin.Private)}
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return string(text), err
}
