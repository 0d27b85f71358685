// Package chart installs an upstream Helm chart the same way for every add-on.
package chart

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/hook"
)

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
	Pin Pin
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
func Install(ctx *pulumi.Context, name string, parent pulumi.Resource, target Target, r Release, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	from, err := locate(r.Pin, r.Override, target.Charts)
	if err != nil {
		return nil, err
	}
	if newest := r.Pin.NewestKubernetes; from.version == r.Pin.Version && newest != "" && target.Version > newest {
		_ = ctx.Log.Warn(fmt.Sprintf("The %s chart %s lists Kubernetes up to %s, and the cluster is %s. Set a later chart version once there is one.",
			r.Pin.Name, r.Pin.Version, newest, target.Version), &pulumi.LogArgs{Resource: parent})
	}
	from, err = cached(ctx, from)
	if err != nil {
		return nil, err
	}
	values := Merge(r.Values, r.Override.Values)
	// The SDK's own helm/v3 package imports every API group of Kubernetes, which doubles the time to compile.
	args := pulumi.Map{
		"compat":          pulumi.String("true"),
		"chart":           pulumi.String(from.chart),
		"version":         pulumi.String(from.version),
		"name":            pulumi.String(r.Name),
		"namespace":       r.Namespace,
		"createNamespace": pulumi.Bool(r.KeepNamespace),
		"description":     pulumi.String(description),
		"timeout":         pulumi.Int(int(r.Timeout.Seconds())),
		"maxHistory":      pulumi.Int(5),
		"values":          input(values),
	}
	// Plugins before 4.30 need this to keep such lists. Later ones warn of it, so other releases go without.
	if hasHollowList(values) {
		args["allowNullValues"] = pulumi.Bool(true)
	}
	if from.repository != "" {
		args["repositoryOpts"] = pulumi.StringMap{"repo": pulumi.String(from.repository)}
	}
	// Two releases of one chart would claim the same cluster-wide objects.
	opts = append([]pulumi.ResourceOption{pulumi.Parent(parent), pulumi.DeleteBeforeReplace(true)}, opts...)
	if hook.Possible(ctx, target.Kubeconfig) {
		hooks, err := newHooks(ctx, name, &attendant{ctx: ctx, parent: parent, kubeconfig: target.Kubeconfig, release: r, source: from})
		if err != nil {
			return nil, err
		}
		opts = append(opts, pulumi.ResourceHooks(hooks))
	}
	release := &pulumi.CustomResourceState{}
	return release, ctx.RegisterResource("kubernetes:helm.sh/v3:Release", name, args, release, utilities.PkgResourceDefaultOpts(opts)...)
}
