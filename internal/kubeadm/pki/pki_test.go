package pki_test

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
)

func verifyClient(certificate *x509.Certificate, ca pki.Pair, at time.Time) error {
	_, err := certificate.Verify(x509.VerifyOptions{
		Roots:       ca.Pool(),
		KeyUsages:   []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		CurrentTime: at,
	})
	return err
}

func TestAKubeconfigLogsInAsAnAdministratorForItsLifetime(t *testing.T) {
	identity, err := pki.NewIdentity()
	require.NoError(t, err)
	text, err := identity.Kubeconfig("prod", "https://api.test:6443", 24*time.Hour)
	require.NoError(t, err)

	client, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, "https://api.test:6443", client.Host)
	assert.Equal(t, identity.CA.Public, string(client.CAData))
	admin, err := pki.Pair{Public: string(client.CertData), Private: string(client.KeyData)}.Parsed()
	require.NoError(t, err)
	assert.Equal(t, []string{"kubeadm:cluster-admins"}, admin.Leaf.Subject.Organization)
	assert.False(t, admin.Leaf.IsCA)

	now := time.Now()
	assert.NoError(t, verifyClient(admin.Leaf, identity.CA, now.Add(23*time.Hour)))
	assert.NoError(t, verifyClient(admin.Leaf, identity.CA, now.Add(-30*time.Minute)), "a clock that is behind")
	assert.Error(t, verifyClient(admin.Leaf, identity.CA, now.Add(25*time.Hour)), "after its lifetime")
	assert.Error(t, verifyClient(admin.Leaf, identity.EtcdCA, now), "it does not open etcd")
	assert.Error(t, verifyClient(admin.Leaf, identity.FrontProxyCA, now), "it cannot pose as the front proxy")
}

func TestClientTLSTrustsOnlyItsOwnAuthority(t *testing.T) {
	ca, err := pki.NewAuthority("etcd-ca")
	require.NoError(t, err)
	config, err := ca.ClientTLS()
	require.NoError(t, err)
	assert.True(t, ca.Pool().Equal(config.RootCAs))
	require.Len(t, config.Certificates, 1)
	assert.NoError(t, verifyClient(config.Certificates[0].Leaf, ca, time.Now()))
}

func TestAnIdentityIsReadAsTheStateHoldsIt(t *testing.T) {
	identity, err := pki.Parse(`{
		"ca": {"public": "abc", "private": "1"},
		"frontProxyCA": {"private": "2"},
		"etcdCA": {"private": "3"},
		"serviceAccount": {"private": "4"},
		"encryptionKey": "NQ=="
	}`)
	require.NoError(t, err)
	assert.Equal(t, pki.Identity{
		CA:             pki.Pair{Public: "abc", Private: "1"},
		FrontProxyCA:   pki.Pair{Private: "2"},
		EtcdCA:         pki.Pair{Private: "3"},
		ServiceAccount: pki.Pair{Private: "4"},
		EncryptionKey:  []byte("5"),
	}, identity)
	// A host gets the same value from sha256sum.
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", identity.Fingerprint())
}

func TestADamagedIdentityIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{"", "{}", `{"ca": {"private": "secret"`} {
		_, err := pki.Parse(text)
		assert.EqualError(t, err, "the cluster's keys cannot be read", text)
	}
}
