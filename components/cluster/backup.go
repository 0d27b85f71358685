package cluster

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// registerBackup registers the bucket if the settings ask for one. It returns nil if backups are off.
func (b *builder) registerBackup(gate *Gate) (*bindings.BackupArgs, error) {
	backup := b.settings.backup
	// A created bucket stays registered while backups are off, or the state would lose its only key.
	bucket, err := b.bucket(gate)
	if err != nil {
		return nil, err
	}
	if !backup.On() {
		const message = "This cluster has no backups, so losing its control planes loses it. Set slipway:backup."
		return nil, b.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: gate})
	}
	return &bindings.BackupArgs{
		Endpoint:     bucket.Endpoint,
		Region:       backup.Region,
		Bucket:       bucket.Name,
		Prefix:       cmp.Or(backup.Prefix, b.ctx.Stack()),
		AccessKey:    bucket.AccessKey,
		SecretKey:    bucket.SecretKey,
		Recipients:   slices.Sorted(slices.Values(backup.Recipients)),
		EverySeconds: int(backup.Every.Seconds()),
		Keep:         backup.Keep,
	}, nil
}

// bucket returns the bucket that the Cloud creates or the settings name. It returns nil if there is neither.
func (b *builder) bucket(gate *Gate) (*cloud.Bucket, error) {
	backup := b.settings.backup
	if creator, ok := b.settings.args.Cloud.(cloud.BucketCreator); ok && backup.CreateBucket {
		args := cloud.BucketArgs{Region: backup.Region, CACertificate: gate.caCertificate}
		return creator.CreateBucket(b.ctx, b.describe(), args)
	}
	if backup.S3 == nil {
		return nil, nil
	}
	inputs := b.settings.args.BackupStore
	section := late.Section[config.S3]{Path: s3Path, Settings: *backup.S3}
	secretKeyField := func(s *config.S3) *config.Secret { return &s.SecretKey }
	secretKey, err := section.Secret("secretKey", secretKeyField, inputs.SecretKey)
	if err != nil {
		return nil, err
	}
	return &cloud.Bucket{
		Name:      backup.S3.Bucket,
		Endpoint:  section.Text("endpoint", func(s *config.S3) *string { return &s.Endpoint }, inputs.Endpoint),
		AccessKey: section.Text("accessKey", func(s *config.S3) *string { return &s.AccessKey }, inputs.AccessKey),
		SecretKey: secretKey,
	}, nil
}
