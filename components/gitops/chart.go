package gitops

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// fluxSystem names the namespace, the GitRepository and the Kustomization, as `flux bootstrap` does and
// repositories expect.
const fluxSystem = "flux-system"

var fluxImages = map[string]string{
	"cli.image":                       "ghcr.io/fluxcd/flux-cli",
	"sourceController.image":          "ghcr.io/fluxcd/source-controller",
	"kustomizeController.image":       "ghcr.io/fluxcd/kustomize-controller",
	"helmController.image":            "ghcr.io/fluxcd/helm-controller",
	"notificationController.image":    "ghcr.io/fluxcd/notification-controller",
	"imageAutomationController.image": "ghcr.io/fluxcd/image-automation-controller",
	"imageReflectionController.image": "ghcr.io/fluxcd/image-reflector-controller",
}

// installChart keeps the namespace and the CRDs on uninstall. Without the controllers, deleting either would hang
// on the finalizers of the user's own Flux objects.
func (b builder) installChart() (pulumi.Resource, layout, error) {
	s := b.Settings
	where := layout{
		namespace: fluxSystem, repository: fluxSystem, kustomization: fluxSystem,
		url: s.URL, following: s.Path + " of " + s.URL + " at " + cmp.Or(s.Branch, s.Tag, s.Semver),
	}
	if s.Token != "" || strings.HasPrefix(s.URL, "ssh://") {
		where.gitSecret = config.GitSecretName
	}
	if s.SOPS != (config.SOPS{}) {
		where.sopsSecret = config.SOPSSecretName
	}
	release, err := chart.Install(b.ctx, b.name+"-flux", b.component, b.Cluster.ChartTarget(), chart.Release{
		Pin: chart.Flux, Override: s.Chart, Name: "flux", Namespace: pulumi.String(fluxSystem), KeepNamespace: true, Timeout: s.Timeout,
		Values: chart.Merge(chart.Values{
			"crds":                      chart.Values{"annotations": chart.Values{"helm.sh/resource-policy": "keep"}},
			"imageAutomationController": chart.Values{"create": false},
			"imageReflectionController": chart.Values{"create": false},
		}, chart.Images(b.Cluster.Charts, fluxImages)),
	})
	return release, where, err
}

// follow creates the GitRepository and the Kustomization. They depend on Flux, so they are deleted while it can
// still release their finalizers.
func (b builder) follow(scope *scope.Scope, where layout, inputs []pulumi.Resource) (pulumi.Resource, error) {
	s := b.Settings
	ref := pulumi.StringMap{}
	for key, value := range map[string]string{"branch": s.Branch, "tag": s.Tag, "semver": s.Semver} {
		if value != "" {
			ref[key] = pulumi.String(value)
		}
	}
	interval := pulumi.String(s.Interval.String())
	source := pulumi.Map{"url": pulumi.String(s.URL), "ref": ref, "interval": interval}
	if where.gitSecret != "" {
		source["secretRef"] = pulumi.Map{"name": pulumi.String(where.gitSecret)}
	}
	repository, err := scope.Custom("repository", "source.toolkit.fluxcd.io/v1", "GitRepository", scope.Meta(where.repository), source, pulumi.DependsOn(inputs))
	if err != nil {
		return nil, err
	}
	spec := pulumi.Map{
		"sourceRef": pulumi.Map{"kind": pulumi.String("GitRepository"), "name": repository.Metadata.Name().Elem()},
		"path":      pulumi.String(s.Path),
		"interval":  interval,
		"prune":     pulumi.Bool(s.Prunes()),
		// By default, deleting a Kustomization that prunes deletes all that it applied.
		"deletionPolicy": pulumi.String("Orphan"),
		"postBuild":      pulumi.Map{"substituteFrom": pulumi.Array{pulumi.Map{"kind": pulumi.String("ConfigMap"), "name": pulumi.String(VariablesName)}}},
	}
	if where.sopsSecret != "" {
		spec["decryption"] = pulumi.Map{"provider": pulumi.String("sops"), "secretRef": pulumi.Map{"name": pulumi.String(where.sopsSecret)}}
	}
	return scope.Custom("kustomization", "kustomize.toolkit.fluxcd.io/v1", "Kustomization", scope.Meta(where.kustomization), spec)
}
