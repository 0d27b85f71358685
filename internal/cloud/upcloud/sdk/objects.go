package sdk

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ManagedObjectStorageArgs are the inputs of NewManagedObjectStorage.
type ManagedObjectStorageArgs struct {
	Name             pulumi.StringInput
	Region           pulumi.StringInput
	ConfiguredStatus pulumi.StringInput
	Labels           pulumi.StringMapInput
	Networks         ManagedObjectStorageNetworkArray
}

// ManagedObjectStorageNetworkArgs is one entry of a ManagedObjectStorageNetworkArray.
type ManagedObjectStorageNetworkArgs struct {
	Name   pulumi.StringInput
	Type   pulumi.StringInput
	Family pulumi.StringInput
}

// ManagedObjectStorageNetworkArray is a list input.
type ManagedObjectStorageNetworkArray []*ManagedObjectStorageNetworkArgs

// ManagedObjectStorage is an S3-compatible store.
type ManagedObjectStorage struct {
	pulumi.CustomResourceState

	Endpoints ManagedObjectStorageEndpointArrayOutput `pulumi:"endpoints"`
}

// ManagedObjectStorageEndpoint is one entry of ManagedObjectStorage.Endpoints.
type ManagedObjectStorageEndpoint struct {
	DomainName *string `pulumi:"domainName"`
	Type       *string `pulumi:"type"`
}

// ManagedObjectStorageEndpointArrayOutput is a list output.
type ManagedObjectStorageEndpointArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (ManagedObjectStorageEndpointArrayOutput) ElementType() reflect.Type {
	return reflect.TypeFor[[]ManagedObjectStorageEndpoint]()
}

func init() { pulumi.RegisterOutputType(ManagedObjectStorageEndpointArrayOutput{}) }

// NewManagedObjectStorage registers a ManagedObjectStorage of UpCloud's plugin.
func NewManagedObjectStorage(
	ctx *pulumi.Context, name string, args *ManagedObjectStorageArgs, opts ...pulumi.ResourceOption,
) (*ManagedObjectStorage, error) {
	return register[ManagedObjectStorage](ctx, "ManagedObjectStorage", name, args, opts)
}

// ManagedObjectStorageBucketArgs are the inputs of NewManagedObjectStorageBucket.
type ManagedObjectStorageBucketArgs struct {
	ServiceUuid pulumi.StringInput
	Name        pulumi.StringInput
}

// NewManagedObjectStorageBucket registers a ManagedObjectStorageBucket of UpCloud's plugin.
func NewManagedObjectStorageBucket(
	ctx *pulumi.Context, name string, args *ManagedObjectStorageBucketArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ManagedObjectStorageBucket", name, args, opts)
}

// ManagedObjectStorageUserArgs are the inputs of NewManagedObjectStorageUser.
type ManagedObjectStorageUserArgs struct {
	ServiceUuid pulumi.StringInput
	Username    pulumi.StringInput
}

// NewManagedObjectStorageUser registers a ManagedObjectStorageUser of UpCloud's plugin.
func NewManagedObjectStorageUser(
	ctx *pulumi.Context, name string, args *ManagedObjectStorageUserArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ManagedObjectStorageUser", name, args, opts)
}

// ManagedObjectStoragePolicyArgs are the inputs of NewManagedObjectStoragePolicy.
type ManagedObjectStoragePolicyArgs struct {
	ServiceUuid pulumi.StringInput
	Name        pulumi.StringInput
	// Document is URL-encoded.
	Document pulumi.StringInput
}

// NewManagedObjectStoragePolicy registers a ManagedObjectStoragePolicy of UpCloud's plugin.
func NewManagedObjectStoragePolicy(
	ctx *pulumi.Context, name string, args *ManagedObjectStoragePolicyArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ManagedObjectStoragePolicy", name, args, opts)
}

// ManagedObjectStorageUserPolicyArgs are the inputs of NewManagedObjectStorageUserPolicy.
type ManagedObjectStorageUserPolicyArgs struct {
	ServiceUuid pulumi.StringInput
	Username    pulumi.StringInput
	Name        pulumi.StringInput
}

// NewManagedObjectStorageUserPolicy registers a ManagedObjectStorageUserPolicy of UpCloud's plugin.
func NewManagedObjectStorageUserPolicy(
	ctx *pulumi.Context, name string, args *ManagedObjectStorageUserPolicyArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "ManagedObjectStorageUserPolicy", name, args, opts)
}

// ManagedObjectStorageUserAccessKeyArgs are the inputs of NewManagedObjectStorageUserAccessKey.
type ManagedObjectStorageUserAccessKeyArgs struct {
	ServiceUuid pulumi.StringInput
	Username    pulumi.StringInput
	Status      pulumi.StringInput
}

// ManagedObjectStorageUserAccessKey is a key of a store's user.
type ManagedObjectStorageUserAccessKey struct {
	pulumi.CustomResourceState

	AccessKeyId     pulumi.StringOutput `pulumi:"accessKeyId"`
	SecretAccessKey pulumi.StringOutput `pulumi:"secretAccessKey"`
}

// NewManagedObjectStorageUserAccessKey registers a ManagedObjectStorageUserAccessKey of UpCloud's plugin.
func NewManagedObjectStorageUserAccessKey(
	ctx *pulumi.Context, name string, args *ManagedObjectStorageUserAccessKeyArgs, opts ...pulumi.ResourceOption,
) (*ManagedObjectStorageUserAccessKey, error) {
	return register[ManagedObjectStorageUserAccessKey](ctx, "ManagedObjectStorageUserAccessKey", name, args, opts)
}
