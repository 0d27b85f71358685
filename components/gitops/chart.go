package gitops

import (
	"cmp"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// fluxSystem names the namespace, the GitRepository and the Kustomization, as `flux bootstrap` does and
// repositories expect.
const fluxSystem = "flux-system"

// fluxImages says where the chart takes each image, so that a mirror can replace it.
var fluxImages = map[string]string{
	"cli.image":                       "ghcr.io/fluxcd/flux-cli",
	"sourceController.image":          "ghcr.io/fluxcd/source-controller",
	"kustomizeController.image":       "ghcr.io/fluxcd/kustomize-controller",
	"helmController.image":            "ghcr.io/fluxcd/helm-controller",
	"notificationController.image":    "ghcr.io/fluxcd/notification-controller",
	"imageAutomationController.image": "ghcr.io/fluxcd/image-automation-controller",
	"imageReflectionController.image": "ghcr.io/fluxcd/image-reflector-controller",
}

// installsFluxWithoutPostQuantum tells whether the chart is known to install a Flux that cannot use post-quantum age
// keys. Those came with Flux 2.9, and the charts up to 2.18 have Flux 2.8 or older.
func (b builder) installsFluxWithoutPostQuantum() bool {
	if b.Settings.KustomizationPath != "" {
		return false
	}
	version, err := semver.NewVersion(cmp.Or(b.Settings.Chart.Version, chart.Flux.Version))
	return err == nil && version.LessThan(semver.MustParse("2.19.0"))
}

// installChart keeps the namespace and the CRDs on uninstall. Without the controllers, deleting either would hang
// on the finalizers of the user's own Flux objects.
func (b builder) installChart() (installation, error) {
	settings := b.Settings
	values := chart.Values{
		"crds":                      chart.Values{"annotations": chart.Values{"helm.sh/resource-policy": "keep"}},
		"imageAutomationController": chart.Values{"create": false},
		"imageReflectionController": chart.Values{"create": false},
	}
	release, err := chart.Install(b.ctx, b.name+"-flux", b.component, b.Cluster.ChartTarget(), chart.Release{
		Pin:           chart.Flux,
		Override:      settings.Chart,
		Values:        chart.Merge(values, chart.Images(b.Cluster.Charts, fluxImages)),
		Name:          "flux",
		Namespace:     pulumi.String(fluxSystem),
		KeepNamespace: true,
		Timeout:       settings.Timeout,
	})
	if err != nil {
		return installation{}, err
	}
	ref := cmp.Or(settings.Branch, settings.Tag, settings.Semver)
	flux := installation{
		resource:      release,
		namespace:     fluxSystem,
		repository:    fluxSystem,
		kustomization: fluxSystem,
		url:           settings.URL,
		ssh:           b.SSH,
		following:     pulumi.Sprintf("%s of %s at %s", settings.Path, b.URL, ref),
	}
	if b.Token != nil || b.SSH {
		flux.gitSecret = config.GitSecretName
	}
	if settings.SOPS != (config.SOPS{}) {
		flux.sopsSecret = config.SOPSSecretName
	}
	return flux, nil
}

// follow creates the GitRepository and the Kustomization, and returns the latter. They depend on Flux, so they are
// deleted while it can still release their finalizers.
func (b builder) follow(objects *scope.Scope, flux installation, after []pulumi.Resource) (pulumi.Resource, error) {
	settings := b.Settings
	interval := pulumi.String(settings.Interval.String())
	source := pulumi.Map{"url": b.URL, "ref": gitRef(settings), "interval": interval}
	if flux.gitSecret != "" {
		source["secretRef"] = pulumi.Map{"name": pulumi.String(flux.gitSecret)}
	}
	repository, err := objects.Custom("repository", "source.toolkit.fluxcd.io/v1", "GitRepository",
		objects.Meta(flux.repository), source, pulumi.DependsOn(after))
	if err != nil {
		return nil, err
	}

	variables := pulumi.Map{"kind": pulumi.String("ConfigMap"), "name": pulumi.String(VariablesName)}
	spec := pulumi.Map{
		"sourceRef": pulumi.Map{"kind": pulumi.String("GitRepository"), "name": repository.Metadata.Name().Elem()},
		"path":      pulumi.String(settings.Path),
		"interval":  interval,
		"prune":     pulumi.Bool(settings.Prunes()),
		// By default, deleting a Kustomization that prunes deletes all that it applied.
		"deletionPolicy": pulumi.String("Orphan"),
		"postBuild":      pulumi.Map{"substituteFrom": pulumi.Array{variables}},
	}
	if flux.sopsSecret != "" {
		spec["decryption"] = pulumi.Map{
			"provider":  pulumi.String("sops"),
			"secretRef": pulumi.Map{"name": pulumi.String(flux.sopsSecret)},
		}
	}
	return objects.Custom("kustomization", "kustomize.toolkit.fluxcd.io/v1", "Kustomization",
		objects.Meta(flux.kustomization), spec)
}

// gitRef is the GitRepository's ref. Resolved settings have exactly one of the three.
func gitRef(settings config.GitOps) pulumi.StringMap {
	switch {
	case settings.Tag != "":
		return pulumi.StringMap{"tag": pulumi.String(settings.Tag)}
	case settings.Semver != "":
		return pulumi.StringMap{"semver": pulumi.String(settings.Semver)}
	default:
		return pulumi.StringMap{"branch": pulumi.String(settings.Branch)}
	}
}
