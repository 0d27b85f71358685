// Slipway builds a Kubernetes platform from a stack file. Started by Pulumi it runs the program below; started
// with arguments it is the slipway command, working on that same program.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	on := &cluster.Args{Settings: cfg.Cluster, Charts: cfg.Charts, GitOps: cfg.GitOps, Backup: cfg.Backup}
	if cfg.UpCloud != nil {
		on.Machines, err = machines.New(ctx, "machines", &machines.Args{
			Settings: *cfg.UpCloud, NetworkOnly: cfg.Cluster.Provider == config.ProviderUKS, Gate: cluster.NewGate("cluster", on),
		})
		if err != nil {
			return err
		}
		if on.Firewall, err = firewall.New(ctx, "firewall", &firewall.Args{Settings: *cfg.Firewall, Machines: on.Machines, Tunnel: cfg.Tunnel.On()}); err != nil {
			return err
		}
		for name, output := range on.Machines.Outputs() {
			ctx.Export(name, output)
		}
	}
	k8s, err := cluster.New(ctx, "cluster", on)
	if err != nil {
		return err
	}
	certs, err := certmanager.New(ctx, "cert-manager", &certmanager.Args{Settings: cfg.CertManager, Cluster: k8s.Info, Ingress: cfg.Ingress}, k8s.Inside())
	if err != nil {
		return err
	}
	in, err := ingress.New(ctx, "ingress", &ingress.Args{
		Settings: cfg.Ingress, Cluster: k8s.Info, Issuer: certs.WildcardIssuer, BehindTunnel: cfg.Tunnel.On(),
	}, k8s.Inside())
	if err != nil {
		return err
	}
	if _, err := tunnel.New(ctx, "tunnel", &tunnel.Args{Settings: cfg.Tunnel, Cluster: k8s.Info, Ingress: in.InternalURL}, k8s.Inside()); err != nil {
		return err
	}
	git, err := gitops.New(ctx, "gitops", &gitops.Args{
		Settings: cfg.GitOps, Cluster: k8s.Info, Facts: []pulumi.StringMap{certs.Facts(), in.Facts()},
	}, k8s.Inside())
	if err != nil {
		return err
	}

	ctx.Export("kubeconfig", k8s.Kubeconfig)
	ctx.Export("endpoint", k8s.Endpoint)
	ctx.Export("ingressAddress", in.Address)
	ctx.Export("ingressURL", in.URL)
	ctx.Export("caCertificate", certs.CACertificate)
	ctx.Export("deployKey", git.DeployKey)
	return nil
}
