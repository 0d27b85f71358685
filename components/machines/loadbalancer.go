package machines

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// idleSeconds outlasts a watch, which the API server ends after an hour. UpCloud's default is 10 seconds.
const idleSeconds = 4 * 3600

func (b *builder) registerLoadBalancer() (*sdk.Loadbalancer, error) {
	settings := b.Settings
	args := &sdk.LoadbalancerArgs{
		Name:             b.cloudName("lb"),
		Zone:             pulumi.String(cmp.Or(settings.PublicZone, settings.Zone)),
		Plan:             pulumi.String(settings.LoadBalancer.Plan),
		ConfiguredStatus: pulumi.String("started"),
		Labels:           b.Labels(),
	}
	if settings.LoadBalancer.LegacyNetwork {
		args.Network = b.NetworkID
	} else {
		args.Networks = sdk.LoadbalancerNetworkArray{
			{
				Name:    pulumi.String(privateNetwork),
				Type:    pulumi.String(privateNetwork),
				Family:  pulumi.String("IPv4"),
				Network: b.NetworkID,
			},
			{
				Name:   pulumi.String(publicNetwork),
				Type:   pulumi.String(publicNetwork),
				Family: pulumi.String("IPv4"),
			},
		}
	}
	keepMaintenanceWindow := pulumi.IgnoreChanges([]string{"maintenanceDow", "maintenanceTime"})
	balancer, err := sdk.NewLoadbalancer(b.ctx, b.pulumiName("lb"), args, b.child(b.protected(), keepMaintenanceWindow))
	if err != nil {
		return nil, err
	}
	if settings.LoadBalancer.LegacyNetwork {
		b.PublicName = balancer.DnsName
		b.PrivateName = balancer.DnsName
	} else {
		b.PublicName = dnsName(balancer, publicNetwork)
		b.PrivateName = dnsName(balancer, privateNetwork)
	}
	return balancer, nil
}

// dnsName returns the load balancer's host name on the public or the private network.
func dnsName(balancer *sdk.Loadbalancer, networkType string) pulumi.StringOutput {
	return balancer.Networks.ApplyT(func(networks []sdk.LoadbalancerNetwork) string {
		for _, network := range networks {
			if network.Type == networkType {
				return ptr.Deref(network.DnsName, "")
			}
		}
		return ""
	}).(pulumi.StringOutput)
}

// registerFrontend registers a frontend with its backend and that backend's members.
func (b *builder) registerFrontend(balancer *sdk.Loadbalancer, name string, settings config.Frontend) error {
	backend, err := sdk.NewLoadbalancerBackend(b.ctx, b.pulumiName(name), &sdk.LoadbalancerBackendArgs{
		Name:         pulumi.String(name),
		Loadbalancer: balancer.ID(),
		Properties:   b.backendProperties(name, settings),
	}, b.child())
	if err != nil {
		return err
	}
	members, err := b.registerMembers(backend, name, settings)
	if err != nil {
		return err
	}

	args := &sdk.LoadbalancerFrontendArgs{
		Name:               pulumi.String(name),
		Loadbalancer:       balancer.ID(),
		Mode:               pulumi.String("tcp"),
		Port:               pulumi.Int(settings.Port),
		DefaultBackendName: pulumi.String(name),
		Properties:         &sdk.LoadbalancerFrontendPropertiesArgs{TimeoutClient: pulumi.Int(idleSeconds)},
	}
	if settings.IsPublic() && !b.Settings.LoadBalancer.LegacyNetwork {
		args.Networks = append(args.Networks, &sdk.LoadbalancerFrontendNetworkArgs{Name: pulumi.String(publicNetwork)})
	}
	if settings.Internal {
		args.Networks = append(args.Networks, &sdk.LoadbalancerFrontendNetworkArgs{Name: pulumi.String(privateNetwork)})
	}
	afterBackend := pulumi.DependsOn([]pulumi.Resource{backend})
	frontend, err := sdk.NewLoadbalancerFrontend(b.ctx, b.pulumiName(name), args, b.child(afterBackend))
	if err != nil {
		return err
	}
	if name == config.FrontendAPI {
		b.APIFrontendID = frontend.ID().ToStringOutput()
		b.APIBackend = append([]pulumi.Resource{frontend}, members...)
	}
	return nil
}

// backendProperties also sends each switch that is off, because the plugin keeps the last value of an input that is
// left out.
func (b *builder) backendProperties(name string, frontend config.Frontend) *sdk.LoadbalancerBackendPropertiesArgs {
	properties := &sdk.LoadbalancerBackendPropertiesArgs{
		TimeoutServer:         pulumi.Int(idleSeconds),
		TimeoutTunnel:         pulumi.Int(idleSeconds),
		OutboundProxyProtocol: pulumi.String(""),
		// The client's own TLS passes through.
		TlsEnabled:          pulumi.Bool(false),
		HealthCheckType:     pulumi.String("tcp"),
		HealthCheckInterval: pulumi.Int(3),
		HealthCheckRise:     pulumi.Int(2),
		HealthCheckFall:     pulumi.Int(2),
	}
	if frontend.ProxyProtocol {
		properties.OutboundProxyProtocol = pulumi.String("v2")
	}
	if name == config.FrontendAPI {
		// The scheme makes the check use TLS. With a port and no host, each member is asked at its own address, which
		// is also how UpCloud's cloud controller does it. A TCP check ignores all of this.
		properties.HealthCheckUrl = pulumi.String(fmt.Sprintf("https://:%d/readyz", frontend.TargetPort))
		properties.HealthCheckTlsVerify = pulumi.Bool(false)
		properties.HealthCheckExpectedStatus = pulumi.Int(200)
		if b.Settings.LoadBalancer.APIHealthCheck == "readyz" {
			properties.HealthCheckType = pulumi.String("http")
		}
	}
	return properties
}

// registerMembers makes each member depend on its server and not on its node. The first control plane reaches the API
// through its own member, so it would otherwise wait for itself.
func (b *builder) registerMembers(
	backend *sdk.Resource, name string, frontend config.Frontend,
) ([]pulumi.Resource, error) {
	maxSessions := 50000
	if plan := b.Settings.LoadBalancer.Plan; plan == "development" || plan == "essentials" {
		maxSessions = 1000
	}
	addresses := map[string]pulumi.StringOutput{}
	for _, server := range b.Nodes {
		addresses[server.Name] = server.PrivateAddress
	}
	var members []pulumi.Resource
	for _, node := range frontend.Members(b.Settings.Nodes()) {
		args := &sdk.LoadbalancerStaticBackendMemberArgs{
			Name:        pulumi.String(node.Name),
			Backend:     backend.ID(),
			Ip:          addresses[node.Name],
			Port:        pulumi.Int(frontend.TargetPort),
			Weight:      pulumi.Int(100),
			MaxSessions: pulumi.Int(maxSessions),
			Enabled:     pulumi.Bool(true),
		}
		member, err := sdk.NewLoadbalancerStaticBackendMember(b.ctx, b.pulumiName(name+"."+node.Name), args, b.child())
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}
