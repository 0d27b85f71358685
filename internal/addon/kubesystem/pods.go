package kubesystem

import (
	"slices"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// nonRoot is the ID of the user and the group that containers run as.
const nonRoot = 65532

// Labels returns the labels that select a controller's pods.
func Labels(name string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": name}
}

// Template returns the template of a controller's pods.
func Template(name string, annotations pulumi.StringMap, spec *corev1.PodSpecArgs) *corev1.PodTemplateSpecArgs {
	return &corev1.PodTemplateSpecArgs{
		Metadata: &metav1.ObjectMetaArgs{
			Labels:      pulumi.ToStringMap(Labels(name)),
			Annotations: annotations,
		},
		Spec: spec,
	}
}

// Container returns an unprivileged container. It has no limits, because a controller's caches grow with the cluster.
func (t Target) Container(name, image string, args ...string) *corev1.ContainerArgs {
	requests := config.Quantities{CPU: "10m", Memory: "32Mi"}
	return &corev1.ContainerArgs{
		Name:            pulumi.String(name),
		Image:           pulumi.String(t.Charts.Image(image)),
		Args:            pulumi.ToStringArray(args),
		Resources:       workload.Resources(config.Resources{Requests: requests}),
		SecurityContext: workload.Unprivileged(nonRoot, nonRoot),
	}
}

// OnControlPlane returns a pod that runs only on control planes, which keeps its credentials and rights off the nodes
// that run workloads. It tolerates their taints, and those with the given keys.
func (t Target) OnControlPlane(account string, containers corev1.ContainerArray, taints ...string) *corev1.PodSpecArgs {
	keys := slices.Concat([]string{config.ControlPlaneKey}, t.Taints, taints)
	slices.Sort(keys)
	var tolerations corev1.TolerationArray
	for _, key := range slices.Compact(keys) {
		tolerations = append(tolerations, &corev1.TolerationArgs{
			Key:      pulumi.String(key),
			Operator: pulumi.String("Exists"),
		})
	}
	return &corev1.PodSpecArgs{
		ServiceAccountName: pulumi.String(account),
		PriorityClassName:  pulumi.String("system-cluster-critical"),
		NodeSelector:       pulumi.StringMap{config.ControlPlaneKey: pulumi.String("")},
		Tolerations:        tolerations,
		Containers:         containers,
	}
}
