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

func newDeployment(objects *scope.Scope, settings config.Tunnel, connection *connection) error {
	// The container gets arguments and no command, since the image's own command carries --no-autoupdate.
	args := pulumi.ToStringArray([]string{"tunnel", "--metrics", fmt.Sprintf("0.0.0.0:%d", metricsPort)})
	args = append(args, connection.args...)
	container := &corev1.ContainerArgs{
		Name:            pulumi.String(appName),
		Image:           pulumi.String(settings.Image),
		Args:            args,
		Ports:           corev1.ContainerPortArray{workload.Port(metricsPortName, metricsPort, "TCP")},
		Resources:       workload.Resources(settings.Resources),
		SecurityContext: workload.Unprivileged(imageUser, imageUser),
		// With this, `up` can say why a pod crashes, for example because Cloudflare refuses its token.
		TerminationMessagePolicy: pulumi.String("FallbackToLogsOnError"),
		// /ready needs a connection to Cloudflare. A restart cannot mend an outage there, so liveness asks only
		// whether the process answers.
		ReadinessProbe: workload.Probe("/ready", metricsPortName, 3),
		LivenessProbe:  workload.Probe("/healthcheck", metricsPortName, 6),
		Env:            connection.env,
		VolumeMounts:   connection.mounts,
	}
	forReloader := map[string]string{"reloader.stakater.com/search": "true"}
	// Policy engines such as Kyverno rewrite the DNS options. Server-side apply already leaves them the fields that
	// they add elsewhere.
	ignoreDNS := pulumi.IgnoreChanges([]string{"spec.template.spec.dnsConfig"})
	_, err := appsv1.NewDeployment(objects.Ctx, objects.Name(appName), &appsv1.DeploymentArgs{
		Metadata: objects.Meta(appName, workload.Timeout(settings.Timeout), forReloader),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(settings.Replicas),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(selector()),
			Template: &corev1.PodTemplateSpecArgs{
				Metadata: &metav1.ObjectMetaArgs{Labels: pulumi.ToStringMap(selector()), Annotations: connection.checksums},
				Spec: &corev1.PodSpecArgs{
					Containers:                    corev1.ContainerArray{container},
					Volumes:                       connection.volumes,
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
	}, objects.Parent, ignoreDNS)
	return err
}
