package controllers

import (
	storagev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/storage/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
)

const (
	driverName  = "storage.csi.upcloud.com"
	defaultTier = "maxiops"

	driverImage = "ghcr.io/upcloudltd/upcloud-csi:v1.2.0"
	// The next major versions of the provisioner and the resizer are meant for Kubernetes 1.34 and later.
	provisionerImage = "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0"
	resizerImage     = "registry.k8s.io/sig-storage/csi-resizer:v1.14.0"
	attacherImage    = "registry.k8s.io/sig-storage/csi-attacher:v4.9.0"
	registrarImage   = "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0"

	// The containers of a pod share the driver's socket through this volume.
	socketVolume = "socket"
	socketDir    = "/csi"
	socket       = socketDir + "/csi.sock"
)

// Storage runs UpCloud's CSI driver, and adds a storage class for each tier.
func Storage(target kubesystem.Target, cloud UpCloud) error {
	scope := target.Scope()
	_, err := storagev1.NewCSIDriver(target.Ctx, scope.Name("upcloud-csi"), &storagev1.CSIDriverArgs{
		Metadata: scope.ClusterMeta(driverName),
		Spec:     &storagev1.CSIDriverSpecArgs{AttachRequired: pulumi.Bool(true), FsGroupPolicy: pulumi.String("File")},
	}, scope.Parent)
	if err != nil {
		return err
	}
	for _, tier := range []string{defaultTier, "standard", "hdd"} {
		name := "upcloud-block-storage-" + tier
		meta := scope.ClusterMeta(name)
		if tier == defaultTier {
			meta.Annotations = pulumi.StringMap{"storageclass.kubernetes.io/is-default-class": pulumi.String("true")}
		}
		_, err := storagev1.NewStorageClass(target.Ctx, scope.Name(name), &storagev1.StorageClassArgs{
			Metadata:             meta,
			Provisioner:          pulumi.String(driverName),
			Parameters:           pulumi.ToStringMap(map[string]string{"tier": tier, "encryption": "data-at-rest"}),
			ReclaimPolicy:        pulumi.String("Retain"),
			AllowVolumeExpansion: pulumi.Bool(true),
			// A disk is billed and outlives its claim, so none is bought until a pod can use it.
			VolumeBindingMode: pulumi.String("WaitForFirstConsumer"),
		}, scope.Parent)
		if err != nil {
			return err
		}
	}
	if err := storageController(target, cloud); err != nil {
		return err
	}
	return storageNodes(target, cloud.Zone)
}
