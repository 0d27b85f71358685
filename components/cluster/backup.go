package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// backupInput returns a protocol.Backup, or nil if there are no backups.
func (b installer) backupInput(settings config.Backup, m *machines.Machines) (pulumi.Map, error) {
	s, err := config.Resolve("backup", settings)
	if err != nil {
		return nil, err
	}
	var access pulumi.Map
	if s.CreateBucket { // also while backups are off, or the state would lose the bucket's only key
		if access, err = b.createBucket(s.Region, m); err != nil {
			return nil, err
		}
	}
	if !s.On() {
		return nil, b.ctx.Log.Warn("This cluster has no backups, so losing its control planes loses it. Set slipway:backup.", &pulumi.LogArgs{Resource: b.gate})
	}
	in := protocol.Backup{
		Bucket: protocol.CreatedBucket, Region: s.Region, Prefix: cmp.Or(s.Prefix, b.ctx.Stack()),
		Recipients: slices.Sorted(slices.Values(s.Recipients)), EverySeconds: int(s.Every.Seconds()), Keep: s.Keep,
	}
	if s.S3 != nil {
		in.Bucket = s.S3.Bucket
		access = pulumi.Map{"endpoint": pulumi.String(s.S3.Endpoint), "accessKey": pulumi.String(s.S3.AccessKey), "secretKey": s.S3.SecretKey.Output()}
	}
	inputs, err := protocol.Inputs(in)
	maps.Copy(inputs, access)
	return inputs, err
}

// bucketPolicy has one statement for each action. The plugin fails unless UpCloud returns the document as it was
// sent, and longer lists may come back in another order.
func bucketPolicy(bucket string) (string, error) {
	type statement struct {
		Effect   string
		Action   []string
		Resource string
	}
	policy := struct {
		Version   string
		Statement []statement
	}{Version: "2012-10-17"}
	allow := func(resource string, actions ...string) {
		for _, action := range actions {
			policy.Statement = append(policy.Statement, statement{"Allow", []string{"s3:" + action}, "arn:aws:s3:::" + resource})
		}
	}
	allow(bucket, "ListBucket", "GetBucketLocation")
	allow(bucket+"/*", "GetObject", "PutObject", "PutObjectAcl", "DeleteObject", "AbortMultipartUpload")
	document, err := json.Marshal(policy)
	return url.QueryEscape(string(document)), err
}

// createBucket makes what no destroy deletes. So the store is named after the cluster's keys, and the stack can be built again.
func (b installer) createBucket(region string, m *machines.Machines) (pulumi.Map, error) {
	if m == nil {
		return nil, errors.New("backup.createBucket: needs the upcloud provider; set backup.s3 instead")
	}
	name, own := b.name+"-backups", pulumi.String(protocol.CreatedBucket)
	kept := func(after ...pulumi.Resource) pulumi.ResourceOption {
		return pulumi.Composite(b.parent, pulumi.RetainOnDelete(true), pulumi.DependsOn(after))
	}
	store, err := sdk.NewManagedObjectStorage(b.ctx, name, &sdk.ManagedObjectStorageArgs{
		Name:   b.gate.authority.ApplyT(func(ca string) string { return names.Hashed(m.Settings.Prefix+"-backups", ca+region) }).(pulumi.StringOutput),
		Region: pulumi.String(region), ConfiguredStatus: pulumi.String("started"), Labels: m.Labels(),
		Networks: sdk.ManagedObjectStorageNetworkArray{{Name: pulumi.String("public"), Type: pulumi.String("public"), Family: pulumi.String("IPv4")}},
	}, kept())
	if err != nil {
		return nil, err
	}
	bucket, err := sdk.NewManagedObjectStorageBucket(b.ctx, name, &sdk.ManagedObjectStorageBucketArgs{ServiceUuid: store.ID(), Name: own}, kept())
	if err != nil {
		return nil, err
	}
	user, err := sdk.NewManagedObjectStorageUser(b.ctx, name, &sdk.ManagedObjectStorageUserArgs{ServiceUuid: store.ID(), Username: own}, kept())
	if err != nil {
		return nil, err
	}
	document, err := bucketPolicy(protocol.CreatedBucket)
	if err != nil {
		return nil, err
	}
	policy, err := sdk.NewManagedObjectStoragePolicy(b.ctx, name, &sdk.ManagedObjectStoragePolicyArgs{
		ServiceUuid: store.ID(), Name: own, Document: pulumi.String(document),
	}, kept())
	if err != nil {
		return nil, err
	}
	granted, err := sdk.NewManagedObjectStorageUserPolicy(b.ctx, name, &sdk.ManagedObjectStorageUserPolicyArgs{ServiceUuid: store.ID(), Username: own, Name: own}, kept(user, policy))
	if err != nil {
		return nil, err
	}
	key, err := sdk.NewManagedObjectStorageUserAccessKey(b.ctx, name, &sdk.ManagedObjectStorageUserAccessKeyArgs{
		ServiceUuid: store.ID(), Username: own, Status: pulumi.String("Active"),
	}, kept(granted, bucket), pulumi.AdditionalSecretOutputs([]string{"secretAccessKey"}))
	if err != nil {
		return nil, err
	}
	endpoint := store.Endpoints.ApplyT(func(all []sdk.ManagedObjectStorageEndpoint) (string, error) {
		for _, e := range all {
			if ptr.Deref(e.Type, "") == "public" {
				return "https://" + ptr.Deref(e.DomainName, ""), nil
			}
		}
		return "", errors.New("UpCloud's object storage has no public endpoint")
	})
	return pulumi.Map{"endpoint": endpoint, "accessKey": key.AccessKeyId, "secretKey": key.SecretAccessKey}, nil
}
