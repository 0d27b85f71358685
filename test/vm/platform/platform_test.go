//go:build vm && charts && linux

package platform

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
)

// Under emulation this needs two cores to itself.
func TestThePlatformAnswersARequest(t *testing.T) {
	platform := newPlatform(t)

	platform.up(t, platform.clusterSection(false)+noAddOns)
	platform.connect(t)
	t.Run("Cilium replaces kube-proxy", platform.ciliumReplacesKubeProxy)
	require.True(t, t.Run("pods get addresses", platform.podsGetAddresses))
	require.True(t, t.Run("a Service answers by name", platform.aServiceAnswersByName))
	t.Run("pod traffic crosses WireGuard", platform.podTrafficCrossesWireGuard)

	// Every running pod slows an emulated node, so those that the request does not need come after it.
	platform.up(t, platform.clusterSection(false)+addOnSections())
	t.Run("the README's request is answered", platform.theRequestIsAnswered)

	stack := platform.clusterSection(true) + addOnSections() + tunnelSection()
	platform.up(t, stack)
	t.Run("kubectl top works", platform.kubectlTopWorks)
	t.Run("the tunnel's policy holds", platform.theTunnelsPolicyHolds)
	t.Run("a second up changes nothing", func(t *testing.T) { platform.up(t, stack).AssertEmpty(t) })
	t.Run("Flux applies a commit", func(t *testing.T) { platform.fluxAppliesACommit(t, stack) })

	pods, err := platform.kubectl(t.Context(), "get", "pods", "--all-namespaces", "--output", "wide")
	require.NoError(t, err)
	t.Log("\n" + pods)
}

// theRequestIsAnswered asks each worker once and does not retry, since `up` ends only when the app answers.
func (p *platform) theRequestIsAnswered(t *testing.T) {
	authority := p.WriteFile("ca.crt", p.Output("caCertificate"))
	for _, worker := range p.workers {
		cmd := exec.CommandContext(t.Context(), "curl", "--fail", "--silent", "--show-error", "--max-time", "60",
			"--cacert", authority, "--connect-to", "::"+nodePort(worker), "https://hello.slipway.localhost:8443")
		answer, err := cmd.CombinedOutput()
		require.NoError(t, err, string(answer))
		t.Logf("%s\n%s", cmd, answer)
		assert.Contains(t, string(answer), "Name: Hello from lab")
	}
}

func (p *platform) kubectlTopWorks(t *testing.T) {
	for _, test := range []struct{ resource, row string }{
		{"nodes", "worker-1"},
		{"nodes", "worker-2"},
		{"pods", "probe-"},
	} {
		var table string
		p.await(t, "kubectl top shows "+test.row, func(ctx context.Context) error {
			var err error
			table, err = p.kubectl(ctx, "top", test.resource)
			if err == nil && !measured(table, test.row) {
				return errors.New(table)
			}
			return err
		})
		t.Log("\n" + table)
	}
}

// measured tells whether a table of kubectl top has figures in the row that starts with name.
func measured(table, name string) bool {
	for row := range strings.Lines(table) {
		if strings.HasPrefix(row, name) && strings.Contains(row, "Mi") {
			return true
		}
	}
	return false
}

func (p *platform) fluxAppliesACommit(t *testing.T, stack string) {
	git := harness.NewGitServerOn(t, p.lab.Listen(0))
	deployKey, signer := harness.SSHKey(t)
	git.Authorize(harness.PublicKey(signer))
	git.Commit(map[string]string{"note.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: note, namespace: default}
data: {from: "${SLIPWAY_CLUSTER_NAME}"}`})

	go p.loosenFluxProbes(t.Context())
	p.up(t, stack+gitOpsSection(git, deployKey))
	note, err := p.client.CoreV1().ConfigMaps("default").Get(t.Context(), "note", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "lab", note.Data["from"])
}

// loosenFluxProbes edits the controllers as soon as Helm has made them, since their chart has no values for probes.
func (p *platform) loosenFluxProbes(ctx context.Context) {
	patch := []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "manager", ` + lenientProbes + `}]}}}}`)
	deployments := p.client.AppsV1().Deployments("flux-system")
	for _, name := range []string{"source-controller", "kustomize-controller"} {
		// If Helm never makes one, `up` says why.
		_ = wait.For(ctx, name, stepTimeout, func(ctx context.Context) error {
			_, err := deployments.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
			return err
		})
	}
}
