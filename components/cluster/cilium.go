package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/fluxrelease"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ciliumMonitors are the parts that can have a ServiceMonitor, which fails before Prometheus's CRDs are there.
var ciliumMonitors = []string{
	"prometheus", "operator.prometheus", "envoy.prometheus", "hubble.metrics", "hubble.relay.prometheus", "clustermesh.apiserver.metrics",
}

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

// cilium returns what to wait for, which is nothing once Flux owns the release.
func (n *networking) cilium(after pulumi.ResourceOption) ([]pulumi.Resource, error) {
	s := n.settings.Cilium
	release := chart.Release{
		Pin: chart.Cilium, Override: s.Chart, Name: "cilium", Namespace: pulumi.String("kube-system"), Timeout: s.Timeout,
		Values: chart.Merge(
			chart.Values{"rollOutCiliumPods": true, "envoy": chart.Values{"rollOutPods": true}},
			// Its pods never share a node, and tolerate only Kubernetes's own taints.
			chart.At("operator", chart.Values{"rollOutPods": true, "replicas": min(2, max(n.info.Nodes, n.info.ControlPlanes, 1))}),
			chart.Images(n.info.Charts, ciliumImages),
		),
	}
	if n.settings.Provider.UsesKubeadm() { // the servers' network may be shared
		release.Values = chart.Merge(release.Values, chart.At("encryption", chart.Values{"enabled": true, "type": "wireguard"}))
	}
	opts, namespace := []pulumi.ResourceOption{after}, "kube-system"
	var keptVersion string
	if s.HelmRelease != "" {
		var err error
		if namespace, err = n.adoptHelmRelease(&release); err != nil {
			return nil, fmt.Errorf("cluster.cilium.helmRelease: %w", err)
		}
		// Ignoring changes is not enough: after a refresh, the Kubernetes plugin would put our values back.
		live, err := chart.Look(n.ctx, n.info.ChartTarget(), namespace, release.Name)
		if err != nil && !n.ctx.DryRun() {
			return nil, fmt.Errorf("it is not known whether Flux owns the Cilium release, so that was left alone: %w", err)
		}
		if err != nil { // a restore shows its preview while the API is down
			n.warn("It is not known whether Flux owns the Cilium release, so what is shown for it may not happen: " + err.Error())
		}
		if live.TakenOver {
			return nil, n.ctx.Log.Info("Flux owns the Cilium release, so Slipway leaves it alone.", &pulumi.LogArgs{Resource: n})
		}
		opts = append(opts, pulumi.RetainOnDelete(true))
		if n.gitOps.On() && !live.Unwell { // Flux cannot run, and so cannot mend it, before Cilium works
			opts = append(opts, pulumi.IgnoreChanges([]string{"*"})) // edits of the file reach the cluster through Flux
			keptVersion = live.Version
		}
	}
	version, err := semver.ParseTolerant(cmp.Or(release.Override.Version, chart.Cilium.Version))
	if err != nil {
		return nil, err
	}
	n.checkCiliumVersion(version)
	for path, value := range n.ciliumNeeds(version) {
		release.Values = chart.Merge(release.Values, chart.At(path, value))
	}
	if n.info.APIHost != nil {
		release.Values["k8sServiceHost"] = n.info.APIHost
	}
	// Where edits are ignored, the plugin still loads the chart that is deployed, so that is the one to fetch.
	release.Override.Version = cmp.Or(keptVersion, release.Override.Version)
	installed, err := chart.Install(n.ctx, n.name+"-cilium", n, n.info.ChartTarget(), release, opts...)
	if err != nil {
		return nil, err
	}
	in := protocol.Rollout{Namespace: namespace, Release: release.Name, TimeoutSeconds: int(s.Timeout.Seconds())}
	ready, err := protocol.Register(n.ctx, protocol.RolloutType, n.name+"-cilium", in, protocol.In(n.info.Kubeconfig), pulumi.Parent(n), pulumi.DependsOn([]pulumi.Resource{installed}))
	return []pulumi.Resource{installed, ready}, err
}

// ciliumNeeds are the values without which this cluster has no network, since it runs no kube-proxy.
func (n *networking) ciliumNeeds(version semver.Version) map[string]any {
	host, port := apiAddress(n.settings)
	needs := map[string]any{"ipam.mode": "kubernetes", "kubeProxyReplacement": true, "k8sServiceHost": host, "k8sServicePort": port}
	if version.LT(semver.Version{Major: 1, Minor: 14}) {
		needs["kubeProxyReplacement"] = "strict"
	}
	return needs
}

// adoptHelmRelease makes the release what Flux would make of the user's file, as far as a new cluster allows.
func (n *networking) adoptHelmRelease(release *chart.Release) (namespace string, err error) {
	variables := maps.Clone(n.info.Facts)
	maps.Copy(variables, n.gitOps.Variables)
	file, err := fluxrelease.Read(n.settings.Cilium.HelmRelease, variables)
	if err != nil {
		return "", err
	}
	for _, warning := range file.Warnings {
		n.warn(warning)
	}
	release.Name, release.Namespace = file.Name, pulumi.String(file.Namespace)
	release.KeepNamespace = file.Namespace != "kube-system"
	release.Pin.Repository, release.Pin.Name = cmp.Or(file.Repository, release.Pin.Repository), file.Chart
	release.Override.Version = file.Version
	release.Values = chart.Merge(release.Values, file.Values)
	for _, part := range ciliumMonitors {
		if path := part + ".serviceMonitor.enabled"; chart.Lookup(file.Values, path) != nil {
			release.Values = chart.Merge(release.Values, chart.At(path, false))
		}
	}
	// Dashboards go to a namespace of the monitoring stack, which is not there yet either.
	for _, part := range []string{"dashboards", "operator.dashboards", "hubble.metrics.dashboards"} {
		if chart.Lookup(file.Values, part+".namespace") != nil {
			release.Values = chart.Merge(release.Values, chart.At(part+".enabled", false))
		}
	}

	version, err := semver.ParseTolerant(file.Version)
	if err != nil {
		return "", err
	}
	var lacking []string
	for path, value := range n.ciliumNeeds(version) {
		if fmt.Sprint(chart.Lookup(file.Values, path)) != fmt.Sprint(value) {
			lacking = append(lacking, fmt.Sprintf("%s: %v", path, value))
		}
	}
	if slices.Sort(lacking); len(lacking) > 0 {
		n.warn(fmt.Sprintf("%s lacks values that this cluster needs: %s. Slipway sets them for the install, but when Flux applies the file "+
			"it takes them away and the network stops. Add them; ${SLIPWAY_API_HOST} and ${SLIPWAY_API_PORT} fit any cluster.",
			n.settings.Cilium.HelmRelease, strings.Join(lacking, ", ")))
	}
	return file.Namespace, nil
}

// checkCiliumVersion warns by the last Kubernetes minor that each Cilium minor is tested with.
func (n *networking) checkCiliumVersion(version semver.Version) {
	newest := "an earlier release than 1.33"
	if known, ok := map[uint64]string{18: "1.33", 19: "1.35"}[version.Minor]; ok {
		if newest = known; n.info.Version <= newest {
			return
		}
	}
	if version.LT(semver.Version{Major: 1, Minor: 20}) {
		n.warn(fmt.Sprintf("Cilium %s is too old for Kubernetes %s: it supports up to %s. Use Cilium %s; on a running cluster, upgrade one minor at a time.",
			version, n.info.Version, newest, chart.Cilium.Version))
	}
}
