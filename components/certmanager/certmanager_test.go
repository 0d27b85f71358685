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
	prefixes := map[string]string{"controller": "", "webhook": "webhook.", "cainjector": "cainjector."}
	for name, test := range map[string]struct {
		info     cluster.Info
		settings config.CertManager
		replicas float64
		pinned   bool
	}{
		"one control plane":    {info: cluster.Info{ControlPlanes: 1, Nodes: 5}, replicas: 1, pinned: true},
		"three control planes": {info: cluster.Info{ControlPlanes: 3}, replicas: 2, pinned: true},
		"managed":              {info: cluster.Info{Nodes: 5}, replicas: 2},
		"opted out": {
			info:     cluster.Info{ControlPlanes: 3, Nodes: 1},
			settings: config.CertManager{OnControlPlanes: new(false)},
			replicas: 1,
		},
	} {
		r := run(t, certmanager.Args{Cluster: test.info, Settings: test.settings})
		r.AssertWellFormed()
		for component, prefix := range prefixes {
			value := func(path string) any { return r.Value("certs", prefix+path) }
			assert.InDelta(t, test.replicas, value("replicaCount"), 0, name)
			assert.Equal(t, test.pinned, value("nodeSelector") != nil, name)
			assert.Equal(t, test.pinned, value("tolerations") != nil, name)
			assert.Equal(t, map[string]any{"enabled": true, "maxUnavailable": 1.0}, value("podDisruptionBudget"))
			spread := value("topologySpreadConstraints").([]any)
			require.Len(t, spread, 2)
			for _, constraint := range spread {
				labels := chart.Lookup(constraint.(chart.Values), "labelSelector.matchLabels")
				assert.Subset(t, labels, map[string]any{"app.kubernetes.io/component": component})
			}
		}
	}
}

func TestFeaturesFollowTheClusterAndTheIngress(t *testing.T) {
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
	for name, test := range map[string]struct {
		acme                            *config.ACME
		issuers                         int
		defaultIssuer, wildcard, solver string
	}{
		"local": {issuers: 1, defaultIssuer: "local-ca", wildcard: "local-ca"},
		"HTTP-01": {
			acme:          &config.ACME{Email: "a@b.io"},
			issuers:       3,
			defaultIssuer: "letsencrypt",
			wildcard:      "local-ca",
			solver:        "http01",
		},
		"DNS-01": {
			acme:          &config.ACME{Email: "a@b.io", CloudflareToken: "planted"},
			issuers:       3,
			defaultIssuer: "letsencrypt",
			wildcard:      "letsencrypt",
			solver:        "dns01",
		},
		"own CA": {
			acme:          &config.ACME{Email: "a@b.io", Server: "https://ca.io/dir", KeyID: "k", HMACKey: "planted"},
			issuers:       2,
			defaultIssuer: "acme",
			wildcard:      "local-ca",
			solver:        "http01",
		},
	} {
		r := run(t, certmanager.Args{
			Settings: config.CertManager{ACME: test.acme},
			Ingress:  config.Ingress{Domain: "example.com"},
		})
		issuer := "certs-" + test.defaultIssuer
		assert.Len(t, r.OfKind("ClusterIssuer"), test.issuers, name)
		assert.Equal(t, test.defaultIssuer, r.Value("certs", "ingressShim.defaultIssuerName"), name)
		assert.Equal(t, test.wildcard, r.Spec("Certificate", "web-wildcard", "issuerRef.name"), name)
		assert.Equal(t, test.defaultIssuer != test.wildcard, len(r.Warnings) > 0, name)
		assert.Contains(t, r.Get("ClusterIssuer", issuer).DependsOn, r.Get("Release", "certs").URN)
		assert.NotContains(t, r.JSON(), "planted")
		if test.acme != nil {
			assert.Contains(t, r.Spec("ClusterIssuer", issuer, "acme.solvers").([]any)[0], test.solver, name)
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
			k8s, err := cluster.New(ctx, name, &cluster.Args{Settings: config.Cluster{Provider: "sandbox"}})
			if err != nil {
				return err
			}
			if _, err := certmanager.New(ctx, name, nil, k8s.Inside()); err != nil {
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
