// Package workload builds the parts of pods and roles that several add-ons have in common.
package workload

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// The node labels that pods are spread over.
const (
	HostKey = "kubernetes.io/hostname"
	ZoneKey = "topology.kubernetes.io/zone"
)

// Selector matches pods that have all the labels.
func Selector(labels map[string]string) *metav1.LabelSelectorArgs {
	return &metav1.LabelSelectorArgs{MatchLabels: pulumi.ToStringMap(labels)}
}

// SpreadOverHosts prefers one pod a node, but never leaves a pod unscheduled for it. It names no zone: the
// scheduler would ignore the whole preference on nodes without a zone label.
func SpreadOverHosts(selector map[string]string) corev1.TopologySpreadConstraintArray {
	return corev1.TopologySpreadConstraintArray{&corev1.TopologySpreadConstraintArgs{
		MaxSkew:           pulumi.Int(1),
		TopologyKey:       pulumi.String(HostKey),
		WhenUnsatisfiable: pulumi.String("ScheduleAnyway"),
		LabelSelector:     Selector(selector),
		// This counts one revision at a time, or a rolling update could end with the pods bunched.
		MatchLabelKeys: pulumi.ToStringArray([]string{"pod-template-hash"}),
	}}
}

// SurgeFirst stops an old pod only once a new one is ready, so a bad edit takes nothing down.
func SurgeFirst() *appsv1.DeploymentStrategyArgs {
	return &appsv1.DeploymentStrategyArgs{
		Type:          pulumi.String("RollingUpdate"),
		RollingUpdate: &appsv1.RollingUpdateDeploymentArgs{MaxSurge: pulumi.Int(1), MaxUnavailable: pulumi.Int(0)},
	}
}

// Unprivileged is a container's security context that meets the restricted level.
func Unprivileged(user, group int) *corev1.SecurityContextArgs {
	return &corev1.SecurityContextArgs{
		RunAsNonRoot:             pulumi.Bool(true),
		RunAsUser:                pulumi.Int(user),
		RunAsGroup:               pulumi.Int(group),
		AllowPrivilegeEscalation: pulumi.Bool(false),
		ReadOnlyRootFilesystem:   pulumi.Bool(true),
		Capabilities:             &corev1.CapabilitiesArgs{Drop: pulumi.ToStringArray([]string{"ALL"})},
		SeccompProfile:           &corev1.SeccompProfileArgs{Type: pulumi.String("RuntimeDefault")},
	}
}

// Probe asks a path on a named port every ten seconds.
func Probe(path, port string, failures int) *corev1.ProbeArgs {
	return &corev1.ProbeArgs{
		HttpGet:          &corev1.HTTPGetActionArgs{Path: pulumi.String(path), Port: pulumi.String(port)},
		PeriodSeconds:    pulumi.Int(10),
		TimeoutSeconds:   pulumi.Int(5),
		FailureThreshold: pulumi.Int(failures),
	}
}

// Port is a named port of a container.
func Port(name string, port int, protocol string) *corev1.ContainerPortArgs {
	return &corev1.ContainerPortArgs{
		Name:          pulumi.String(name),
		ContainerPort: pulumi.Int(port),
		Protocol:      pulumi.String(protocol),
	}
}

// Resources is a container's requests and limits.
func Resources(resources config.Resources) *corev1.ResourceRequirementsArgs {
	args := &corev1.ResourceRequirementsArgs{Requests: pulumi.ToStringMap(Quantities(resources.Requests))}
	if limits := Quantities(resources.Limits); len(limits) > 0 {
		args.Limits = pulumi.ToStringMap(limits)
	}
	return args
}

// Quantities lists the amounts that are set.
func Quantities(amounts config.Quantities) map[string]string {
	set := map[string]string{}
	if amounts.CPU != "" {
		set["cpu"] = amounts.CPU
	}
	if amounts.Memory != "" {
		set["memory"] = amounts.Memory
	}
	return set
}

// LinuxOnly is the node selector of images that run on Linux alone.
func LinuxOnly() pulumi.StringMap {
	return pulumi.StringMap{"kubernetes.io/os": pulumi.String("linux")}
}
