package cluster

import (
	"context"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

const (
	metalLBNamespace = "metallb-system"
	metalLBVersion   = "metallb.io/v1beta1"
)

func (n *networking) metalLB(after pulumi.ResourceOption) error {
	settings := n.settings.MetalLB
	if !settings.On() {
		return nil
	}
	// The namespace is privileged because the speaker answers ARP on the host's network.
	scope, err := scope.NewScope(n.ctx, n.name+"-metallb", n, scope.Namespace{
		Name:       metalLBNamespace,
		Level:      scope.Privileged,
		Labels:     map[string]string{"app.kubernetes.io/part-of": "metallb"},
		Kubeconfig: n.info.Kubeconfig,
	})
	if err != nil {
		return err
	}
	release, err := chart.Install(n.ctx, n.name+"-metallb", n, n.info.ChartTarget(), chart.Release{
		Pin:       chart.MetalLB,
		Override:  settings.Chart,
		Name:      "metallb",
		Namespace: scope.Namespace,
		Timeout:   settings.Timeout,
		Values: chart.Merge(
			// Layer 2 mode needs no routing daemon.
			chart.At("frrk8s.enabled", false),
			chart.At("speaker.ignoreExcludeLB", true),
			chart.Images(n.info.Charts, map[string]string{
				"controller.image.repository": "quay.io/metallb/controller",
				"speaker.image.repository":    "quay.io/metallb/speaker",
			}),
		),
	}, after)
	if err != nil {
		return err
	}
	opts := []pulumi.ResourceOption{pulumi.DependsOn([]pulumi.Resource{release})}
	if hook.Possible(n.ctx, n.info.Kubeconfig) {
		answers, err := hook.Register(n.ctx, scope.Name("webhook"), n.info.Kubeconfig, awaitMetalLBWebhook(settings.Timeout))
		if err != nil {
			return err
		}
		opts = append(opts, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: answers, BeforeUpdate: answers}))
	}
	const pool = "default"
	poolSpec := pulumi.Map{"addresses": n.metalLBAddresses()}
	if _, err := scope.Custom("pool", metalLBVersion, "IPAddressPool", scope.Meta(pool), poolSpec, opts...); err != nil {
		return err
	}
	advertisement := pulumi.Map{"ipAddressPools": pulumi.ToStringArray([]string{pool})}
	_, err = scope.Custom("pool", metalLBVersion, "L2Advertisement", scope.Meta(pool), advertisement, opts...)
	return err
}

func (n *networking) metalLBAddresses() pulumi.StringArray {
	switch configured := n.settings.MetalLB.Addresses; {
	case len(configured) > 0:
		return pulumi.ToStringArray(configured)
	case simulated(n.settings):
		// A sandbox has no network, so its pool is from a range that is reserved for documentation.
		return pulumi.StringArray{pulumi.String("192.0.2.0/28")}
	default:
		return pulumi.StringArray{n.bare.addressPool}
	}
}

// awaitMetalLBWebhook sends a dry run until the webhook answers it, either way. MetalLB's pod is Ready before the
// webhook has its certificate, and until then every pool is refused.
func awaitMetalLBWebhook(limit time.Duration) hook.Step {
	return func(ctx context.Context, client *kube.Client) error {
		probe := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": metalLBVersion,
			"kind":       "IPAddressPool",
			"metadata":   map[string]any{"namespace": metalLBNamespace, "name": "probe"},
			"spec":       map[string]any{"addresses": []any{"198.51.100.1/32"}},
		}}
		return wait.For(ctx, "MetalLB's webhook", limit, func(ctx context.Context) error {
			api, err := client.Resource(kube.RefTo(probe))
			if err != nil {
				return err
			}
			_, err = api.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err != nil && strings.Contains(err.Error(), "failed calling webhook") {
				return err
			}
			return nil
		})
	}
}
