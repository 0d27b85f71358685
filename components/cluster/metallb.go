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

const metalLBNamespace, metalLBVersion = "metallb-system", "metallb.io/v1beta1"

func (n *networking) metalLB(after pulumi.ResourceOption) error {
	s := n.settings.MetalLB
	if !s.On() {
		return nil
	}
	// The speaker answers ARP on the host's network.
	scope, err := scope.NewScope(n.ctx, n.name+"-metallb", n, scope.Namespace{
		Name: metalLBNamespace, Level: scope.Privileged, Labels: map[string]string{"app.kubernetes.io/part-of": "metallb"}, Kubeconfig: n.info.Kubeconfig,
	})
	if err != nil {
		return err
	}
	release, err := chart.Install(n.ctx, n.name+"-metallb", n, n.info.ChartTarget(), chart.Release{
		Pin: chart.MetalLB, Override: s.Chart, Name: "metallb", Namespace: scope.Namespace, Timeout: s.Timeout,
		Values: chart.Merge(
			chart.At("frrk8s.enabled", false), // layer 2 needs no router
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
	addresses := pulumi.ToStringArray(s.Addresses)
	if len(addresses) == 0 {
		// A sandbox has no network, so there the pool is one kept for documentation.
		addresses = pulumi.StringArray{pulumi.String("192.0.2.0/28")}
		if !simulated(n.settings) {
			addresses = pulumi.StringArray{n.backing.AddressPool}
		}
	}
	opts := []pulumi.ResourceOption{pulumi.DependsOn([]pulumi.Resource{release})}
	if hook.Possible(n.ctx, n.info.Kubeconfig) {
		answers, err := hook.Register(n.ctx, scope.Name("webhook"), n.info.Kubeconfig, awaitMetalLBWebhook(s.Timeout))
		if err != nil {
			return err
		}
		opts = append(opts, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: answers, BeforeUpdate: answers}))
	}
	const pool = "default"
	for kind, spec := range map[string]pulumi.Map{
		"IPAddressPool":   {"addresses": addresses},
		"L2Advertisement": {"ipAddressPools": pulumi.ToStringArray([]string{pool})},
	} {
		_, err := scope.Custom("pool", metalLBVersion, kind, scope.Meta(pool), spec, opts...)
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitMetalLBWebhook sends a dry run until the webhook answers it, either way. MetalLB's pod is Ready before the
// webhook has its certificate, and until then every pool is refused.
func awaitMetalLBWebhook(limit time.Duration) hook.Step {
	return func(ctx context.Context, client *kube.Client) error {
		probe := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": metalLBVersion, "kind": "IPAddressPool",
			"metadata": map[string]any{"namespace": metalLBNamespace, "name": "probe"},
			"spec":     map[string]any{"addresses": []any{"198.51.100.1/32"}},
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
