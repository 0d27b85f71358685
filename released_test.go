package main

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// These are programs that users could write against the first release, and that a stack file cannot express.

func TestAProgramMayEditPoolsAfterLoadingThem(t *testing.T) {
	file := readStackText(t, stackText(onUpCloud, oneServer, allowBoth))
	planned, err := plan.Run(func(ctx *pulumi.Context) error {
		cfg, err := config.Load(ctx)
		if err != nil {
			return err
		}
		cfg.UpCloud.Pools["added"] = config.ServerPool{Plan: "P"}
		return platform(ctx, cfg)
	}, testStack(file.Values))
	require.NoError(t, err)
	var names []string
	for _, resource := range planned.Resources {
		names = append(names, resource.Name)
	}
	assert.Contains(t, names, "cluster-added-1")
}

func TestAProgramMayBringItsOwnBalancerAndIngress(t *testing.T) {
	planned, err := plan.Run(func(ctx *pulumi.Context) error {
		kubernetes, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind, MetalLB: config.MetalLB{Enabled: new(false)}},
		})
		if err != nil {
			return err
		}
		_, err = certmanager.New(ctx, "cert-manager", &certmanager.Args{
			Settings: config.CertManager{ACME: &config.ACME{Email: "ops@example.com"}},
			Cluster:  kubernetes.Info,
			Ingress:  config.Ingress{Enabled: new(false)},
		}, kubernetes.Inside())
		if err != nil {
			return err
		}
		_, err = ingress.New(ctx, "ingress", &ingress.Args{
			Settings: config.Ingress{Service: config.IngressService{Type: "LoadBalancer"}},
			Cluster:  kubernetes.Info,
		}, kubernetes.Inside())
		return err
	}, testStack(nil))
	require.NoError(t, err)
	warnings := strings.Join(planned.Warnings, "\n")
	assert.Contains(t, warnings, "certManager.acme: needs the ingress for HTTP-01")
	assert.Contains(t, warnings, `ingress.service.type: "LoadBalancer" would never get an address`)
}
