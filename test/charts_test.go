package test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/test/harness"
)

// traefikOnly is a stack with one chart.
func traefikOnly(charts harness.Charts, ingress string) string {
	return `slipway:cluster: {provider: sandbox, gatewayAPI: {enabled: false}}
slipway:certManager: {enabled: false}
slipway:ingress: {` + ingress + `}` + charts.Config()
}

const unschedulable = "traefik: {chart: {values: {nodeSelector: {no: such}}}}"

// releaseValues decodes the values of the deployed release from Helm's record of it.
func releaseValues(t *testing.T, cluster harness.Objects, namespace string) chart.Values {
	t.Helper()
	records, err := cluster.Secrets(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "status=deployed"})
	require.NoError(t, err)
	require.Len(t, records.Items, 1)
	encoded := bytes.NewReader(records.Items[0].Data["release"])
	record, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, encoded))
	require.NoError(t, err)
	var release struct{ Config chart.Values }
	require.NoError(t, json.NewDecoder(record).Decode(&release))
	return release.Config
}

func TestKilledInstallAndUpgradeRecover(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	p := harness.NewProject(t, "sandbox", traefikOnly(charts, "enabled: false"))
	p.Run("up")
	cluster := p.Objects()
	for i, status := range []string{"pending-install", "pending-upgrade"} {
		p.Configure(traefikOnly(charts, unschedulable))
		p.KillWhen(func(ctx context.Context) error {
			records, err := cluster.Secrets("ingress").List(ctx, metav1.ListOptions{LabelSelector: "status=" + status})
			if err != nil {
				return err
			}
			problems, _ := cluster.PodProblems(ctx, "ingress")
			if len(records.Items) == 0 || len(problems) == 0 {
				return errors.New("Helm is not waiting yet")
			}
			return nil
		}, "up")

		p.Configure(traefikOnly(charts, fmt.Sprint("timeout: 60s, replicas: ", i+1)))
		assert.Contains(t, p.Fail("up"), "run `slipway cancel`")
		p.Run("cancel")
		assert.Contains(t, p.Run("up"), "which an earlier run left as "+status)
		runningPods(t, p.Client(), "ingress", i+1)
	}
}

func TestTimeoutNamesThePodAndTheNextUpMendsIt(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	p := harness.NewProject(t, "sandbox", traefikOnly(charts, "timeout: 5s, "+unschedulable))
	out := p.Fail("up")
	assert.Regexp(t, `pod ingress/traefik-\S+ cannot be scheduled: .*didn't match Pod's node affinity/selector`, out)

	// The edit that fixes it also sets a secret value and clears a default, and the chart has gained a CRD.
	newCRD := harness.CRD("Novelty", "traefik.io/v1", "Namespaced")
	harness.WriteFiles(t, charts.Dir, map[string]string{"traefik/crds/new.yaml": newCRD})
	values := "{priorityClassName: '', password: " + harness.Secret("planted value") + "}"
	p.Configure(traefikOnly(charts, "traefik: {chart: {values: "+values+"}}"))
	p.Run("up")
	assert.Empty(t, runningPods(t, p.Client(), "ingress", 1)[0].Spec.PriorityClassName)
	assert.True(t, p.Objects().HasCRD("novelties.traefik.io"))
	p.Run("up").AssertEmpty(t)
	p.Run("refresh")
	p.Run("preview").AssertEmpty(t)
	p.AssertNoLeak("planted value")
	assert.Equal(t, "planted value", releaseValues(t, p.Objects(), "ingress")["password"])
}

