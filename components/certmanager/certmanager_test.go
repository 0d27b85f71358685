package certmanager_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// run registers the component, and an ingress that uses its wildcard issuer.
func run(t *testing.T, args certmanager.Args) plantest.Result {
	t.Helper()
	return plantest.Run(t, func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		certs, err := certmanager.New(ctx, "certs", &args, inside)
		if err != nil {
			return err
		}
		_, err = ingress.New(ctx, "web", &ingress.Args{Issuer: certs.WildcardIssuer}, inside)
		return err
	})
}

func TestEachPartIsPlacedAndSpread(t *testing.T) {
	for name, c := range map[string]struct {
		args     certmanager.Args
		replicas float64
		pinned   bool
	}{
		"one control plane":    {certmanager.Args{Cluster: cluster.Info{ControlPlanes: 1, Nodes: 5}}, 1, true},
		"three control planes": {certmanager.Args{Cluster: cluster.Info{ControlPlanes: 3}}, 2, true},
		"managed":              {certmanager.Args{Cluster: cluster.Info{Nodes: 5}}, 2, false},
		"opted out":            {certmanager.Args{Cluster: cluster.Info{ControlPlanes: 3, Nodes: 1}, Settings: config.CertManager{OnControlPlanes: new(false)}}, 1, false},
	} {
		r := run(t, c.args)
		r.AssertWellFormed()
		for prefix, component := range map[string]string{"": "controller", "webhook.": "webhook", "cainjector.": "cainjector"} {
			assert.InDelta(t, c.replicas, r.Value("certs", prefix+"replicaCount"), 0, name)
			assert.Equal(t, c.pinned, r.Value("certs", prefix+"nodeSelector") != nil, name)
			assert.Equal(t, c.pinned, r.Value("certs", prefix+"tolerations") != nil, name)
			assert.Equal(t, map[string]any{"enabled": true, "maxUnavailable": 1.0}, r.Value("certs", prefix+"podDisruptionBudget"))
			spread := r.Value("certs", prefix+"topologySpreadConstraints").([]any)
			require.Len(t, spread, 2)
			for _, constraint := range spread {
				assert.Subset(t, chart.Lookup(constraint.(chart.Values), "labelSelector.matchLabels"), map[string]any{"app.kubernetes.io/component": component})
			}
		}
	}
}

func TestGates(t *testing.T) {
	const exactPaths = "config.featureGates.ACMEHTTP01IngressPathTypeExact"
	r := run(t, certmanager.Args{Cluster: cluster.Info{GatewayAPI: true}})
	assert.Equal(t, true, r.Value("certs", "config.gatewayAPI.enabled"))
	assert.Equal(t, true, r.Value("certs", exactPaths))
	assert.Equal(t, map[string]any{"enabled": true, "keep": true}, r.Value("certs", "crds"))

	r = run(t, certmanager.Args{Ingress: config.Ingress{Controller: config.Nginx}})
	assert.Equal(t, false, r.Value("certs", "config.gatewayAPI.enabled"))
	assert.Equal(t, false, r.Value("certs", exactPaths))
}

func TestIssuers(t *testing.T) {
	for name, c := range map[string]struct {
		acme                       *config.ACME
		issuers                    int
		standard, wildcard, solver string
	}{
		"local":   {nil, 1, "local-ca", "local-ca", ""},
		"HTTP-01": {&config.ACME{Email: "a@b.io"}, 3, "letsencrypt", "local-ca", "http01"},
		"DNS-01":  {&config.ACME{Email: "a@b.io", CloudflareToken: "planted"}, 3, "letsencrypt", "letsencrypt", "dns01"},
		"own CA":  {&config.ACME{Email: "a@b.io", Server: "https://ca.io/dir", KeyID: "k", HMACKey: "planted"}, 2, "acme", "local-ca", "http01"},
	} {
		r := run(t, certmanager.Args{Settings: config.CertManager{ACME: c.acme}, Ingress: config.Ingress{Domain: "example.com"}})
		assert.Len(t, r.OfKind("ClusterIssuer"), c.issuers, name)
		assert.Equal(t, c.standard, r.Value("certs", "ingressShim.defaultIssuerName"), name)
		assert.Equal(t, c.wildcard, r.Spec("Certificate", "web-wildcard", "issuerRef.name"), name)
		assert.Equal(t, c.standard != c.wildcard, len(r.Warnings) > 0, name)
		assert.Contains(t, r.Get("ClusterIssuer", "certs-"+c.standard).DependsOn, r.Get("Release", "certs").URN)
		assert.NotContains(t, r.JSON(), "planted")
		if c.acme != nil {
			assert.Contains(t, r.Spec("ClusterIssuer", "certs-"+c.standard, "acme.solvers").([]any)[0], c.solver, name)
		}
	}
}

func TestOffKeepsOnlyTheAuthority(t *testing.T) {
	r := run(t, certmanager.Args{Settings: config.CertManager{Enabled: new(false)}})
	assert.Len(t, r.OfKind("Authority"), 1)
	assert.Empty(t, r.OfKind("ClusterIssuer"))
	assert.Empty(t, r.OfKind("Certificate"))
}

func TestTwoInOneStack(t *testing.T) {
	r := plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		for _, name := range []string{"a", "b"} {
			c, err := cluster.New(ctx, name, &cluster.Args{Settings: config.Cluster{Provider: "sandbox"}})
			if err == nil {
				_, err = certmanager.New(ctx, name, nil, c.Inside())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	for _, name := range []string{"a", "b"} {
		assert.Equal(t, r.Get("kubernetes", name).URN, r.Get("Release", name).Options.Provider)
		assert.Equal(t, r.Get("Sandbox", name).URN, r.Get("Release", name).Options.DeletedWith)
		assert.Empty(t, r.Get("Authority", name+"-local-ca").Options.DeletedWith, "the CA must outlast the cluster")
	}
}
