package sdk

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// LoadbalancerArgs are the inputs of NewLoadbalancer.
type LoadbalancerArgs struct {
	Name             pulumi.StringInput
	Zone             pulumi.StringInput
	Plan             pulumi.StringInput
	ConfiguredStatus pulumi.StringInput
	Network          pulumi.StringInput
	Labels           pulumi.StringMapInput
	Networks         LoadbalancerNetworkArray
}

// NewLoadbalancer registers a Loadbalancer of UpCloud's plugin.
func NewLoadbalancer(
	ctx *pulumi.Context, name string, args *LoadbalancerArgs, opts ...pulumi.ResourceOption,
) (*Loadbalancer, error) {
	return register[Loadbalancer](ctx, "Loadbalancer", name, args, opts)
}

// LoadbalancerNetworkArgs is one entry of a LoadbalancerNetworkArray.
type LoadbalancerNetworkArgs struct {
	Name    pulumi.StringInput
	Type    pulumi.StringInput
	Family  pulumi.StringInput
	Network pulumi.StringInput
}

// LoadbalancerNetworkArray is a list input.
type LoadbalancerNetworkArray []*LoadbalancerNetworkArgs

// Loadbalancer has the outputs that Slipway reads.
type Loadbalancer struct {
	pulumi.CustomResourceState

	Networks LoadbalancerNetworkArrayOutput `pulumi:"networks"`
	DnsName  pulumi.StringOutput            `pulumi:"dnsName"`
}

// LoadbalancerNetwork is one entry of Loadbalancer.Networks.
type LoadbalancerNetwork struct {
	Type    string  `pulumi:"type"`
	DnsName *string `pulumi:"dnsName"`
}

// LoadbalancerNetworkArrayOutput is a list output.
type LoadbalancerNetworkArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (LoadbalancerNetworkArrayOutput) ElementType() reflect.Type {
	return reflect.TypeFor[[]LoadbalancerNetwork]()
}

func init() { pulumi.RegisterOutputType(LoadbalancerNetworkArrayOutput{}) }

// LoadbalancerBackendArgs are the inputs of NewLoadbalancerBackend.
type LoadbalancerBackendArgs struct {
	Name         pulumi.StringInput
	Loadbalancer pulumi.StringInput
	Properties   *LoadbalancerBackendPropertiesArgs
}

// NewLoadbalancerBackend registers a LoadbalancerBackend of UpCloud's plugin.
func NewLoadbalancerBackend(
	ctx *pulumi.Context, name string, args *LoadbalancerBackendArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "LoadbalancerBackend", name, args, opts)
}

// LoadbalancerBackendPropertiesArgs is an object within the inputs of a resource.
type LoadbalancerBackendPropertiesArgs struct {
	TimeoutServer             pulumi.IntInput
	TimeoutTunnel             pulumi.IntInput
	OutboundProxyProtocol     pulumi.StringInput
	TlsEnabled                pulumi.BoolInput
	HealthCheckType           pulumi.StringInput
	HealthCheckUrl            pulumi.StringInput
	HealthCheckTlsVerify      pulumi.BoolInput
	HealthCheckExpectedStatus pulumi.IntInput
	HealthCheckInterval       pulumi.IntInput
	HealthCheckRise           pulumi.IntInput
	HealthCheckFall           pulumi.IntInput
}

// LoadbalancerStaticBackendMemberArgs are the inputs of NewLoadbalancerStaticBackendMember.
type LoadbalancerStaticBackendMemberArgs struct {
	Name        pulumi.StringInput
	Backend     pulumi.StringInput
	Ip          pulumi.StringInput
	Port        pulumi.IntInput
	Weight      pulumi.IntInput
	MaxSessions pulumi.IntInput
	Enabled     pulumi.BoolInput
}

// NewLoadbalancerStaticBackendMember registers a LoadbalancerStaticBackendMember of UpCloud's plugin.
func NewLoadbalancerStaticBackendMember(
	ctx *pulumi.Context, name string, args *LoadbalancerStaticBackendMemberArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "LoadbalancerStaticBackendMember", name, args, opts)
}

// LoadbalancerFrontendArgs are the inputs of NewLoadbalancerFrontend.
type LoadbalancerFrontendArgs struct {
	Name               pulumi.StringInput
	Loadbalancer       pulumi.StringInput
	Mode               pulumi.StringInput
	Port               pulumi.IntInput
	DefaultBackendName pulumi.StringInput
	Networks           LoadbalancerFrontendNetworkArray
	Properties         *LoadbalancerFrontendPropertiesArgs
}

// NewLoadbalancerFrontend registers a LoadbalancerFrontend of UpCloud's plugin.
func NewLoadbalancerFrontend(
	ctx *pulumi.Context, name string, args *LoadbalancerFrontendArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "LoadbalancerFrontend", name, args, opts)
}

// LoadbalancerFrontendNetworkArgs is one entry of a LoadbalancerFrontendNetworkArray.
type LoadbalancerFrontendNetworkArgs struct {
	Name pulumi.StringInput
}

// LoadbalancerFrontendNetworkArray is a list input.
type LoadbalancerFrontendNetworkArray []*LoadbalancerFrontendNetworkArgs

// LoadbalancerFrontendPropertiesArgs is an object within the inputs of a resource.
type LoadbalancerFrontendPropertiesArgs struct {
	TimeoutClient pulumi.IntInput
}

// LoadbalancerFrontendRuleArgs are the inputs of NewLoadbalancerFrontendRule.
type LoadbalancerFrontendRuleArgs struct {
	Name              pulumi.StringInput
	Frontend          pulumi.StringInput
	Priority          pulumi.IntInput
	MatchingCondition pulumi.StringInput
	Matchers          *LoadbalancerFrontendRuleMatchersArgs
	Actions           *LoadbalancerFrontendRuleActionsArgs
}

// NewLoadbalancerFrontendRule registers a LoadbalancerFrontendRule of UpCloud's plugin.
func NewLoadbalancerFrontendRule(
	ctx *pulumi.Context, name string, args *LoadbalancerFrontendRuleArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "LoadbalancerFrontendRule", name, args, opts)
}

// LoadbalancerFrontendRuleMatchersArgs is an object within the inputs of a resource.
type LoadbalancerFrontendRuleMatchersArgs struct {
	SrcIps LoadbalancerFrontendRuleMatchersSrcIpArray
}

// LoadbalancerFrontendRuleMatchersSrcIpArgs is one entry of a LoadbalancerFrontendRuleMatchersSrcIpArray.
type LoadbalancerFrontendRuleMatchersSrcIpArgs struct {
	Value   pulumi.StringInput
	Inverse pulumi.BoolInput
}

// LoadbalancerFrontendRuleMatchersSrcIpArray is a list input.
type LoadbalancerFrontendRuleMatchersSrcIpArray []*LoadbalancerFrontendRuleMatchersSrcIpArgs

// LoadbalancerFrontendRuleActionsArgs is an object within the inputs of a resource.
type LoadbalancerFrontendRuleActionsArgs struct {
	TcpRejects LoadbalancerFrontendRuleActionsTcpRejectArray
}

// LoadbalancerFrontendRuleActionsTcpRejectArgs is one entry of a LoadbalancerFrontendRuleActionsTcpRejectArray.
type LoadbalancerFrontendRuleActionsTcpRejectArgs struct {
	Active pulumi.BoolInput
}

// LoadbalancerFrontendRuleActionsTcpRejectArray is a list input.
type LoadbalancerFrontendRuleActionsTcpRejectArray []*LoadbalancerFrontendRuleActionsTcpRejectArgs
