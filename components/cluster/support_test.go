package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func onOneHost(version string, kubeadm config.Kubeadm) config.Cluster {
	return config.Cluster{Provider: "hosts", Version: version, Kubeadm: &kubeadm, Hosts: &config.Hosts{
		PrivateKey: config.Deferred,
		Pools: map[string]config.HostPool{
			"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{"a": {Address: "192.0.2.1"}}},
		},
	}}
}

// warningsWith returns the cluster's warnings that hold a text.
func warningsWith(t *testing.T, settings config.Cluster, text string) string {
	t.Helper()
	r, _ := run(t, settings, "one")
	return strings.Join(slices.DeleteFunc(r.Warnings, func(w string) bool { return !strings.Contains(w, text) }), "\n")
}

func TestTheEndOfAMinorIsWarnedOf(t *testing.T) {
	const lost = ", and gets no security fixes after that. "
	const upgrade = lost + `Set cluster.version to "1.36" to upgrade by one minor.`
	ownImage := config.Cluster{Provider: "kind", Kind: &config.Kind{Image: "example.com/node:1"}}
	unnamed := onOneHost("", config.Kubeadm{})
	for name, c := range map[string]struct {
		today    string
		settings config.Cluster
		want     string
	}{
		"91 days before": {"2026-11-29", unnamed, ""},
		"90 days before": {"2026-11-30", unnamed, "Kubernetes 1.35 ends on 2027-02-28" + upgrade},
		"the last day":   {"2027-02-28", unnamed, "Kubernetes 1.35 ends on 2027-02-28" + upgrade},
		"the day after": {"2027-03-01", onOneHost("1.35.2", config.Kubeadm{}),
			"Kubernetes 1.35 ended on 2027-02-28" + upgrade},
		"a later minor": {"2027-03-01", onOneHost("1.36", config.Kubeadm{}), ""},
		"kind": {"2027-03-01", config.Cluster{Provider: "kind", Version: "1.34"},
			"Kubernetes 1.34 ended on 2026-10-27" + lost +
				`Set cluster.version to "1.35" or later, which rebuilds a kind cluster.`},
		"the newest minor": {"2030-01-01", config.Cluster{Provider: "kind", Version: "1.37"},
			"Kubernetes 1.37 ended on 2027-10-28" + lost + "This Slipway knows no later minor, so upgrade Slipway."},
		"an image of one's own": {"2030-01-01", ownImage, ""},
		"the sandbox":           {"2030-01-01", config.Cluster{Provider: "sandbox"}, ""},
	} {
		t.Setenv(downloads.TodayVariable, c.today)
		assert.Equal(t, c.want, warningsWith(t, c.settings, "security fixes"), name)
	}

	t.Setenv(downloads.TodayVariable, "tomorrow")
	_, err := plantest.Try(func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		_, err := cluster.New(ctx, "one", &cluster.Args{Settings: unnamed})
		return err
	})
	assert.ErrorContains(t, err, `SLIPWAY_TODAY: "tomorrow" is not a date`)
}

func TestAMinorThatAChartDoesNotListIsWarnedOf(t *testing.T) {
	assert.Empty(t, warningsWith(t, config.Cluster{Provider: "kind", Version: "1.36"}, "chart"))
	assert.Regexp(t, "The cilium chart .* lists Kubernetes up to 1.36, and the cluster is 1.37",
		warningsWith(t, config.Cluster{Provider: "kind", Version: "1.37"}, "chart"))
}

func TestAContainerdThatIsNotRecommendedIsWarnedOf(t *testing.T) {
	old := config.Kubeadm{Containerd: "2.1.5", Downloads: config.Downloads{Checksums: map[string]string{
		downloads.Containerd.Files("2.1.5")[0]: strings.Repeat("a", 64),
	}}}
	assert.Empty(t, warningsWith(t, onOneHost("1.35", old), "containerd"))
	assert.Contains(t, warningsWith(t, onOneHost("1.36", old), "containerd"),
		"does not recommend its 2.1.5 for Kubernetes 1.36")
}
