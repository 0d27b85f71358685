package upcloud

import (
	"encoding/json"
	"errors"
	"net/url"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// bucketName names the bucket, its user and its policy.
const bucketName = pulumi.String(protocol.CreatedBucket)

// CreateBucket registers an object storage with one bucket, and a user who is limited to that bucket. No destroy
// deletes them, so the storage is named after the cluster's CA, and the stack can be built again beside it.
func (c *Cloud) CreateBucket(ctx *pulumi.Context, cluster cloud.Cluster, args cloud.BucketArgs) (*cloud.Bucket, error) {
	name := cluster.Name + "-backups"
	retained := pulumi.Composite(pulumi.Parent(cluster.Parent), pulumi.RetainOnDelete(true))

	storeName := args.CACertificate.ApplyT(func(certificate string) string {
		return names.Hashed(c.Machines.Settings.Prefix+"-backups", certificate+args.Region)
	}).(pulumi.StringOutput)
	store, err := sdk.NewManagedObjectStorage(ctx, name, &sdk.ManagedObjectStorageArgs{
		Name:             storeName,
		Region:           pulumi.String(args.Region),
		ConfiguredStatus: pulumi.String("started"),
		Labels:           c.Machines.Labels(),
		Networks: sdk.ManagedObjectStorageNetworkArray{{
			Name:   pulumi.String("public"),
			Type:   pulumi.String("public"),
			Family: pulumi.String("IPv4"),
		}},
	}, retained)
	if err != nil {
		return nil, err
	}
	bucket, err := sdk.NewManagedObjectStorageBucket(ctx, name, &sdk.ManagedObjectStorageBucketArgs{
		ServiceUuid: store.ID(),
		Name:        bucketName,
	}, retained)
	if err != nil {
		return nil, err
	}
	permission, err := newBucketUser(ctx, name, store.ID(), retained)
	if err != nil {
		return nil, err
	}
	key, err := sdk.NewManagedObjectStorageUserAccessKey(ctx, name, &sdk.ManagedObjectStorageUserAccessKeyArgs{
		ServiceUuid: store.ID(),
		Username:    bucketName,
		Status:      pulumi.String("Active"),
	},
		retained,
		pulumi.DependsOn([]pulumi.Resource{permission, bucket}),
		pulumi.AdditionalSecretOutputs([]string{"secretAccessKey"}),
	)
	if err != nil {
		return nil, err
	}
	return &cloud.Bucket{
		Name:      protocol.CreatedBucket,
		Endpoint:  store.Endpoints.ApplyT(publicEndpoint).(pulumi.StringOutput),
		AccessKey: key.AccessKeyId,
		SecretKey: key.SecretAccessKey,
	}, nil
}

// newBucketUser registers the user and its policy, and returns the resource that attaches one to the other.
func newBucketUser(
	ctx *pulumi.Context, name string, store pulumi.IDOutput, retained pulumi.ResourceOption,
) (pulumi.Resource, error) {
	user, err := sdk.NewManagedObjectStorageUser(ctx, name, &sdk.ManagedObjectStorageUserArgs{
		ServiceUuid: store,
		Username:    bucketName,
	}, retained)
	if err != nil {
		return nil, err
	}
	document, err := bucketPolicy(protocol.CreatedBucket)
	if err != nil {
		return nil, err
	}
	policy, err := sdk.NewManagedObjectStoragePolicy(ctx, name, &sdk.ManagedObjectStoragePolicyArgs{
		ServiceUuid: store,
		Name:        bucketName,
		Document:    pulumi.String(document),
	}, retained)
	if err != nil {
		return nil, err
	}
	return sdk.NewManagedObjectStorageUserPolicy(ctx, name, &sdk.ManagedObjectStorageUserPolicyArgs{
		ServiceUuid: store,
		Username:    bucketName,
		Name:        bucketName,
	}, retained, pulumi.DependsOn([]pulumi.Resource{user, policy}))
}

// bucketPolicy has one statement for each action. The plugin fails unless UpCloud returns the document as it was
// sent, and longer lists may come back in another order.
func bucketPolicy(bucket string) (string, error) {
	type statement struct {
		Effect   string
		Action   []string
		Resource string
	}
	type policy struct {
		Version   string
		Statement []statement
	}
	var statements []statement
	allow := func(resource string, actions ...string) {
		for _, action := range actions {
			statements = append(statements, statement{
				Effect:   "Allow",
				Action:   []string{"s3:" + action},
				Resource: "arn:aws:s3:::" + resource,
			})
		}
	}
	allow(bucket, "ListBucket", "GetBucketLocation")
	allow(bucket+"/*", "GetObject", "PutObject", "PutObjectAcl", "DeleteObject", "AbortMultipartUpload")
	document, err := json.Marshal(policy{Version: "2012-10-17", Statement: statements})
	if err != nil {
		return "", err
	}
	return url.QueryEscape(string(document)), nil
}

func publicEndpoint(endpoints []sdk.ManagedObjectStorageEndpoint) (string, error) {
	for _, endpoint := range endpoints {
		if ptr.Deref(endpoint.Type, "") == "public" {
			return "https://" + ptr.Deref(endpoint.DomainName, ""), nil
		}
	}
	return "", errors.New("UpCloud's object storage has no public endpoint")
}
