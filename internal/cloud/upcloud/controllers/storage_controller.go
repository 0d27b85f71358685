package controllers

import (
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// storageController runs the part of the driver that calls UpCloud to make, attach and grow disks.
func storageController(t Target, u UpCloud) error {
	const name = "upcloud-csi-controller"
	scope := t.scope()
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
	secret, err := u.newCredentials(scope, name, "UPCLOUD_USERNAME", "UPCLOUD_PASSWORD")
	if err != nil {
		return err
	}
	mounts := corev1.VolumeMountArray{mount(socketVolume, socketDir)}
	driver := t.container("driver", driverImage, arguments(
		"--mode=controller", "--endpoint=unix://"+socket, "--zone="+u.Zone, "--label=cluster="+u.ClusterName,
	))
	driver.Env, driver.VolumeMounts = secret.env, mounts
	sidecar := func(name, image string) *corev1.ContainerArgs {
		// The driver answers only once UpCloud is done, which can take minutes.
		c := t.container(name, image, arguments("--csi-address="+socket, "--timeout=10m", "--leader-election"))
		c.VolumeMounts = mounts
		return c
	}
	pod := t.onControlPlane(name, corev1.ContainerArray{
		driver, sidecar("provisioner", provisionerImage), sidecar("attacher", attacherImage), sidecar("resizer", resizerImage),
	})
	pod.TopologySpreadConstraints = workload.SpreadOverHosts(selector(name))
	pod.Volumes = corev1.VolumeArray{&corev1.VolumeArgs{Name: pulumi.String(socketVolume), EmptyDir: &corev1.EmptyDirVolumeSourceArgs{}}}
	_, err = appsv1.NewDeployment(t.Ctx, scope.Name(name), &appsv1.DeploymentArgs{
		Metadata: scope.Meta(name, t.waiting()),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: t.replicas(),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(selector(name)),
			Template: template(name, secret.annotations, pod),
		},
	}, scope.Parent, pulumi.DependsOn(account))
	return err
}
