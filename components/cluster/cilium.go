package cluster

import (
	"cmp"
	"fmt"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

var ciliumImages = map[string]string{
	"image.repository":                       "quay.io/cilium/cilium",
	"operator.image.repository":              "quay.io/cilium/operator",
	"envoy.image.repository":                 "quay.io/cilium/cilium-envoy",
	"certgen.image.repository":               "quay.io/cilium/certgen",
	"hubble.relay.image.repository":          "quay.io/cilium/hubble-relay",
	"hubble.ui.backend.image.repository":     "quay.io/cilium/hubble-ui-backend",
	"hubble.ui.frontend.image.repository":    "quay.io/cilium/hubble-ui",
	"clustermesh.apiserver.image.repository": "quay.io/cilium/clustermesh-apiserver",
}

// ciliumRelease is the Helm release of Cilium, and how to register it.
type ciliumRelease struct {
	chart.Release
	// namespace is Release.Namespace as plain text.
	namespace string
	options   []pulumi.ResourceOption
	// deployedVersion is set where Flux applies the edits, and Slipway stays with the version that is running.
	deployedVersion string
	// ownedByFlux tells that Flux has taken the release over, so it must not be registered.
	ownedByFlux bool
}

// cilium installs Cilium. It returns what other pods must wait for, which is nothing once Flux owns the release.
func (n *networking) cilium(after pulumi.ResourceOption) ([]pulumi.Resource, error) {
	release := n.defaultCiliumRelease(after)
	if n.settings.Cilium.HelmRelease != "" {
		if err := n.applyHelmReleaseFile(release); err != nil {
			return nil, fmt.Errorf("cluster.cilium.helmRelease: %w", err)
		}
		if err := n.shareWithFlux(release); err != nil {
			return nil, err
		}
	}
	if release.ownedByFlux {
		const message = "Flux owns the Cilium release, so Slipway leaves it alone."
		return nil, n.ctx.Log.Info(message, &pulumi.LogArgs{Resource: n})
	}

	version, err := semver.NewVersion(cmp.Or(release.Override.Version, chart.Cilium.Version))
	if err != nil {
		return nil, err
	}
	n.warnOfOldCilium(version)
	for path, value := range n.requiredCiliumValues(version) {
		release.Values = chart.Merge(release.Values, chart.At(path, value))
	}
	if n.info.APIHost != nil {
		release.Values["k8sServiceHost"] = n.info.APIHost
	}
	if n.info.apiPort != nil {
		release.Values["k8sServicePort"] = n.info.apiPort
	}
	// Where edits are ignored, the plugin still loads the chart that is deployed, so that is the one to fetch.
	release.Override.Version = cmp.Or(release.deployedVersion, release.Override.Version)

	name := n.name + "-cilium"
	installed, err := chart.Install(n.ctx, name, n, n.info.ChartTarget(), release.Release, release.options...)
	if err != nil {
		return nil, err
	}
	rollout, err := bindings.NewRollout(n.ctx, name, bindings.RolloutArgs{
		Kubeconfig:     n.bare.kubeconfig,
		Namespace:      release.namespace,
		Release:        release.Name,
		TimeoutSeconds: int(release.Timeout.Seconds()),
	}, pulumi.Parent(n), pulumi.DependsOn([]pulumi.Resource{installed}))
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{installed, rollout}, nil
}

func (n *networking) defaultCiliumRelease(after pulumi.ResourceOption) *ciliumRelease {
	// The operator's pods never share a node, and tolerate only Kubernetes's own taints.
	operators := min(2, max(n.info.Nodes, n.info.ControlPlanes, 1))
	values := chart.Values{
		"rollOutCiliumPods": true,
		"envoy":             chart.Values{"rollOutPods": true},
		"operator":          chart.Values{"rollOutPods": true, "replicas": operators},
	}
	if n.settings.Provider.UsesKubeadm() {
		// The servers' network may be shared with others.
		values["encryption"] = chart.Values{"enabled": true, "type": "wireguard"}
	}
	const namespace = "kube-system"
	return &ciliumRelease{
		Release: chart.Release{
			Pin:       chart.Cilium,
			Override:  n.settings.Cilium.Chart,
			Name:      "cilium",
			Namespace: pulumi.String(namespace),
			Timeout:   n.settings.Cilium.Timeout,
			Values:    chart.Merge(values, chart.Images(n.info.Charts, ciliumImages)),
		},
		namespace: namespace,
		options:   []pulumi.ResourceOption{after},
	}
}

// requiredCiliumValues returns, by path, the values without which this cluster has no network, because it runs no
// kube-proxy.
func (n *networking) requiredCiliumValues(version *semver.Version) map[string]any {
	required := map[string]any{
		"ipam.mode":            "kubernetes",
		"kubeProxyReplacement": true,
		"k8sServiceHost":       n.api.host,
		"k8sServicePort":       n.api.port,
	}
	if version.LessThan(semver.MustParse("1.14.0")) {
		required["kubeProxyReplacement"] = "strict"
	}
	return required
}

// newestKubernetes has, by Cilium's minor, the last Kubernetes minor that it is tested with.
var newestKubernetes = map[uint64]string{18: "1.33", 19: "1.35"}

func (n *networking) warnOfOldCilium(version *semver.Version) {
	if !version.LessThan(semver.MustParse("1.20.0")) {
		return
	}
	newest, known := newestKubernetes[version.Minor()]
	if !known {
		newest = "an earlier release than 1.33"
	} else if !semver.MustParse(newest).LessThan(semver.MustParse(n.info.Version)) {
		return
	}
	n.warn(fmt.Sprintf("Cilium %s is too old for Kubernetes %s: it supports up to %s. "+
		"Use Cilium %s; on a running cluster, upgrade one minor at a time.",
		version, n.info.Version, newest, chart.Cilium.Version))
}
