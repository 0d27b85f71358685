package controllers

import (
	"slices"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const nonRoot = 65532

func selector(name string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": name}
}

func template(name string, annotations pulumi.StringMap, spec *corev1.PodSpecArgs) *corev1.PodTemplateSpecArgs {
	return &corev1.PodTemplateSpecArgs{
		Metadata: &metav1.ObjectMetaArgs{Labels: pulumi.ToStringMap(selector(name)), Annotations: annotations},
		Spec:     spec,
	}
}

// container is unprivileged. It has no limits, as its caches grow with the cluster.
func (t Target) container(name, image string, args pulumi.StringArray) *corev1.ContainerArgs {
	return &corev1.ContainerArgs{
		Name:            pulumi.String(name),
		Image:           pulumi.String(t.Charts.Image(image)),
		Args:            args,
		Resources:       workload.Resources(config.Resources{Requests: config.Quantities{CPU: "10m", Memory: "32Mi"}}),
		SecurityContext: workload.Unprivileged(nonRoot, nonRoot),
	}
}

func arguments(args ...string) pulumi.StringArray { return pulumi.ToStringArray(args) }

// onControlPlane keeps a pod, and so its credentials and rights, off the nodes that run workloads.
func (t Target) onControlPlane(account string, containers corev1.ContainerArray, taints ...string) *corev1.PodSpecArgs {
	var tolerations corev1.TolerationArray
	keys := slices.Concat([]string{config.ControlPlaneKey}, t.Taints, taints)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		tolerations = append(tolerations, &corev1.TolerationArgs{Key: pulumi.String(key), Operator: pulumi.String("Exists")})
	}
	return &corev1.PodSpecArgs{
		ServiceAccountName: pulumi.String(account),
		PriorityClassName:  pulumi.String("system-cluster-critical"),
		NodeSelector:       pulumi.StringMap{config.ControlPlaneKey: pulumi.String("")},
		Tolerations:        tolerations,
		Containers:         containers,
	}
}

func mount(volume, path string) *corev1.VolumeMountArgs {
	return &corev1.VolumeMountArgs{Name: pulumi.String(volume), MountPath: pulumi.String(path)}
}

// leaderElection names the leases, because those of the scheduler and the controller manager lie beside them.
func leaderElection(leases ...string) rbacv1.PolicyRuleArray {
	return rbacv1.PolicyRuleArray{
		workload.Rule("coordination.k8s.io", "leases", "create"),
		workload.RuleFor("coordination.k8s.io", "leases", "get update", leases...),
	}
}
