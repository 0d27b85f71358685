package sdk

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ServerArgs are the inputs of NewServer.
type ServerArgs struct {
	Hostname          pulumi.StringInput
	Title             pulumi.StringInput
	Zone              pulumi.StringInput
	Plan              pulumi.StringInput
	Cpu               pulumi.IntInput
	Mem               pulumi.IntInput
	Firewall          pulumi.BoolInput
	Metadata          pulumi.BoolInput
	ServerGroup       pulumi.StringInput
	UserData          pulumi.StringInput
	Labels            pulumi.StringMapInput
	Login             *ServerLoginArgs
	Template          *ServerTemplateArgs
	NetworkInterfaces ServerNetworkInterfaceArray
	StorageDevices    ServerStorageDeviceArray
}

// NewServer registers a Server of UpCloud's plugin.
func NewServer(ctx *pulumi.Context, name string, args *ServerArgs, opts ...pulumi.ResourceOption) (*Server, error) {
	return register[Server](ctx, "Server", name, args, opts)
}

// ServerLoginArgs is an object within the inputs of a resource.
type ServerLoginArgs struct {
	User           pulumi.StringInput
	Keys           pulumi.StringArrayInput
	CreatePassword pulumi.BoolInput
}

// ServerTemplateArgs is an object within the inputs of a resource.
type ServerTemplateArgs struct {
	Storage pulumi.StringInput
	Size    pulumi.IntInput
	Tier    pulumi.StringInput
	Encrypt pulumi.BoolInput
}

// ServerNetworkInterfaceArgs is one entry of a ServerNetworkInterfaceArray.
type ServerNetworkInterfaceArgs struct {
	Index             pulumi.IntInput
	Type              pulumi.StringInput
	IpAddressFamily   pulumi.StringInput
	Network           pulumi.StringInput
	SourceIpFiltering pulumi.BoolInput
}

// ServerNetworkInterfaceArray is a list input.
type ServerNetworkInterfaceArray []*ServerNetworkInterfaceArgs

// ServerStorageDeviceArgs is one entry of a ServerStorageDeviceArray.
type ServerStorageDeviceArgs struct {
	Storage pulumi.StringInput
	Address pulumi.StringInput
	Type    pulumi.StringInput
}

// ServerStorageDeviceArray is a list input.
type ServerStorageDeviceArray []*ServerStorageDeviceArgs

// Server has the outputs that Slipway reads.
type Server struct {
	pulumi.CustomResourceState

	NetworkInterfaces ServerNetworkInterfaceArrayOutput `pulumi:"networkInterfaces"`
}

// ServerNetworkInterface is one entry of Server.NetworkInterfaces.
type ServerNetworkInterface struct {
	Type            string  `pulumi:"type"`
	IpAddress       *string `pulumi:"ipAddress"`
	IpAddressFamily *string `pulumi:"ipAddressFamily"`
}

// ServerNetworkInterfaceArrayOutput is a list output.
type ServerNetworkInterfaceArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (ServerNetworkInterfaceArrayOutput) ElementType() reflect.Type {
	return reflect.TypeFor[[]ServerNetworkInterface]()
}

func init() { pulumi.RegisterOutputType(ServerNetworkInterfaceArrayOutput{}) }

// StorageArgs are the inputs of NewStorage.
type StorageArgs struct {
	Title   pulumi.StringInput
	Zone    pulumi.StringInput
	Size    pulumi.IntInput
	Tier    pulumi.StringInput
	Encrypt pulumi.BoolInput
	Labels  pulumi.StringMapInput
}

// NewStorage registers a Storage of UpCloud's plugin.
func NewStorage(ctx *pulumi.Context, name string, args *StorageArgs, opts ...pulumi.ResourceOption) (*Resource, error) {
	return register[Resource](ctx, "Storage", name, args, opts)
}

// ServerGroupArgs are the inputs of NewServerGroup.
type ServerGroupArgs struct {
	Title              pulumi.StringInput
	AntiAffinityPolicy pulumi.StringInput
	TrackMembers       pulumi.BoolInput
	Labels             pulumi.StringMapInput
}

// NewServerGroup registers a ServerGroup of UpCloud's plugin.
func NewServerGroup(
	ctx *pulumi.Context, name string, args *ServerGroupArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ServerGroup", name, args, opts)
}

// ServerFirewallRulesArgs are the inputs of NewServerFirewallRules.
type ServerFirewallRulesArgs struct {
	ServerId      pulumi.StringInput
	FirewallRules ServerFirewallRulesFirewallRuleArray
}

// NewServerFirewallRules registers a ServerFirewallRules of UpCloud's plugin.
func NewServerFirewallRules(
	ctx *pulumi.Context, name string, args *ServerFirewallRulesArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ServerFirewallRules", name, args, opts)
}

// ServerFirewallRulesFirewallRuleArgs is one entry of a ServerFirewallRulesFirewallRuleArray.
type ServerFirewallRulesFirewallRuleArgs struct {
	Action                  pulumi.StringInput
	Direction               pulumi.StringInput
	Family                  pulumi.StringInput
	Protocol                pulumi.StringInput
	IcmpType                pulumi.StringInput
	Comment                 pulumi.StringInput
	SourceAddressStart      pulumi.StringInput
	SourceAddressEnd        pulumi.StringInput
	SourcePortStart         pulumi.StringInput
	SourcePortEnd           pulumi.StringInput
	DestinationAddressStart pulumi.StringInput
	DestinationAddressEnd   pulumi.StringInput
	DestinationPortStart    pulumi.StringInput
	DestinationPortEnd      pulumi.StringInput
}

// ServerFirewallRulesFirewallRuleArray is a list input.
type ServerFirewallRulesFirewallRuleArray []*ServerFirewallRulesFirewallRuleArgs
