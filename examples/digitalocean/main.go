// Command digitalocean makes servers with DigitalOcean's own Pulumi SDK, and builds a Slipway platform on them in
// the same `up`. The servers' addresses, the SSH key and the domain reach the components as Inputs.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

// The nodes have the names of their droplets.
const controlPlane = "control-1"

var workers = []string{"apps-1", "apps-2"}

func program(ctx *pulumi.Context) error {
	settings, err := readSettings(ctx)
	if err != nil {
		return err
	}
	droplets, err := newDroplets(ctx, settings, append([]string{controlPlane}, workers...))
	if err != nil {
		return err
	}

	// Which nodes there are decides which resources exist, so that is plain Go. Their addresses come later.
	workerHosts := map[string]config.Host{}
	for _, name := range workers {
		workerHosts[name] = config.Host{}
	}
	addresses := map[string]cluster.NodeInputs{}
	for name, droplet := range droplets {
		addresses[name] = cluster.NodeInputs{
			Address:        droplet.Ipv4Address,
			PrivateAddress: droplet.Ipv4AddressPrivate,
		}
	}
	k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
		Settings: config.Cluster{
			Provider: config.ProviderHosts,
			Version:  "1.36",
			Hosts: &config.Hosts{
				Pools: map[string]config.HostPool{
					"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{controlPlane: {}}},
					"apps":    {Nodes: workerHosts},
				},
				// An example must be easy to delete. Remove this line for a cluster that you keep.
				Protect: new(false),
			},
		},
		Hosts: cluster.HostInputs{
			PrivateKey: settings.privateKey,
			Nodes:      addresses,
		},
		Charts: settings.charts,
	})
	if err != nil {
		return err
	}

	// sslip.io resolves every name under ADDRESS.sslip.io to that address, so the example needs no DNS zone.
	domain := pulumi.Sprintf("%s.sslip.io", droplets[workers[0]].Ipv4Address)
	certificates, err := certmanager.New(ctx, "cert-manager", &certmanager.Args{
		Domain:  domain,
		Cluster: k8s.Info,
	}, k8s.Inside())
	if err != nil {
		return err
	}

	_, err = ingress.New(ctx, "ingress", &ingress.Args{
		Domain:  domain,
		Cluster: k8s.Info,
		Issuer:  certificates.WildcardIssuer,
	}, k8s.Inside())
	if err != nil {
		return err
	}

	ctx.Export("kubeconfig", k8s.Kubeconfig)
	ctx.Export("caCertificate", certificates.CACertificate)
	ctx.Export("domain", domain)
	return nil
}
