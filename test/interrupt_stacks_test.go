package test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
)

// cutStack is a stack with every add-on, whose runs are cut.
type cutStack struct {
	*cutter
	// cluster is its slipway:cluster and slipway:charts.
	cluster string
	edition int
	// checkDestroyed fails if a destroy has left anything.
	checkDestroyed func()
}

func newCutStack(t *testing.T, stack, cluster string) *cutStack {
	s := &cutStack{cutter: newCutter(t, harness.NewProject(t, stack, "")), cluster: cluster}
	s.WriteFile("own/all.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: default}}`)
	s.check = s.checkOutcome
	s.edit()
	return s
}

// edit changes fields of objects and releases, so that a run meets leftovers that differ from what it wants.
func (s *cutStack) edit() {
	s.edition++
	s.Configure(s.cluster + fmt.Sprintf(`
slipway:ingress: {domain: v%[1]d.example.com, resources: {requests: {cpu: %[1]dm}}}
slipway:certManager: {acme: {email: ops%[1]d@example.com, cloudflareToken: %[2]s}}
slipway:tunnel: {token: %[3]s}
slipway:gitops:
  url: git@git.invalid:example/fleet%[1]d.git
  knownHosts: %[5]q
  secrets: {extra: {data: {key: %[4]s}}}
slipway:addons: {own: {path: own}}`,
		s.edition, harness.Secret(plantedCloudflare), harness.Secret(tunnelToken("planted")),
		harness.Secret(plantedExtra), "git.invalid "+cutHostKey))
}

const cutHostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"

// newCutSandbox makes a stack that owns its cluster. A destroy deletes only that cluster, and forgets what is in it.
func newCutSandbox(t *testing.T) *cutStack {
	charts := harness.StandInCharts(t)
	name := fmt.Sprint("cut-", harness.FreePort(t))
	s := newCutStack(t, "sandbox", fmt.Sprintf(`
slipway:cluster:
  provider: sandbox
  name: %s
  pools: {apps: {count: 2}}
  cni: cilium
  metallb: {enabled: true}
  metricsServer: {enabled: true}
  dnsHosts: {a.example.com: 192.0.2.1}
  gatewayAPI: %s`, name, charts.GatewayAPI)+charts.Config())

	s.checkDestroyed = func() { require.Empty(t, harness.Sandboxes(t, name+"-")) }
	return s
}

// newCutExisting makes a stack in a cluster that stays, where a destroy deletes each object.
func newCutExisting(t *testing.T, host *harness.Project) *cutStack {
	charts := harness.StandInCharts(t)
	s := newCutStack(t, "staging", fmt.Sprintf(`
slipway:cluster:
  provider: existing
  existing: {context: kwok-sandbox, kubeconfigData: %s}
  metricsServer: {enabled: true}
  gatewayAPI: %s`, harness.Secret(host.Output("kubeconfig")), charts.GatewayAPI)+charts.Config())
	cluster := host.Objects()
	s.checkDestroyed = func() {
		require.Empty(t, s.State())
		harness.Eventually(t, "the add-ons to be gone", func(ctx context.Context) error {
			return checkNoAddons(ctx, cluster)
		})
	}
	return s
}

// checkNoAddons looks for what Slipway and Helm make. CRDs, and the namespaces that Helm makes, are meant to stay.
func checkNoAddons(ctx context.Context, cluster harness.Objects) error {
	const ours = "app.kubernetes.io/managed-by=slipway"
	for _, kind := range []struct{ resource, selector string }{
		{"deployments.v1.apps", ""},
		{"secrets.v1.", ""},
		{"namespaces.v1.", "pod-security.kubernetes.io/enforce"},
		{"configmaps.v1.", ours},
		{"clusterissuers.v1.cert-manager.io", ""},
		{"gitrepositories.v1.source.toolkit.fluxcd.io", ""},
		{"kustomizations.v1.kustomize.toolkit.fluxcd.io", ""},
	} {
		resource, _ := schema.ParseResourceArg(kind.resource)
		list, err := cluster.Dynamic.Resource(*resource).List(ctx, metav1.ListOptions{LabelSelector: kind.selector})
		if kube.IsGone(err) {
			continue
		}
		if err != nil {
			return err
		}
		if len(list.Items) > 0 {
			return fmt.Errorf("%s is left", kube.RefTo(&list.Items[0]))
		}
	}
	return nil
}

// checkOutcome follows a command that has succeeded.
func (s *cutStack) checkOutcome(command string) {
	s.t.Helper()
	if command == "destroy" {
		s.checkDestroyed()
		return
	}
	var export struct{ Deployment apitype.DeploymentV3 }
	require.NoError(s.t, json.Unmarshal([]byte(s.Pulumi("stack", "export")), &export))
	require.Empty(s.t, export.Deployment.PendingOperations)
	for _, recorded := range export.Deployment.Resources {
		require.Empty(s.t, recorded.InitErrors, recorded.URN)
	}
	// The state is true only if the cluster agrees with it.
	s.Run("preview", "--fail-on", "drift", "--fail-on", "change")
	s.AssertNoLeak(plantedCloudflare, plantedExtra, "PRIVATE KEY")
}
