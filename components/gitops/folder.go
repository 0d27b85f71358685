package gitops

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func (b builder) installFolder() (pulumi.Resource, layout, error) {
	s := b.Settings
	where, err := readFolder(s.KustomizationPath)
	if err != nil {
		return nil, where, fmt.Errorf("gitops.kustomizationPath: %q is not a flux-system folder as `flux bootstrap` writes it: %w", s.KustomizationPath, err)
	}
	if err := s.CheckAccess(where.url); err != nil {
		return nil, where, err
	}
	if s.SOPS != (config.SOPS{}) {
		where.sopsSecret = cmp.Or(where.sopsSecret, config.SOPSSecretName)
	}
	in := protocol.FluxInstall{Path: s.KustomizationPath, TimeoutSeconds: int(s.Timeout.Seconds())}
	install, err := protocol.Register(b.ctx, protocol.FluxInstallType, b.name+"-flux", in, protocol.In(b.Cluster.Kubeconfig), pulumi.Parent(b.component))
	return install, where, err
}

// readFolder finds the Kustomization in the folder that follows a GitRepository in it.
func readFolder(dir string) (layout, error) {
	objects, err := manifests.Kustomize(dir)
	if err != nil {
		return layout{}, err
	}
	text := func(object *unstructured.Unstructured, path ...string) string {
		value, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
		return value
	}
	hasApplier := false
	repositories := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		hasApplier = hasApplier || object.GetKind() == "Deployment" && object.GetName() == "kustomize-controller"
		if object.GetKind() == "GitRepository" {
			repositories[object.GetName()] = object
		}
	}
	if !hasApplier {
		return layout{}, errors.New("it has no kustomize-controller Deployment")
	}
	for _, object := range objects {
		if repository := repositories[text(object, "sourceRef", "name")]; object.GetKind() == "Kustomization" && repository != nil {
			return layout{
				namespace: object.GetNamespace(), repository: repository.GetName(), kustomization: object.GetName(),
				url: text(repository, "url"), following: text(object, "path") + " of " + text(repository, "url"),
				gitSecret: text(repository, "secretRef", "name"), sopsSecret: text(object, "decryption", "secretRef", "name"),
			}, nil
		}
	}
	return layout{}, errors.New("it has no Kustomization with its GitRepository")
}
