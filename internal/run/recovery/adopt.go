package recovery

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// adopt puts what a killed run made in the cluster into the state, as the engine does for a step that failed halfway.
// Otherwise a destroy would leave it there. The step may have been about to find its name taken, so only what has
// this stack's marks is adopted.
func adopt(ctx context.Context, cluster *cluster, state *engine.State, begun apitype.ResourceV3) error {
	if !inOurComponent(begun) || !fitsInto(state, begun) {
		return nil
	}
	client, err := cluster.connect(ctx)
	if err != nil {
		return err
	}
	// The plugin keeps the inputs among the outputs. Its next update replaces them all.
	begun.Outputs = maps.Clone(begun.Inputs)
	begun.Outputs["__inputs"] = begun.Inputs
	identify := identifyObject
	if begun.Type == releaseType {
		identify = identifyRelease
	}
	if err := identify(ctx, client, &begun); err != nil || begun.ID == "" {
		return err
	}
	markUnfinished(&begun)
	state.Resources = append(state.Resources, begun)
	return nil
}

// identifyRelease gives the resource its ID, if the cluster has such a release of Slipway's.
func identifyRelease(ctx context.Context, client *kube.Client, begun *apitype.ResourceV3) error {
	inputs, err := engine.Inputs[properties](*begun)
	if err != nil {
		return err
	}
	ref := inputs.ref()
	stored, err := chart.ReadStored(ctx, client, ref.Namespace, ref.Name)
	if err != nil || stored.Revision == 0 || stored.HasForeign {
		return err
	}
	// The plugin panics unless the inputs that it keeps with a release are secret.
	plaintext, err := json.Marshal(begun.Inputs)
	if err != nil {
		return err
	}
	begun.Outputs["__inputs"] = map[string]any{sig.Key: sig.Secret, "plaintext": string(plaintext)}
	begun.ID = idOf(ref)
	begun.Outputs["status"] = map[string]string{"name": ref.Name, "namespace": ref.Namespace, "status": "failed"}
	return nil
}

// identifyObject gives the resource its ID, if the cluster has such an object of this stack's.
func identifyObject(ctx context.Context, client *kube.Client, begun *apitype.ResourceV3) error {
	desired, err := engine.Inputs[*unstructured.Unstructured](*begun)
	if err != nil {
		return err
	}
	ref := kube.RefTo(desired)
	ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	found, err := client.Get(ctx, ref)
	if kube.IsGone(err) {
		return nil
	}
	if err != nil || !scope.IsLeftover(found, desired) {
		return err
	}
	begun.ID = idOf(kube.RefTo(found))
	begun.Outputs["__fieldManager"] = kube.PluginManager(found)
	return nil
}

func idOf(ref kube.Ref) resource.ID { return resource.ID(path.Join(ref.Namespace, ref.Name)) }

// fitsInto tells whether the state still has all that a resource refers to. A pending step can be many runs old.
func fitsInto(state *engine.State, begun apitype.ResourceV3) bool {
	needed := append([]resource.URN{begun.Parent}, begun.Dependencies...)
	for _, dependencies := range begun.PropertyDependencies {
		needed = append(needed, dependencies...)
	}
	return !slices.ContainsFunc(needed, func(urn resource.URN) bool { return indexOf(state, urn) < 0 })
}
