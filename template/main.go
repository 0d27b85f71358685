// Slipway builds a Kubernetes platform from a stack file. Started by Pulumi it runs the program below; started
// with arguments it is the slipway command, working on that same program.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/addons"
	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

// program builds the platform that the stack file describes.
func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	return platform(ctx, cfg)
}

// platform registers the components in the order in which they depend on each other.
func platform(ctx *pulumi.Context, cfg *config.Stack) error {
	// The cloud stays nil where the stack makes no servers. To run on another one, set it to your own cloud.Cloud.
	var infrastructure cloud.Cloud
	var gate *cluster.Gate
	if cfg.UpCloud != nil {
		// The gate is the part of the cluster that comes first. It refuses an unsafe edit before any server changes.
		gate = cluster.NewGate("cluster", &cluster.Args{
			Settings: cfg.Cluster,
			Backup:   cfg.Backup,
		})
		servers, err := machines.New(ctx, "machines", &machines.Args{
			Settings:    *cfg.UpCloud,
			NetworkOnly: cfg.Cluster.Provider == config.ProviderUKS,
			Gate:        gate,
			Firewall:    cfg.Firewall,
			Ingress:     &cfg.Ingress,
			Tunnel:      cfg.Tunnel.On(),
		})
		if err != nil {
			return err
		}
		for name, output := range servers.Outputs() {
			ctx.Export(name, output)
		}

		firewallRules, err := firewall.New(ctx, "firewall", &firewall.Args{
			Settings: *cfg.Firewall,
			Machines: servers,
			Tunnel:   cfg.Tunnel.On(),
			Stack:    cfg,
		})
		if err != nil {
			return err
		}
		infrastructure = &upcloud.Cloud{
			Machines: servers,
			Firewall: firewallRules,
		}
	}

	kubernetes, err := cluster.New(ctx, "cluster", &cluster.Args{
		Settings: cfg.Cluster,
		Backup:   cfg.Backup,
		Charts:   cfg.Charts,
		GitOps:   cfg.GitOps,
		Ingress:  &cfg.Ingress,
		Cloud:    infrastructure,
		Gate:     gate,
	})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", kubernetes.Kubeconfig)
	ctx.Export("endpoint", kubernetes.Endpoint)

	certManager, err := certmanager.New(ctx, "cert-manager", &certmanager.Args{
		Settings: cfg.CertManager,
		Cluster:  kubernetes.Info,
		Ingress:  cfg.Ingress,
	}, kubernetes.Inside())
	if err != nil {
		return err
	}
	ctx.Export("caCertificate", certManager.CACertificate)

	ingressController, err := ingress.New(ctx, "ingress", &ingress.Args{
		Settings:     cfg.Ingress,
		Cluster:      kubernetes.Info,
		Issuer:       certManager.WildcardIssuer,
		BehindTunnel: cfg.Tunnel.On(),
	}, kubernetes.Inside())
	if err != nil {
		return err
	}
	ctx.Export("ingressAddress", ingressController.Address)
	ctx.Export("ingressURL", ingressController.URL)

	_, err = tunnel.New(ctx, "tunnel", &tunnel.Args{
		Settings: cfg.Tunnel,
		Cluster:  kubernetes.Info,
		Ingress:  ingressController.InternalURL,
	}, kubernetes.Inside())
	if err != nil {
		return err
	}

	// Facts are the ${SLIPWAY_...} variables that your manifests can use.
	facts := []pulumi.StringMap{certManager.Facts(), ingressController.Facts()}
	flux, err := gitops.New(ctx, "gitops", &gitops.Args{
		Settings: cfg.GitOps,
		Cluster:  kubernetes.Info,
		Facts:    facts,
	}, kubernetes.Inside())
	if err != nil {
		return err
	}
	ctx.Export("deployKey", flux.DeployKey)

	ownAddons, err := addons.New(ctx, "addons", &addons.Args{
		Settings:      cfg.Addons,
		Cluster:       kubernetes.Info,
		Facts:         facts,
		Variables:     cfg.GitOps.Variables,
		IngressURL:    ingressController.URL,
		CACertificate: certManager.CACertificate,
	}, kubernetes.Inside(), pulumi.DependsOn([]pulumi.Resource{certManager, ingressController}))
	if err != nil {
		return err
	}
	ctx.Export("addonURLs", ownAddons.URLs)
	return nil
}
