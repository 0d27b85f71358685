package machines

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

const (
	publicNet, privateNet = "public", "private"
	// idleSeconds outlasts a watch, which the API server ends after an hour. UpCloud's default is 10.
	idleSeconds = 4 * 3600
)

func (b *builder) loadBalancer() error {
	s := b.Settings
	args := &sdk.LoadbalancerArgs{
		Name: b.title("lb"), Zone: pulumi.String(cmp.Or(s.PublicZone, s.Zone)), Plan: pulumi.String(s.LoadBalancer.Plan),
		ConfiguredStatus: pulumi.String("started"), Labels: b.Labels(),
	}
	if s.LoadBalancer.LegacyNetwork {
		args.Network = b.NetworkID
	} else {
		args.Networks = sdk.LoadbalancerNetworkArray{
			{Name: pulumi.String(privateNet), Type: pulumi.String(privateNet), Family: pulumi.String("IPv4"), Network: b.NetworkID},
			{Name: pulumi.String(publicNet), Type: pulumi.String(publicNet), Family: pulumi.String("IPv4")},
		}
	}
	balancer, err := sdk.NewLoadbalancer(b.ctx, b.id("lb"), args,
		b.child(b.protected(), pulumi.IgnoreChanges([]string{"maintenanceDow", "maintenanceTime"})))
	if err != nil {
		return err
	}
	b.PublicName, b.PrivateName = balancer.DnsName, balancer.DnsName
	if !s.LoadBalancer.LegacyNetwork {
		b.PublicName, b.PrivateName = dnsName(balancer, publicNet), dnsName(balancer, privateNet)
	}
	b.balancer = balancer
	return nil
}

func (b *builder) frontends() error {
	for name, frontend := range b.Settings.AllFrontends() {
		if err := b.frontend(b.balancer, name, frontend); err != nil {
			return err
		}
	}
	return nil
}

func dnsName(balancer *sdk.Loadbalancer, kind string) pulumi.StringOutput {
	return balancer.Networks.ApplyT(func(networks []sdk.LoadbalancerNetwork) string {
		for _, network := range networks {
			if network.Type == kind {
				return ptr.Deref(network.DnsName, "")
			}
		}
		return ""
	}).(pulumi.StringOutput)
}

func (b *builder) frontend(balancer *sdk.Loadbalancer, name string, f config.Frontend) error {
	backend, err := sdk.NewLoadbalancerBackend(b.ctx, b.id(name), &sdk.LoadbalancerBackendArgs{
		Name: pulumi.String(name), Loadbalancer: balancer.ID(), Properties: b.backendProperties(name, f),
	}, b.child())
	if err != nil {
		return err
	}
	members, err := b.members(backend, name, f)
	if err != nil {
		return err
	}
	args := &sdk.LoadbalancerFrontendArgs{
		Name: pulumi.String(name), Loadbalancer: balancer.ID(), Mode: pulumi.String("tcp"), Port: pulumi.Int(f.Port),
		DefaultBackendName: pulumi.String(name), Properties: &sdk.LoadbalancerFrontendPropertiesArgs{TimeoutClient: pulumi.Int(idleSeconds)},
	}
	if f.IsPublic() && !b.Settings.LoadBalancer.LegacyNetwork {
		args.Networks = append(args.Networks, &sdk.LoadbalancerFrontendNetworkArgs{Name: pulumi.String(publicNet)})
	}
	if f.Internal {
		args.Networks = append(args.Networks, &sdk.LoadbalancerFrontendNetworkArgs{Name: pulumi.String(privateNet)})
	}
	frontend, err := sdk.NewLoadbalancerFrontend(b.ctx, b.id(name), args, b.child(pulumi.DependsOn([]pulumi.Resource{backend})))
	if err == nil && name == config.FrontendAPI {
		b.APIFrontendID, b.APIBackend = frontend.ID().ToStringOutput(), append([]pulumi.Resource{frontend}, members...)
	}
	return err
}

// backendProperties sends each switch in both positions, since the plugin keeps the last value of what is left out.
func (b *builder) backendProperties(name string, f config.Frontend) *sdk.LoadbalancerBackendPropertiesArgs {
	p := &sdk.LoadbalancerBackendPropertiesArgs{
		TimeoutServer: pulumi.Int(idleSeconds), TimeoutTunnel: pulumi.Int(idleSeconds),
		OutboundProxyProtocol: pulumi.String(""),
		TlsEnabled:            pulumi.Bool(false), // TLS passes through
		HealthCheckType:       pulumi.String("tcp"),
		HealthCheckInterval:   pulumi.Int(3), HealthCheckRise: pulumi.Int(2), HealthCheckFall: pulumi.Int(2),
	}
	if f.ProxyProtocol {
		p.OutboundProxyProtocol = pulumi.String("v2")
	}
	if name == config.FrontendAPI {
		// The scheme makes the check use TLS. A port without a host is how UpCloud's own cloud controller has each
		// member asked at its own address. A TCP check ignores all of this.
		p.HealthCheckUrl = pulumi.String(fmt.Sprintf("https://:%d/readyz", f.TargetPort))
		p.HealthCheckTlsVerify, p.HealthCheckExpectedStatus = pulumi.Bool(false), pulumi.Int(200)
		if b.Settings.LoadBalancer.APIHealthCheck == "readyz" {
			p.HealthCheckType = pulumi.String("http")
		}
	}
	return p
}

// members depend on the servers alone, or the first control plane would wait for itself.
func (b *builder) members(backend *sdk.Resource, name string, f config.Frontend) (members []pulumi.Resource, _ error) {
	sessions := 50000
	if plan := b.Settings.LoadBalancer.Plan; plan == "development" || plan == "essentials" {
		sessions = 1000
	}
	addresses := map[string]pulumi.StringOutput{}
	for _, server := range b.Nodes {
		addresses[server.Name] = server.PrivateAddress
	}
	for _, node := range f.Members(b.Settings.Nodes()) {
		member, err := sdk.NewLoadbalancerStaticBackendMember(b.ctx, b.id(name+"."+node.Name), &sdk.LoadbalancerStaticBackendMemberArgs{
			Name: pulumi.String(node.Name), Backend: backend.ID(), Ip: addresses[node.Name], Port: pulumi.Int(f.TargetPort),
			Weight: pulumi.Int(100), MaxSessions: pulumi.Int(sessions), Enabled: pulumi.Bool(true),
		}, b.child())
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}
