package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/test/harness"
)

// strictCharts are stand-ins in which metrics-server has a schema, a template that fails, and a field for any value.
func strictCharts(t *testing.T) harness.Charts {
	t.Helper()
	charts := harness.StandInCharts(t)
	harness.WriteFiles(t, filepath.Join(charts.Dir, "metrics-server"), map[string]string{
		"values.schema.json":  `{"properties": {"replicas": {"type": "integer"}}}`,
		"templates/fail.yaml": `{{ with .Values.forbidden }}{{ fail (print "forbidden is set to " .) }}{{ end }}`,
		"templates/more.yaml": `{{ with .Values.object }}{{ toYaml . }}{{ end }}`,
		"templates/look.yaml": `{{ if and .Values.looks (not (lookup "v1" "Namespace" "" "default")) }}` +
			`{{ fail "no cluster" }}{{ end }}`,
	})
	return charts
}

// somebodyElses is a cluster with ingress-nginx, an issuer, a Gateway API and a Flux of its own.
var somebodyElses = harness.CRD("ClusterIssuer", "cert-manager.io/v1", "Cluster") +
	harness.CRD("HTTPRoute", "gateway.networking.k8s.io/v1", "Cluster") + `
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
---
apiVersion: v1
kind: Secret
metadata: {name: flux.v1, namespace: flux-system, labels: {owner: helm, name: flux, version: "1", status: deployed}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: k8s.io/ingress-nginx}
---
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: ` + config.IssuerLocal + `}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: kube-system}}`

func TestPreviewRefusesWhatUpWould(t *testing.T) {
	t.Parallel()
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	host.Run("up")
	cluster := host.Objects()
	cluster.ApplyYAML(somebodyElses)

	charts := strictCharts(t)
	stack := func(clusterKeys, sections string) string {
		const existing = "provider: existing, existing: {kubeconfig: kubeconfig, context: %s}"
		return fmt.Sprintf("slipway:cluster: {"+existing+", %s}\n%s", contextOf(t, host), clusterKeys, sections) +
			charts.Config()
	}
	p := harness.NewProject(t, "staging", "")
	p.WriteFile("kubeconfig", string(host.Run("kubeconfig")))
	token := harness.Secret(tunnelToken("planted"))

	t.Run("all at once, on the first up", func(t *testing.T) {
		p.Configure(stack(
			"gatewayAPI: "+charts.GatewayAPI+", metricsServer: {enabled: true, chart: {values: {replicas: many}}}", `
slipway:ingress: {className: nginx}
slipway:tunnel: {namespace: shop, token: `+token+`}
slipway:gitops: {url: "https://git.invalid/fleet"}`))
		for _, command := range [][]string{{"preview"}, {"up", "--yes"}} {
			out := p.Fail(command...)
			for _, refusal := range []string{
				"Namespace shop is already in the cluster",
				"IngressClass nginx is already in the cluster",
				"ClusterIssuer " + config.IssuerLocal + " is already in the cluster",
				"the Helm release flux is already in namespace flux-system",
				"something else installed the Gateway API's CRDs",
				"the chart of release metrics-server refuses",
			} {
				assert.Contains(t, out, refusal, command[0])
			}
		}
		assert.Empty(t, p.State())
		assert.False(t, cluster.Has("v1", "Namespace", "", "ingress"))
	})

	const bare = "slipway:ingress: {enabled: false}\nslipway:certManager: {enabled: false}"
	object := func(fields string) string { return "object: {apiVersion: v1, " + fields + "}" }
	for refusal, values := range map[string]string{
		"is not its own: ConfigMap kube-system/theirs": object("kind: ConfigMap, metadata: {name: theirs}"),
		"needs Unheard of v1":                          object("kind: Unheard, metadata: {name: of}"),
		"Service kube-system/web is invalid at spec.type": object(
			"kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], type: " + harness.Secret("planted-type") + "}"),
	} {
		t.Run(refusal, func(t *testing.T) {
			p.Configure(stack("metricsServer: {enabled: true, chart: {values: {"+values+"}}}", bare))
			assert.Contains(t, p.Fail("preview", "--refresh=false"), refusal)
		})
	}

	beside := func(ingress, tunnel string) string {
		return stack("metricsServer: {enabled: true, chart: {values: {looks: true}}}", fmt.Sprintf(`
slipway:certManager: {enabled: false}
slipway:ingress: {controller: nginx, className: ours, namespace: %s, service: {type: ClusterIP}}
slipway:tunnel: {namespace: %s, token: %s}`, ingress, tunnel, token))
	}
	t.Run("what may work goes ahead, but not in silence", func(t *testing.T) {
		p.Configure(beside("left", "right"))
		out := p.Run("up", "--yes")
		assert.Contains(t, out, "IngressClass nginx is already the cluster's default")
		assert.Regexp(t, "Not checked beforehand: Release cluster-metrics-server: .*no cluster", out)
	})
	t.Run("another stack's release is not taken for a leftover", func(t *testing.T) {
		other := harness.NewProject(t, "other", stack("metricsServer: {enabled: true}", bare))
		other.WriteFile("kubeconfig", string(host.Run("kubeconfig")))
		const refusal = "metrics-server is already in namespace kube-system, and belongs to the stack slipway/staging"
		assert.Contains(t, other.Fail("preview"), refusal)
		assert.Contains(t, other.Fail("up", "--yes", "--skip-preview"), refusal)
	})
	t.Run("two namespaces are not swapped", func(t *testing.T) {
		p.Configure(beside("right", "left"))
		out := p.Fail("up", "--yes")
		assert.Contains(t, out, "Namespace right is already in the cluster, and belongs to this stack's tunnel")
		assert.Contains(t, out, "Namespace left is already in the cluster, and belongs to this stack's ingress")
		assert.True(t, cluster.Has("apps/v1", "Deployment", "left", "ingress-nginx"))
		assert.True(t, cluster.Has("apps/v1", "Deployment", "right", "cloudflared"))
	})
	assert.NotContains(t, p.Transcript.String(), "planted-type")
}

func TestAPreviewOfANewStackChecksChartsAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "staging", "")
	backend := p.Mkdir("mistyped")
	p.Env = append(p.Env, "PULUMI_BACKEND_URL=file://"+backend)
	charts := strictCharts(t)
	saltless := func(values string) string {
		return fmt.Sprintf(`config:
  slipway:cluster: {provider: sandbox, metricsServer: {enabled: true, chart: {values: {%s}}}, gatewayAPI: %s}
  slipway:charts: {dir: %q}
`, values, charts.GatewayAPI, charts.Dir)
	}

	p.WriteFile("Pulumi.staging.yaml", saltless("forbidden: anything"))
	assert.Contains(t, p.Fail("preview"), "forbidden is set to anything")

	file := p.WriteFile("Pulumi.staging.yaml", saltless(""))
	out := p.Run("preview")
	assert.Contains(t, out, "The backend file://"+backend+` has no stack "staging"`)
	assert.Contains(t, out, "Not checked beforehand: whether the cluster accepts")
	for _, command := range [][]string{{"status"}, {"kubeconfig"}, {"output", "endpoint"}} {
		out := p.Fail(command...)
		assert.Contains(t, out, "has not been created in the backend file://"+backend)
		assert.Contains(t, out, "would make a second one")
	}
	assert.Contains(t, p.Fail("backup", "list"), "backup")

	after, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, saltless(""), string(after))
	assert.NoDirExists(t, filepath.Join(backend, ".pulumi"))
}

func TestAWeakPassphraseMakesNoNewStack(t *testing.T) {
	t.Parallel()
	const stackFile = "config:\n  slipway:cluster: {provider: existing, existing: {kubeconfig: k, context: c}}\n"
	p := harness.NewProject(t, "staging", "")
	p.WriteFile("Pulumi.staging.yaml", stackFile)

	p.WriteFile("passphrase", config.PublicPassphrase+"\n")
	assert.Contains(t, p.Fail("up", "--yes"), "PULUMI_CONFIG_PASSPHRASE_FILE is the public passphrase")
	p.Env = append(p.Env, "PULUMI_CONFIG_PASSPHRASE=")
	for _, command := range [][]string{{"preview"}, {"up", "--yes"}} {
		assert.Contains(t, p.Fail(command...), "PULUMI_CONFIG_PASSPHRASE is empty")
	}
	assert.NoDirExists(t, filepath.Join(p.Dir, ".pulumi"))

	p.Pulumi("stack", "init")
	assert.Contains(t, p.Run("cancel"), "pulumi stack change-secrets-provider passphrase --stack staging")
	assert.Contains(t, p.Fail("up", "--yes"), "cluster.existing.kubeconfig", "the run gets as far as the cluster")
}

func contextOf(t *testing.T, p *harness.Project) string {
	t.Helper()
	kubeconfig, err := clientcmd.LoadFromFile(filepath.Join(p.Dir, ".pulumi", p.Stack+".kubeconfig"))
	require.NoError(t, err)
	return kubeconfig.CurrentContext
}
