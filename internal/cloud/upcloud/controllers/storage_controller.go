package controllers

import (
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// storageController runs the part of the driver that calls UpCloud to make, attach and grow disks.
func storageController(target kubesystem.Target, cloud UpCloud) error {
	const name = "upcloud-csi-controller"
	scope := target.Scope()
	lease := strings.ReplaceAll(driverName, ".", "-")
	account, err := scope.Account(name, "slipway:"+name,
		leaderElection(lease, "external-attacher-leader-"+lease, "external-resizer-"+lease),
		rbacv1.PolicyRuleArray{
			workload.Rule("", "persistentvolumes", "get list watch create patch delete"),
			workload.Rule("", "persistentvolumeclaims", "get list watch update"),
			workload.Rule("", "persistentvolumeclaims/status", "patch"),
			workload.Rule("", "nodes pods", "get list watch"),
			workload.Rule("", "events", "create patch"),
			workload.Rule("storage.k8s.io", "storageclasses csinodes", "get list watch"),
			workload.Rule("storage.k8s.io", "volumeattachments", "get list watch patch"),
			workload.Rule("storage.k8s.io", "volumeattachments/status", "patch"),
		})
	if err != nil {
		return err
	}
	secret, err := cloud.newCredentials(scope, name, "UPCLOUD_USERNAME", "UPCLOUD_PASSWORD")
	if err != nil {
		return err
	}
	mounts := corev1.VolumeMountArray{mount(socketVolume, socketDir)}
	driver := target.Container("driver", driverImage,
		"--mode=controller",
		"--endpoint=unix://"+socket,
		"--zone="+cloud.Zone,
		"--label=cluster="+cloud.ClusterName,
	)
	driver.Env = secret.env
	driver.VolumeMounts = mounts
	sidecar := func(name, image string) *corev1.ContainerArgs {
		// The driver answers only once UpCloud is done, which can take minutes.
		container := target.Container(name, image, "--csi-address="+socket, "--timeout=10m", "--leader-election")
		container.VolumeMounts = mounts
		return container
	}
	pod := target.OnControlPlane(name, corev1.ContainerArray{
		driver,
		sidecar("provisioner", provisionerImage),
		sidecar("attacher", attacherImage),
		sidecar("resizer", resizerImage),
	})
	pod.TopologySpreadConstraints = workload.SpreadOverHosts(kubesystem.Labels(name))
	pod.Volumes = corev1.VolumeArray{
		&corev1.VolumeArgs{Name: pulumi.String(socketVolume), EmptyDir: &corev1.EmptyDirVolumeSourceArgs{}},
	}
	_, err = appsv1.NewDeployment(target.Ctx, scope.Name(name), &appsv1.DeploymentArgs{
		Metadata: scope.Meta(name, target.WaitAnnotation()),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: target.Replicas(),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(kubesystem.Labels(name)),
			Template: kubesystem.Template(name, secret.annotations, pod),
		},
	}, scope.Parent, pulumi.DependsOn(account))
	return err
}
