// Package drift compares the objects of a Helm release with the manifest that Helm stored, and puts them back.
// Pulumi's Kubernetes plugin reads only the release's record, so the engine sees none of this.
//
// Findings name objects and fields, and never values: a template can turn a secret into any text.
package drift

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// ReleaseType is the type token of a Helm release.
const ReleaseType = "kubernetes:helm.sh/v3:Release"

// defaultTimeout is that of the Kubernetes plugin.
const defaultTimeout = 5 * time.Minute

// Release is a Helm release of a stack.
type Release struct {
	Name      string
	Namespace string
	// Timeout is how long its pods may take to become ready.
	Timeout time.Duration

	// meantForFlux tells that the stack installs the release for Flux to take over. That is only done for Cilium.
	meantForFlux bool
	// keepsCRDs tells that each upgrade applies the chart's crds folder. Helm itself does so only in the first install.
	keepsCRDs bool
	// hasSecrets tells that some of its values are secret.
	hasSecrets bool
}

// ReleaseOf reads a resource of the type [ReleaseType], from a state with decrypted secrets.
func ReleaseOf(resource apitype.ResourceV3) (Release, error) {
	outputs, err := engine.Outputs[struct {
		Name      string
		Namespace string
		Timeout   int
	}](resource)
	if err != nil {
		return Release{}, err
	}
	release := Release{
		Name:         outputs.Name,
		Namespace:    outputs.Namespace,
		Timeout:      defaultTimeout,
		meantForFlux: resource.RetainOnDelete && isChildOf(resource, "Networking"),
		keepsCRDs:    isChildOf(resource, "Ingress"),
		hasSecrets:   len(engine.Secrets([]apitype.ResourceV3{resource})) > 0,
	}
	if outputs.Timeout > 0 {
		release.Timeout = time.Duration(outputs.Timeout) * time.Second
	}
	return release, nil
}

// isChildOf tells whether a release's parent is one of Slipway's components.
func isChildOf(release apitype.ResourceV3, component string) bool {
	return release.Parent != "" && string(release.Parent.Type()) == "slipway:index:"+component
}

func (r Release) String() string { return fmt.Sprintf("release %s/%s", r.Namespace, r.Name) }

var errNoKubeconfig = errors.New("the state holds no kubeconfig for its cluster; give its provider one")

// Connect makes a client for the cluster that a resource's provider deploys to.
func Connect(state []apitype.ResourceV3, resource apitype.ResourceV3) (*kube.Client, error) {
	for _, provider := range state {
		isItsProvider := strings.HasPrefix(resource.Provider, string(provider.URN)+"::")
		if !isItsProvider || provider.Delete || provider.Inputs["kubeconfig"] == nil {
			continue
		}
		kubeconfig, err := engine.KubeconfigOf(provider)
		if err != nil {
			return nil, err
		}
		client, err := kube.Connect(kubeconfig)
		if err != nil {
			return nil, engine.ErrInvalidKubeconfig
		}
		return client, nil
	}
	return nil, errNoKubeconfig
}
