//go:build addons

package addons

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestCoreDNSAnswersAHostEntry(t *testing.T) {
	t.Parallel()
	coredns := harness.CondaTool(t, "coredns", "coredns", "1.8.4")
	project := harness.NewProject(t, "sandbox", harness.BareSandbox)
	project.Run("up")
	cluster, port := project.Objects(), harness.FreePort(t)
	// The whoami plugin comes after hosts, and answers whatever falls through.
	theirs := fmt.Sprintf("# theirs\n.:%d {\n    bind 127.0.0.1\n    whoami\n}\n", port)
	reset := func() {
		cluster.ApplyYAML(fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data: {Corefile: %q}`, theirs))
	}
	reset()
	withEntry := strings.Replace(harness.BareSandbox, "sandbox", "sandbox, dnsHosts: {git.example.com: 192.0.2.7}", 1)
	project.Configure(withEntry)
	project.Run("up")
	project.Run("up").AssertEmpty(t)
	reset()
	assert.Equal(t, []string{"update DNSHosts cluster-dns-hosts"}, project.Run("up").Steps(), "lost entries come back")

	harness.Start(t, nil, coredns, "-conf", project.WriteFile("Corefile", cluster.Corefile()))
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, harness.Loopback(port))
	}}
	var addresses []string
	harness.Eventually(t, "CoreDNS to answer", func(ctx context.Context) error {
		var err error
		addresses, err = resolver.LookupHost(ctx, "git.example.com.")
		return err
	})
	assert.Equal(t, []string{"192.0.2.7"}, addresses)
	_, err := resolver.LookupHost(t.Context(), "other.example.com.")
	var dnsErr *net.DNSError
	require.ErrorAs(t, err, &dnsErr)
	assert.True(t, dnsErr.IsNotFound, "other names must fall through, and not fail: %v", err)

	project.Configure(harness.BareSandbox)
	project.Run("up")
	assert.Equal(t, theirs, cluster.Corefile())
}
