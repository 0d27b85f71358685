package controllers

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	kubeletDir = "/var/lib/kubelet"
	pluginDir  = kubeletDir + "/plugins/" + driverName
)

// storageNodes runs the part of the driver that formats and mounts disks. It calls neither UpCloud nor
// Kubernetes, so it has no credentials for either.
func storageNodes(target kubesystem.Target, zone string) error {
	const name = "upcloud-csi-node"
	driver := target.Container("driver", driverImage,
		"--mode=node",
		"--endpoint=unix://"+socket,
		"--zone="+zone,
		"--nodehost=$(NODE_NAME)",
	)
	driver.Env = corev1.EnvVarArray{&corev1.EnvVarArgs{
		Name: pulumi.String("NODE_NAME"),
		ValueFrom: &corev1.EnvVarSourceArgs{
			FieldRef: &corev1.ObjectFieldSelectorArgs{FieldPath: pulumi.String("spec.nodeName")},
		},
	}}
	driver.SecurityContext = &corev1.SecurityContextArgs{Privileged: pulumi.Bool(true)}
	volumes := mount("kubelet", kubeletDir)
	// The kubelet must see what the driver mounts.
	volumes.MountPropagation = pulumi.String("Bidirectional")
	driver.VolumeMounts = corev1.VolumeMountArray{mount(socketVolume, socketDir), volumes, mount("devices", "/dev")}

	registrar := target.Container("registrar", registrarImage,
		"--csi-address="+socket,
		"--kubelet-registration-path="+pluginDir+"/csi.sock",
	)
	// Root owns the folders of both sockets.
	asRoot := workload.Unprivileged(0, 0)
	asRoot.RunAsNonRoot = pulumi.Bool(false)
	registrar.SecurityContext = asRoot
	registrar.VolumeMounts = corev1.VolumeMountArray{
		mount(socketVolume, socketDir),
		mount("registration", "/registration"),
	}

	scope := target.Scope()
	_, err := appsv1.NewDaemonSet(target.Ctx, scope.Name(name), &appsv1.DaemonSetArgs{
		Metadata: scope.Meta(name, target.WaitAnnotation()),
		Spec: &appsv1.DaemonSetSpecArgs{
			Selector: workload.Selector(kubesystem.Labels(name)),
			Template: kubesystem.Template(name, nil, &corev1.PodSpecArgs{
				Containers:                   corev1.ContainerArray{driver, registrar},
				PriorityClassName:            pulumi.String("system-node-critical"),
				AutomountServiceAccountToken: pulumi.Bool(false),
				// Disks can then be unmounted while the network plugin is down. Its one port is on loopback.
				HostNetwork:  pulumi.Bool(true),
				NodeSelector: workload.LinuxOnly(),
				Tolerations:  corev1.TolerationArray{&corev1.TolerationArgs{Operator: pulumi.String("Exists")}},
				Volumes: corev1.VolumeArray{
					hostFolder(socketVolume, pluginDir, "DirectoryOrCreate"),
					hostFolder("registration", kubeletDir+"/plugins_registry", "Directory"),
					hostFolder("kubelet", kubeletDir, "Directory"),
					hostFolder("devices", "/dev", "Directory"),
				},
			}),
		},
	}, scope.Parent)
	return err
}

func hostFolder(name, path, kind string) *corev1.VolumeArgs {
	return &corev1.VolumeArgs{
		Name:     pulumi.String(name),
		HostPath: &corev1.HostPathVolumeSourceArgs{Path: pulumi.String(path), Type: pulumi.String(kind)},
	}
}
