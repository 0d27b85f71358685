package helmchart

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
)

const defaultTimeout = 5 * time.Minute

// Args configures a Release. Give either Repository, Chart and Version, or Folder.
type Args struct {
	// Cluster describes where the release goes, and where that cluster gets charts and images. Without its
	// Kubeconfig the chart still installs, but nothing recovers an interrupted install or explains a timeout.
	Cluster cluster.Info

	// Repository is the chart's upstream repository, as an https:// or oci:// URL without the chart's name. If the
	// cluster has a mirror or a folder of charts, the chart comes from there instead.
	Repository string
	// Chart is the chart's name in the repository.
	Chart string
	// Version is an exact version, such as 1.2.3.
	Version string
	// Folder holds a chart of your own, with its Chart.yaml. It is absolute, under ~, or relative to the project.
	// An edit of any file in it upgrades the release.
	Folder string

	// ReleaseName is the name that Helm knows the release by. By default it is the component's name.
	ReleaseName string
	// Namespace is where the release goes. It is required. Pass the Name of a [Namespace] to have the stack own it.
	Namespace pulumi.StringInput
	// CreateNamespace has Helm create the namespace if it is missing. Nothing then deletes it.
	CreateNamespace bool

	// Values are the Helm values. At any depth they may hold Pulumi inputs, and a [config.Secret] is kept secret.
	// A nil in a map is left out.
	Values map[string]any
	// Images names the chart's upstream images by the dotted path of their value, as in
	// {"image.repository": "ghcr.io/stefanprodan/podinfo"}. If the cluster has a mirror, each path is set to the
	// mirror's copy. Values wins where both set the same path, and so does an output in Values that holds the path.
	Images map[string]string

	// UpgradeCRDs applies the chart's CRDs before each upgrade. Helm itself installs a chart's crds folder once
	// and never changes it. The chart must render with its default values.
	UpgradeCRDs bool
	// Timeout is how long to wait for the release's pods. By default it is five minutes.
	Timeout time.Duration
}

// Release is one installation of a Helm chart. A resource that depends on it comes after its pods are ready.
type Release struct {
	pulumi.ResourceState
}

// New registers a Release. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers, on the
// Release itself or on its parent. No two Releases in a stack may have the same name, even under different parents.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Release, error) {
	if args == nil {
		args = &Args{}
	}
	resolved, err := resolve(name, *args)
	if err != nil {
		return nil, fmt.Errorf("helm chart %q: %w", name, err)
	}
	release := &Release{}
	if err := ctx.RegisterComponentResource("slipway:index:HelmChart", name, release, opts...); err != nil {
		return nil, err
	}
	mirrored := chart.Images(resolved.Cluster.Charts, resolved.Images)
	_, err = chart.Install(ctx, name+"-release", release, resolved.Cluster.ChartTarget(), chart.Release{
		Pin:           chart.Pin{Repository: resolved.Repository, Name: resolved.Chart, Version: resolved.Version},
		Folder:        resolved.Folder,
		Values:        chart.Merge(mirrored, resolved.Values),
		Name:          resolved.ReleaseName,
		Namespace:     resolved.Namespace,
		KeepNamespace: resolved.CreateNamespace,
		UpgradeCRDs:   resolved.UpgradeCRDs,
		Timeout:       resolved.Timeout,
	})
	if err != nil {
		return nil, fmt.Errorf("helm chart %q: %w", name, err)
	}
	if err := ctx.RegisterResourceOutputs(release, pulumi.Map{}); err != nil {
		return nil, err
	}
	return release, nil
}

// releaseSettings holds the fields that a stack file also has for a chart, so that they get the same checks.
type releaseSettings struct {
	Repository  string `json:"Repository" format:"chartRepository"`
	Chart       string `json:"Chart" format:"objectName"`
	Version     string `json:"Version" format:"chartVersion"`
	ReleaseName string `json:"ReleaseName" format:"name"`
}

// resolve checks the arguments and fills in their defaults.
func resolve(name string, args Args) (Args, error) {
	args.ReleaseName = cmp.Or(args.ReleaseName, name)
	args.Timeout = cmp.Or(args.Timeout, defaultTimeout)
	if problems := checkFields(args); len(problems) > 0 {
		return Args{}, problems
	}
	settings, err := config.Resolve("Args", releaseSettings{
		Repository:  args.Repository,
		Chart:       args.Chart,
		Version:     args.Version,
		ReleaseName: args.ReleaseName,
	})
	if err != nil {
		return Args{}, err
	}
	args.Repository = settings.Repository
	args.Chart = settings.Chart
	args.Version = settings.Version
	args.ReleaseName = settings.ReleaseName
	args.Cluster.Charts, err = config.Resolve("charts", args.Cluster.Charts)
	return args, err
}

// checkFields reports fields that are missing, out of range, or set together with one that excludes them.
func checkFields(args Args) config.Problems {
	// Helm refuses a longer name, since it must leave room for suffixes in a label.
	const maxReleaseName = 53

	var problems config.Problems
	report := func(field, message string) {
		problems = append(problems, config.Problem{Path: "Args." + field, Message: message})
	}
	checkRemoteField := func(field, value, example string) {
		if args.Folder != "" && value != "" {
			report(field, "is set together with Folder; keep one")
		}
		if args.Folder == "" && value == "" {
			report(field, "is required; set it to "+example+", or set Folder")
		}
	}
	checkRemoteField("Repository", args.Repository, "an https:// or oci:// URL")
	checkRemoteField("Chart", args.Chart, "the chart's name")
	checkRemoteField("Version", args.Version, "an exact version")
	if args.Namespace == nil || args.Namespace == pulumi.String("") {
		report("Namespace", "is required; set it to the Name of a helmchart.Namespace, or to another namespace's name")
	}
	if len(args.ReleaseName) > maxReleaseName {
		report("ReleaseName", fmt.Sprintf("%q is too long for Helm; use up to %d characters",
			args.ReleaseName, maxReleaseName))
	}
	if args.Timeout < time.Second {
		report("Timeout", fmt.Sprintf("%s is less than a second; write one such as 5 * time.Minute", args.Timeout))
	}
	return problems
}
