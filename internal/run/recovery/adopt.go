package recovery

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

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
	inputs, err := engine.Inputs[properties](begun)
	if err != nil {
		return err
	}
	client, err := cluster.connect(ctx)
	if err != nil {
		return err
	}
	// The plugin keeps the inputs among the outputs. Its next update replaces them all.
	begun.Outputs = maps.Clone(begun.Inputs)
	begun.Outputs["__inputs"] = begun.Inputs

	var live kube.Ref
	var isOurs bool
	if begun.Type == releaseType {
		live = inputs.ref()
		standing, err := chart.StandingOf(ctx, client, live.Namespace, live.Name)
		if err != nil {
			return err
		}
		isOurs = standing != chart.Absent && standing != chart.Foreign
		begun.Outputs["status"] = map[string]any{"name": live.Name, "namespace": live.Namespace, "status": "failed"}
	} else {
		object, err := client.Get(ctx, inputs.ref())
		if kube.IsGone(err) {
			return nil
		}
		if err != nil {
			return err
		}
		live = kube.RefTo(object)
		manager := kube.PluginManager(object)
		isOurs = manager != "" && hasSameMarks(inputs, object.GetLabels(), object.GetAnnotations())
		begun.Outputs["__fieldManager"] = manager
	}
	if isOurs {
		begun.ID = resource.ID(strings.TrimPrefix(live.Namespace+"/"+live.Name, "/"))
		markUnfinished(&begun)
		state.Resources = append(state.Resources, begun)
	}
	return nil
}

func hasSameMarks(wanted properties, labels, annotations map[string]string) bool {
	const managedBy = "app.kubernetes.io/managed-by"
	return labels[managedBy] == wanted.Metadata.Labels[managedBy] &&
		annotations[scope.OwnerAnnotation] == wanted.Metadata.Annotations[scope.OwnerAnnotation]
}

// fitsInto tells whether the state still has all that a resource refers to. A pending step can be many runs old.
func fitsInto(state *engine.State, begun apitype.ResourceV3) bool {
	needed := append([]resource.URN{begun.Parent}, begun.Dependencies...)
	for _, dependencies := range begun.PropertyDependencies {
		needed = append(needed, dependencies...)
	}
	return !slices.ContainsFunc(needed, func(urn resource.URN) bool { return indexOf(state, urn) < 0 })
}
