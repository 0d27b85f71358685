// Package chart installs a Helm chart the same way for every add-on, ours and the user's. It gets the chart from
// the mirror or the cache, recovers from an interrupted install, and says why an install timed out.
package chart

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/hook"
)

const releaseType = "kubernetes:helm.sh/v3:Release"

// description marks the releases that Slipway made, so that it takes over no other.
const description = "Installed by Slipway"

// Target is the cluster that a chart goes to, and how it gets charts.
type Target struct {
	// Kubeconfig may be nil. Then nothing recovers an interrupted install, explains a timeout or upgrades CRDs.
	Kubeconfig pulumi.StringInput
	// Version is the Kubernetes minor, if it is known.
	Version string
	Charts  config.Charts
}

// Release is one installation of a chart.
type Release struct {
	// Pin is the upstream chart.
	Pin Pin
	// Folder, if set, holds the chart itself. It takes the place of Pin, the mirror and the folder of charts.
	Folder string
	// Override is the user's, and wins over Pin and Values.
	Override config.Chart
	Values   Values
	// Name is fixed, so that Helm, Flux and people find the release.
	Name      string
	Namespace pulumi.StringInput
	// KeepNamespace has Helm create the namespace if it is missing. Nothing then deletes it.
	KeepNamespace bool
	// UpgradeCRDs applies the chart's crds folder before each upgrade, which Helm itself never does.
	UpgradeCRDs bool
	Timeout     time.Duration
}

// Install registers the release as a child of parent.
func Install(
	ctx *pulumi.Context, name string, parent pulumi.Resource, target Target, release Release,
	opts ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	from, err := locate(release, target.Charts)
	if err != nil {
		return nil, err
	}
	pin := release.Pin
	if from.version == pin.Version && pin.isTooOldFor(target.Version) {
		message := fmt.Sprintf("The %s chart %s lists Kubernetes up to %s, and the cluster is %s. "+
			"Set a later chart version once there is one.", pin.Name, pin.Version, pin.NewestKubernetes, target.Version)
		_ = ctx.Log.Warn(message, &pulumi.LogArgs{Resource: parent})
	}
	from, err = cached(ctx, from)
	if err != nil {
		return nil, err
	}
	// A replacement deletes first, since two releases of one chart would claim the same cluster-wide objects.
	opts = append([]pulumi.ResourceOption{pulumi.Parent(parent), pulumi.DeleteBeforeReplace(true)}, opts...)
	if hook.Possible(ctx, target.Kubeconfig) {
		hooks := &releaseHooks{ctx: ctx, parent: parent, kubeconfig: target.Kubeconfig, release: release, source: from}
		hooks.minor = target.Version
		binding, err := hooks.register(name)
		if err != nil {
			return nil, err
		}
		opts = append(opts, pulumi.ResourceHooks(binding))
	}
	opts = utilities.PkgResourceDefaultOpts(opts)
	installed := &pulumi.CustomResourceState{}
	if err := ctx.RegisterResource(releaseType, name, release.inputs(from), installed, opts...); err != nil {
		return nil, err
	}
	return installed, nil
}

// inputs are those of the Kubernetes plugin's Release. They are written out because the SDK's own helm/v3 package
// imports every API group of Kubernetes, which doubles the time to compile.
func (r Release) inputs(from source) pulumi.Map {
	values := Merge(r.Values, r.Override.Values)
	inputs := pulumi.Map{
		"compat":          pulumi.String("true"),
		"chart":           pulumi.String(from.chart),
		"version":         pulumi.String(from.version),
		"name":            pulumi.String(r.Name),
		"namespace":       r.Namespace,
		"createNamespace": pulumi.Bool(r.KeepNamespace),
		"description":     pulumi.String(description),
		"timeout":         pulumi.Int(int(r.Timeout.Seconds())),
		"maxHistory":      pulumi.Int(5),
		"values":          toInput(values),
	}
	// The plugin does not read the chart's files to find changes, so an edit of them must change an input.
	if from.checksum != "" {
		inputs["description"] = pulumi.String(description + " from files with the checksum " + from.checksum)
	}
	// Plugins before 4.30 need this to keep such lists. Later ones warn of it, so other releases go without.
	if hasEmptyListOrNullItem(values) {
		inputs["allowNullValues"] = pulumi.Bool(true)
	}
	if from.repository != "" {
		inputs["repositoryOpts"] = pulumi.StringMap{"repo": pulumi.String(from.repository)}
	}
	return inputs
}