func TestCiliumThatDoesNotStartStopsTheRunAndCanBeMended(t *testing.T) {
	t.Parallel()
	charts := harness.AnyCharts(t)
	p := harness.NewProject(t, "sandbox", `
slipway:cluster: {provider: sandbox, cilium: {helmRelease: release.yaml, timeout: 15s}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
slipway:gitops: {url: "https://example.com/fleet"}`+charts.Config())
	write := func(values string) {
		p.WriteFile("release.yaml", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cilium, namespace: kube-system}
spec:
  chart:
    spec:
      chart: cilium
      version: `+chart.Cilium.Version+`
      sourceRef: {kind: HelmRepository, name: cilium}
  values: `+values)
	}
	write("{nodeSelector: {absent: label}, operator: {nodeSelector: {absent: label}}}")
	out := p.Fail("up")
	assert.Regexp(t, `pod kube-system/cilium-\S+ cannot be scheduled`, out)
	assert.NotContains(t, out.Steps(), "create Release gitops-flux")
	assert.Contains(t, p.Run("kubeconfig"), "server: https://127.0.0.1:", "a failed first run must leave a way in")

	write("{}")
	p.Run("up")
	assertAllPodsReady(t, p.Objects())
}

func TestMetalLBPoolWaitsForTheWebhook(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Run("up")
	// The sandbox calls no webhook, so a policy gives the answer of one that is down.
	p.Objects().ApplyYAML(`
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: down}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [metallb.io], apiVersions: ["*"], operations: [CREATE], resources: ["*"]}]
  validations: [{expression: "false", message: failed calling webhook}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: down}
spec: {policyName: down, validationActions: [Deny]}`)
	p.Configure(bareSandboxWith("metallb: {enabled: true, timeout: 15s}") + charts.Config())
	assert.Contains(t, p.Fail("up"), "waited 15s for MetalLB's webhook")
}

func TestAnOldHelmReleaseIsCalledTooOld(t *testing.T) {
	t.Parallel()
	const helmRelease = "internal/addon/fluxrelease/testdata/old.yaml"
	p := planOf(t, "slipway:cluster: {provider: kind, cilium: {helmRelease: "+helmRelease+"}}")
	assert.Contains(t, strings.Join(p.Warnings, "\n"), "Cilium 1.13.1 is too old for Kubernetes 1.35")
}

func TestRehearse(t *testing.T) {
	t.Parallel()
	charts := harness.AnyCharts(t)
	for name, c := range map[string]struct{ cluster, ingress, failure string }{
		"kind":     {cluster: "provider: kind, pools: {control: {role: control-plane, count: 3}, apps: {count: 2}}"},
		"one node": {cluster: "provider: existing, existing: {kubeconfig: nowhere, context: c, nodes: 1}"},
		"no room": {
			cluster: "provider: sandbox",
			ingress: "timeout: 5s, " + unschedulable,
			failure: "cannot be scheduled",
		},
		"budget": {
			cluster: "provider: sandbox, pools: {apps: {count: 2}}",
			ingress: "traefik: {chart: {values: {podDisruptionBudget: {maxUnavailable: null, minAvailable: 2}}}}",
			failure: "cannot be evicted: The disruption budget traefik",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := "rehearsed-" + strings.ReplaceAll(name, " ", "-")
			// The token cannot be decrypted, and need not be.
			config := fmt.Sprintf(`slipway:cluster: {gatewayAPI: %s, %s}
slipway:ingress: {%s}
slipway:tunnel: {token: {secure: "v1:sealed"}}
slipway:addons: {hello: {path: hello, url: "https://hello.${SLIPWAY_DOMAIN}"}}
slipway:gitops: {url: "https://example.com/fleet", wait: true}`, charts.GatewayAPI, c.cluster, c.ingress)
			p := harness.NewProject(t, stack, config+charts.Config())
			copyHello(t, p)
			if c.failure == "" {
				out := p.Run("rehearse")
				assert.Contains(t, out, "The rehearsal passed")
				assert.Contains(t, out.Steps(), "create Deployment addons-hello/hello")
			} else {
				assert.Contains(t, p.Fail("rehearse"), c.failure)
			}
			assert.Empty(t, harness.Sandboxes(t, "slipway-"+stack))
			left, err := os.ReadDir(p.Dir + "/tmp")
			require.NoError(t, err)
			assert.Empty(t, left)
			assert.NoDirExists(t, p.Dir+"/.pulumi")
		})
	}
}
