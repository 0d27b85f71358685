// Package upcloud puts a Cluster on UpCloud. It is the [cloud.Cloud] of the upcloud and uks providers.
//
// The network, the load balancer and the servers are those of the Machines and Firewall components, which a program
// registers first. So the cluster cannot pass its check to the servers itself: give the same cluster.Gate to both
// Machines and the Cluster.
package upcloud

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/controllers"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// Cloud is a network at UpCloud with its servers and their firewall. Both fields are required.
type Cloud struct {
	Machines *machines.Machines
	Firewall *firewall.Firewall
}

var (
	_ cloud.Cloud                 = (*Cloud)(nil)
	_ cloud.BucketCreator         = (*Cloud)(nil)
	_ cloud.ManagedClusterCreator = (*Cloud)(nil)
)

// Prepare describes the load balancer and the servers of Machines. It registers nothing.
func (c *Cloud) Prepare(*pulumi.Context, cloud.Cluster) (*cloud.Spec, error) {
	settings := c.Machines.Settings
	nodes := map[string]cloud.ServerSpec{}
	for _, node := range settings.Nodes() {
		pool := settings.Pools[node.Pool()]
		spec := c.serverSpec(node.Name)
		spec.Size = fmt.Sprintln(pool.Plan, pool.CPU, pool.Memory, pool.DiskSize, settings.IPv6)
		nodes[node.Name] = spec
	}
	return &cloud.Spec{
		APIHost:       c.Machines.PrivateName,
		PublicAPIHost: c.Machines.PublicName,
		SSHKey:        c.Machines.SSHKey,
		Unprotected:   !settings.Protects(),
		Nodes:         nodes,
		Bastion:       c.serverSpec(config.Bastion),
		Restarts:      machines.Restarts,
	}, nil
}

// serverSpec gives a node the host name of its server, because the storage driver finds the server by that name.
func (c *Cloud) serverSpec(name string) cloud.ServerSpec {
	return cloud.ServerSpec{
		Hostname:   c.Machines.Hostname(name),
		Generation: c.Machines.Generation(name),
	}
}

// Servers returns the servers of Machines. They already wait for the cluster's check, which they got from its Gate.
func (c *Cloud) Servers(*pulumi.Context, cloud.Cluster, cloud.ServerArgs) (*cloud.Servers, error) {
	if len(c.Machines.Nodes) == 0 {
		return nil, errors.New("provider upcloud needs Machines with servers; turn their NetworkOnly off")
	}
	settings := c.Machines.Settings
	servers := &cloud.Servers{
		Nodes:          map[string]cloud.Server{},
		User:           settings.User,
		AuthorizedKeys: settings.SSHKeys,
		Networks:       []netip.Prefix{settings.NetworkCIDR},
		APIReady:       slices.Concat(c.Firewall.OfAPI(), c.Machines.APIBackend),
	}
	for _, node := range c.Machines.Nodes {
		servers.Nodes[node.Name] = c.server(node)
	}
	if c.Machines.Bastion != nil {
		servers.Bastion = new(c.server(*c.Machines.Bastion))
	}
	if settings.IPv6 {
		servers.Networks = append(servers.Networks, config.AllIPv6)
	}
	if settings.LoadBalancer.ServesIngress() {
		// The ingress learns of the PROXY protocol from the upcloud settings, through config.Related.
		servers.Ingress = &cloud.Ingress{Address: c.Machines.PublicName, IsHostname: true}
	}
	return servers, nil
}

func (c *Cloud) server(server machines.Server) cloud.Server {
	return cloud.Server{
		ID:               server.ID,
		PrivateAddress:   server.PrivateAddress,
		PublicAddress:    server.PublicAddress,
		ProviderIDPrefix: sdk.ProviderIDPrefix,
		SSHReady:         c.Firewall.OfServer(server.Name),
	}
}

// CloudController installs UpCloud's cloud controller manager.
func (c *Cloud) CloudController(ctx *pulumi.Context, target cloud.Target) ([]pulumi.Resource, error) {
	controller, err := controllers.CloudController(inKubeSystem(ctx, target), c.controllerSettings(target))
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{controller}, nil
}

// StorageDriver installs UpCloud's CSI driver, with a storage class for each tier.
func (c *Cloud) StorageDriver(ctx *pulumi.Context, target cloud.Target) error {
	return controllers.Storage(inKubeSystem(ctx, target), c.controllerSettings(target))
}

func inKubeSystem(ctx *pulumi.Context, target cloud.Target) kubesystem.Target {
	return kubesystem.Target{
		Ctx:    ctx,
		Name:   target.Name,
		Parent: target.Parent,
		After:  target.After,
		Charts: target.Charts,
	}.On(target.Settings)
}

func (c *Cloud) controllerSettings(target cloud.Target) controllers.UpCloud {
	credentials := c.Machines.ClusterCredentials
	if credentials == nil {
		// Only a preview gets this far without credentials.
		credentials = &machines.Credentials{
			Username: pulumi.String("unset"),
			Password: config.Secret("unset").Output(),
		}
	}
	return controllers.UpCloud{
		ClusterName:      target.Settings.Name,
		ClusterID:        target.UID,
		Zone:             c.Machines.Settings.Zone,
		LoadBalancerPlan: c.Machines.Settings.LoadBalancer.Plan,
		Username:         credentials.Username,
		Password:         credentials.Password,
		APIHost:          c.Machines.PrivateName,
		APIPort:          config.APIPort,
	}
}
