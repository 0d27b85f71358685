package gitops

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// installFolder installs Flux from a folder that `flux bootstrap` wrote, which also names the repository.
func (b builder) installFolder() (installation, error) {
	settings := b.Settings
	kustomization, repository, err := readFolder(settings.KustomizationPath)
	if err != nil {
		return installation{}, fmt.Errorf("gitops.kustomizationPath: %q is not a flux-system folder "+
			"as `flux bootstrap` writes it: %w", settings.KustomizationPath, err)
	}
	url := specText(repository, "url")
	if err := settings.CheckAccess(url); err != nil {
		return installation{}, err
	}
	installed, err := bindings.NewFluxInstall(b.ctx, b.name+"-flux", bindings.FluxInstallArgs{
		Kubeconfig:     b.Cluster.Kubeconfig,
		Path:           settings.KustomizationPath,
		TimeoutSeconds: int(settings.Timeout.Seconds()),
	}, pulumi.Parent(b.component))
	if err != nil {
		return installation{}, err
	}
	flux := installation{
		resource:      installed,
		namespace:     kustomization.GetNamespace(),
		repository:    repository.GetName(),
		kustomization: kustomization.GetName(),
		ssh:           isSSH(url),
		following:     pulumi.String(specText(kustomization, "path") + " of " + url),
		gitSecret:     specText(repository, "secretRef", "name"),
		sopsSecret:    specText(kustomization, "decryption", "secretRef", "name"),
	}
	if flux.sopsSecret == "" && settings.SOPS != (config.SOPS{}) {
		flux.sopsSecret = config.SOPSSecretName
	}
	return flux, nil
}

// readFolder finds the Kustomization in the folder that follows a GitRepository in it.
func readFolder(dir string) (kustomization, repository *unstructured.Unstructured, err error) {
	objects, err := manifests.Kustomize(dir)
	if err != nil {
		return nil, nil, err
	}
	hasController := false
	repositories := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && object.GetName() == "kustomize-controller" {
			hasController = true
		}
		if object.GetKind() == "GitRepository" {
			repositories[object.GetName()] = object
		}
	}
	if !hasController {
		return nil, nil, errors.New("it has no kustomize-controller Deployment")
	}
	for _, object := range objects {
		source := repositories[specText(object, "sourceRef", "name")]
		if object.GetKind() == "Kustomization" && source != nil {
			return object, source, nil
		}
	}
	return nil, nil, errors.New("it has no Kustomization with its GitRepository")
}

// specText returns a text field under an object's spec, or "".
func specText(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
	return value
}
