package test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/test/harness"
)

func TestNothingOfOthersIsTakenOver(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Run("up")
	cluster := p.Objects()
	cluster.ApplyYAML(`
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: theirs}, spec: {controller: example.com/theirs}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "edge:ingress-nginx"}}`)
	for taken, stack := range map[string]chartless{
		"Namespace shop":      {ingress: "enabled: false", tunnel: "namespace: shop"},
		"IngressClass theirs": {ingress: "className: theirs", tunnel: "enabled: false"},

		"ClusterRole edge:ingress-nginx": {ingress: "namespace: edge, timeout: 3s", tunnel: "enabled: false"},
	} {
		stack.token = tunnelToken("planted")
		p.Configure(stack.String())
		// The hooks refuse by themselves too, as under plain Pulumi.
		assert.Contains(t, p.Fail("up", "--skip-preview"), taken+" is already in the cluster")
	}
	p.Configure(harness.BareSandbox)
	p.Run("up")
	assert.True(t, cluster.Has("v1", "Namespace", "", "shop"))
	assert.True(t, cluster.Has("networking.k8s.io/v1", "IngressClass", "", "theirs"))
	assert.True(t, cluster.Has("rbac.authorization.k8s.io/v1", "ClusterRole", "", "edge:ingress-nginx"))

	// What a killed run left in the cluster belongs to the stack, even though the state does not list it.
	stack := chartless{token: tunnelToken("planted"), ingress: "enabled: false"}
	stuck := stack
	stuck.tunnel = "resources: {requests: {cpu: 9999}}"
	p.Configure(stuck.String())
	p.KillWhen(func(ctx context.Context) error {
		_, err := cluster.Get(ctx, kube.Ref{
			APIVersion: "apps/v1",
			Kind:       "Deployment",
			Namespace:  "cloudflared",
			Name:       "cloudflared",
		})
		return err
	}, "up")
	p.Configure(stack.String())
	p.Run("cancel")
	assert.Contains(t, p.Run("up").Steps(), "create Deployment tunnel-cloudflared")

	// The plugin that is built from source always adopts. The official one does so only with this setting.
	provider, _ := engine.ClusterProvider(p.State())
	assert.Equal(t, true, provider.Inputs["upsertExistingObjects"])
}

func TestRenamesAndEditsByHand(t *testing.T) {
	t.Parallel()
	const fixedPort = `tcp: [{port: 5432, service: "a/b:5432", nodePort: 30432}]`
	original := chartless{token: tunnelToken("planted"), ingress: fixedPort}
	p := harness.NewProject(t, "sandbox", original.String())
	p.Run("up")
	client := p.Client()
	cluster := p.Objects()

	// A rename that fails and is then undone leaves the ingress complete.
	renamed := original
	renamed.ingress += ", namespace: edge, timeout: 3s, resources: {requests: {cpu: 9999}}"
	p.Configure(renamed.String())
	assert.NotContains(t, p.Fail("up"), "already allocated")
	p.Configure(original.String())
	p.Run("up")
	runningPods(t, client, "ingress", 3)
	assert.True(t, cluster.Has("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", "ingress:ingress-nginx"))

	_, err := client.AppsV1().Deployments("cloudflared").Patch(t.Context(), "cloudflared", types.MergePatchType,
		[]byte(`{"spec":{"replicas":1}}`), metav1.PatchOptions{FieldManager: "kubectl"})
	require.NoError(t, err)
	assert.Equal(t, []string{"update Deployment tunnel-cloudflared"}, p.Run("up", "--refresh").Steps())
	runningPods(t, client, "cloudflared", 3)
}
