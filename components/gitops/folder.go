package gitops

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// installFolder installs Flux from a folder that `flux bootstrap` wrote, which also names the repository.
func (b builder) installFolder() (installation, error) {
	settings := b.Settings
	folder, err := readFolder(settings.KustomizationPath)
	if err != nil {
		return installation{}, fmt.Errorf("gitops.kustomizationPath: %q is not a flux-system folder "+
			"as `flux bootstrap` writes it: %w", settings.KustomizationPath, err)
	}
	kustomization, repository := folder.kustomization, folder.repository
	url := specText(repository, "url")
	if err := settings.CheckAccess(url); err != nil {
		return installation{}, err
	}
	if err := b.checkDecryption(folder); err != nil {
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
		url:           url,
		ssh:           isSSH(url),
		following:     pulumi.String(specText(kustomization, "path") + " of " + url),
		gitSecret:     specText(repository, "secretRef", "name"),
		sopsSecret:    specText(kustomization, "decryption", "secretRef", "name"),
	}
	if flux.sopsSecret == "" && settings.SOPS != (config.SOPS{}) {
		flux.sopsSecret = config.SOPSSecretName
	}
	if flux.gitSecret == "" && b.hasCredentials() {
		b.warn("gitops: the token or deploy key is not used, as the folder's GitRepository names no Secret; " +
			"give it a secretRef.")
	}
	return flux, nil
}

// checkDecryption makes sure that Flux can decrypt the folder's encrypted objects, which are left for it to apply.
func (b builder) checkDecryption(folder bootstrapFolder) error {
	if len(folder.encrypted) == 0 {
		return nil
	}
	names := strings.Join(folder.encrypted, ", ")
	if specText(folder.kustomization, "decryption", "provider") == "" {
		return fmt.Errorf("gitops.kustomizationPath: SOPS has encrypted %s, but the folder's Kustomization does not "+
			"decrypt; give it `decryption: {provider: sops, secretRef: {name: %s}}`", names, config.SOPSSecretName)
	}
	// Without a secretRef, the keys come from a cloud's key service.
	keysSecret := specText(folder.kustomization, "decryption", "secretRef", "name")
	_, isExtraSecret := b.Settings.Secrets[keysSecret]
	if keysSecret != "" && !isExtraSecret && b.Settings.SOPS == (config.SOPS{}) {
		b.warn(fmt.Sprintf("gitops.sops: is not set, so Flux applies nothing until the Secret %s has the key of %s.",
			keysSecret, names))
	}
	return nil
}

// bootstrapFolder is what Slipway needs to know of a flux-system folder.
type bootstrapFolder struct {
	// kustomization follows repository.
	kustomization, repository *unstructured.Unstructured
	// encrypted names the objects that SOPS has encrypted.
	encrypted []string
}

// readFolder builds the folder, and finds the Kustomization in it that follows a GitRepository in it.
func readFolder(dir string) (bootstrapFolder, error) {
	objects, err := manifests.Kustomize(dir)
	if err != nil {
		return bootstrapFolder{}, err
	}
	var folder bootstrapFolder
	hasController := false
	repositories := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && object.GetName() == "kustomize-controller" {
			hasController = true
		}
		if object.GetKind() == "GitRepository" {
			repositories[object.GetName()] = object
		}
		if manifests.NeedsDecryption(object) {
			folder.encrypted = append(folder.encrypted, object.GetKind()+" "+object.GetName())
		}
	}
	if !hasController {
		return bootstrapFolder{}, errors.New("it has no kustomize-controller Deployment")
	}
	for _, object := range objects {
		source := repositories[specText(object, "sourceRef", "name")]
		if object.GetKind() == "Kustomization" && source != nil {
			folder.kustomization = object
			folder.repository = source
			return folder, nil
		}
	}
	return bootstrapFolder{}, errors.New("it has no Kustomization with its GitRepository")
}

// specText returns a text field under an object's spec, or "".
func specText(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
	return value
}
