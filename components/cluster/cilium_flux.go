package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/fluxrelease"
)

// This file is for a Cilium that a Flux HelmRelease file describes. Flux cannot run before the network does, so
// Slipway installs the release first, and Flux then takes it over.

// ciliumMonitors are the parts that can have a ServiceMonitor, which fails before Prometheus's CRDs exist.
var ciliumMonitors = []string{
	"prometheus",
	"operator.prometheus",
	"envoy.prometheus",
	"hubble.metrics",
	"hubble.relay.prometheus",
	"clustermesh.apiserver.metrics",
}

// ciliumDashboards may go to a namespace of the monitoring stack, which does not exist yet either.
var ciliumDashboards = []string{"dashboards", "operator.dashboards", "hubble.metrics.dashboards"}

// applyHelmReleaseFile makes the release what Flux would make of the user's file, as far as a new cluster allows.
func (n *networking) applyHelmReleaseFile(release *ciliumRelease) error {
	variables := maps.Clone(n.info.Facts)
	maps.Copy(variables, n.gitOps.Variables)
	file, err := fluxrelease.Read(n.settings.Cilium.HelmRelease, variables)
	if err != nil {
		return err
	}
	for _, warning := range file.Warnings {
		n.warn(warning)
	}

	release.Name = file.Name
	release.namespace = file.Namespace
	release.Namespace = pulumi.String(file.Namespace)
	release.KeepNamespace = file.Namespace != "kube-system"
	release.Pin.Repository = cmp.Or(file.Repository, release.Pin.Repository)
	release.Pin.Name = file.Chart
	release.Override.Version = file.Version
	release.Values = chart.Merge(release.Values, file.Values)
	for _, part := range ciliumMonitors {
		path := part + ".serviceMonitor.enabled"
		if chart.Lookup(file.Values, path) != nil {
			release.Values = chart.Merge(release.Values, chart.At(path, false))
		}
	}
	for _, part := range ciliumDashboards {
		if chart.Lookup(file.Values, part+".namespace") != nil {
			release.Values = chart.Merge(release.Values, chart.At(part+".enabled", false))
		}
	}

	version, err := semver.NewVersion(file.Version)
	if err != nil {
		return err
	}
	n.warnOfMissingValues(file.Values, version)
	return nil
}

func (n *networking) warnOfMissingValues(values chart.Values, version *semver.Version) {
	var missing []string
	for path, required := range n.requiredCiliumValues(version) {
		if fmt.Sprint(chart.Lookup(values, path)) != fmt.Sprint(required) {
			missing = append(missing, fmt.Sprintf("%s: %v", path, required))
		}
	}
	if len(missing) == 0 {
		return
	}
	slices.Sort(missing)
	n.warn(fmt.Sprintf("%s lacks values that this cluster needs: %s. Slipway sets them for the install, but when Flux "+
		"applies the file it takes them away and the network stops. Add them; ${SLIPWAY_API_HOST} and "+
		"${SLIPWAY_API_PORT} fit any cluster.", n.settings.Cilium.HelmRelease, strings.Join(missing, ", ")))
}

// shareWithFlux looks at the running release, and decides how much of it is still Slipway's to change.
func (n *networking) shareWithFlux(release *ciliumRelease) error {
	live, err := chart.Look(n.ctx, n.info.ChartTarget(), release.namespace, release.Name)
	if err != nil {
		if !n.ctx.DryRun() {
			return fmt.Errorf("it is not known whether Flux owns the Cilium release, so that was left alone: %w", err)
		}
		// A preview must go on, because a restore shows one while the API is down.
		n.warn("It is not known whether Flux owns the Cilium release, so what is shown for it may not happen: " +
			err.Error())
	}
	// Ignoring changes would not be enough, because after a refresh the Kubernetes plugin puts our values back.
	release.ownedByFlux = live.TakenOver
	release.options = append(release.options, pulumi.RetainOnDelete(true))
	// Edits of the file reach the cluster through Flux, unless Cilium is broken, in which case Flux cannot run.
	if n.gitOps.On() && !live.Unhealthy {
		release.options = append(release.options, pulumi.IgnoreChanges([]string{"*"}))
		release.deployedVersion = live.Version
	}
	return nil
}
