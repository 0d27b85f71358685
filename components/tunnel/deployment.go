package tunnel

import (
	"fmt"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	imageUser = 65532
	// gracePeriod is longer than the 30 seconds for which cloudflared drains.
	gracePeriod = 45
)

func newDeployment(scope *scope.Scope, s config.Tunnel, c *connection) error {
	container := &corev1.ContainerArgs{
		Name:  pulumi.String(appName),
		Image: pulumi.String(s.Image),
		// Arguments only: the image's own command carries --no-autoupdate.
		Args:            pulumi.ToStringArray(append([]string{"tunnel", "--metrics", fmt.Sprintf("0.0.0.0:%d", metricsPort)}, c.args...)),
		Ports:           corev1.ContainerPortArray{workload.Port(metricsPortName, metricsPort, "TCP")},
		Resources:       workload.Resources(s.Resources),
		SecurityContext: workload.Unprivileged(imageUser, imageUser),
		// `up` can then say why it crashes, as on a token that Cloudflare refuses.
		TerminationMessagePolicy: pulumi.String("FallbackToLogsOnError"),
		// /ready needs a connection to Cloudflare. A restart cannot mend an outage there, so liveness asks only
		// whether the process answers.
		ReadinessProbe: workload.Probe("/ready", metricsPortName, 3),
		LivenessProbe:  workload.Probe("/healthcheck", metricsPortName, 6),
		Env:            c.env,
		VolumeMounts:   c.mounts,
	}
	_, err := appsv1.NewDeployment(scope.Ctx, scope.Name(appName), &appsv1.DeploymentArgs{
		Metadata: scope.Meta(appName, workload.Timeout(s.Timeout), map[string]string{"reloader.stakater.com/search": "true"}),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(s.Replicas),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(selector()),
			Template: &corev1.PodTemplateSpecArgs{
				Metadata: &metav1.ObjectMetaArgs{Labels: pulumi.ToStringMap(selector()), Annotations: c.checksums},
				Spec: &corev1.PodSpecArgs{
					Containers:                    corev1.ContainerArray{container},
					Volumes:                       c.volumes,
					NodeSelector:                  workload.LinuxOnly(),
					TopologySpreadConstraints:     workload.SpreadOverHosts(selector()),
					TerminationGracePeriodSeconds: pulumi.Int(gracePeriod),
					AutomountServiceAccountToken:  pulumi.Bool(false),
					DnsConfig: &corev1.PodDNSConfigArgs{Options: corev1.PodDNSConfigOptionArray{
						&corev1.PodDNSConfigOptionArgs{Name: pulumi.String("ndots"), Value: pulumi.String("2")},
					}},
				},
			},
		},
		// Policy engines such as Kyverno rewrite the DNS options. What they add elsewhere is theirs by server-side apply.
	}, scope.Parent, pulumi.IgnoreChanges([]string{"spec.template.spec.dnsConfig"}))
	return err
}
