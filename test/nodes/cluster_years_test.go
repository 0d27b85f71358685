//go:build nodes && nodeslong && linux

package nodes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/version"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

// earlierSlipway may name the command of an earlier release, which then builds and upgrades the cluster.
const earlierSlipway = "SLIPWAY_EARLIER_BINARY"

// renewAsTheTimerDoes runs the command of the timer's service.
const renewAsTheTimerDoes = `$(sed -n 's/^ExecStart=//p' /etc/systemd/system/slipway-renew.service)`

// halfAYearPasses reissues one certificate with 30 days left. It is the one from which the renewal tells if it is due.
const halfAYearPasses = `cd /etc/kubernetes/pki
openssl x509 -x509toreq -in apiserver-kubelet-client.crt -key apiserver-kubelet-client.key -copy_extensions copy |
  openssl x509 -req -CA ca.crt -CAkey ca.key -copy_extensions copy -days 30 -out aged.crt
mv aged.crt apiserver-kubelet-client.crt`

func TestCertificatesRenewAfterTwoUpgrades(t *testing.T) {
	planes := []string{"c1", "c2"} // one runs `kubeadm upgrade apply`, and the other `kubeadm upgrade node`
	c := newCluster(t, lab.NewKubernetes, "c1", "c2", "w1")
	c.timeout = "20m"
	c.Timeout = time.Hour
	c.Binary = cmp.Or(os.Getenv(earlierSlipway), harness.Binary)
	c.up()
	uid := c.uid()
	canary := c.put("canary", "planted-canary")

	for _, next := range lab.LaterKubernetes {
		began := time.Now()
		c.version = next
		c.up()
		t.Logf("the upgrade to %s: %s", next, time.Since(began).Round(time.Second))
		for _, name := range planes {
			assert.Equal(t, "v"+next, c.apiVersionOf(name), name)
		}
		c.assertHas(canary)
	}

	if c.Binary == harness.Binary {
		for _, name := range planes {
			assert.Contains(t, c.host(name).Run(t, "grep image: /etc/kubernetes/manifests/etcd.yaml"), "etcd:3.6.16-0",
				"etcd 3.7 takes over only from 3.6.11 or later")
		}
	} else {
		for _, name := range planes {
			c.host(name).Run(t, halfAYearPasses)
			_, err := c.host(name).Try(t.Context(), renewAsTheTimerDoes)
			t.Logf("the earlier release's renewal: %v", err)
		}
		c.Binary = harness.Binary
		const controlPlane = "pgrep -x 'etcd|kube-apiserver|kube-controller|kube-scheduler'"
		before := c.host("c1").Run(t, controlPlane)
		c.up()
		assert.Equal(t, before, c.host("c1").Run(t, controlPlane), "no control plane restarts")
	}

	for _, name := range planes {
		c.assertRenews(name)
	}
	c.assertHas(canary)
	c.put("after-the-renewal", "")

	require.Empty(t, c.host("w1").Run(t, "runc"))
	c.kubeadm = "containerd: " + lab.EarlierContainerd + ", runc: " + lab.EarlierRunc
	c.up()
	for _, name := range c.nodes {
		assert.Equal(t, lab.EarlierRunc, c.host(name).Run(t, "runc"), name)
	}
	assert.Equal(t, uid, c.uid())
	c.up().AssertEmpty(t)
	assert.NotRegexp(t, "mends that|kept as it was", c.Run("refresh"))
}

func (c *cluster) apiVersionOf(name string) string {
	var info version.Info
	out := c.host(name).Run(c.t, getRaw+"/version")
	require.NoError(c.t, json.Unmarshal([]byte(out), &info))
	return info.GitVersion
}

// assertRenews judges by what the API server and etcd serve, and not by their files.
func (c *cluster) assertRenews(name string) {
	t := c.t
	host := c.host(name)
	before := map[string]*x509.Certificate{}
	for _, port := range []string{"6443", "2379", "2380"} {
		before[port] = servedCertificate(t, net.JoinHostPort(host.Address, port))
	}
	host.Run(t, halfAYearPasses)
	host.Run(t, renewAsTheTimerDoes)
	c.awaitServing(name)
	for port, old := range before {
		renewed := servedCertificate(t, net.JoinHostPort(host.Address, port))
		t.Logf("%s, port %s: ended %s, and now ends %s", name, port, old.NotAfter, renewed.NotAfter)
		assert.True(t, renewed.NotAfter.After(old.NotAfter), "%s serves its old certificate on %s", name, port)
		assert.ElementsMatch(t, old.DNSNames, renewed.DNSNames)
		assert.ElementsMatch(t, old.IPAddresses, renewed.IPAddresses)
	}
	host.Run(t, "openssl x509 -in /etc/kubernetes/pki/apiserver-kubelet-client.crt -noout -checkend $((364 * 86400))")
}

func servedCertificate(t *testing.T, address string) *x509.Certificate {
	// etcd ends the handshake of a client without a certificate, but only after it has shown its own.
	var served *x509.Certificate
	record := func(state tls.ConnectionState) error {
		served = state.PeerCertificates[0]
		return nil
	}
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, VerifyConnection: record}}
	harness.Eventually(t, "the certificate of "+address, func(ctx context.Context) error {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			return conn.Close()
		}
		if served != nil {
			return nil
		}
		return err
	})
	return served
}
