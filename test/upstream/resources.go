package upstream

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
)

// AssertResourcesFit sends every planned resource of the given kinds to a real API server that has the given CRDs.
func (p Plans) AssertResourcesFit(t *testing.T, crds string, kinds ...string) {
	t.Helper()
	project := harness.NewProject(t, "sandbox", harness.BareSandbox)
	project.Run("up")
	cluster := project.Objects()
	cluster.ApplyYAML(crds)

	for _, kind := range kinds {
		require.NotEmpty(t, p.CustomResources[kind], "no stack has a %s", kind)
		first := &unstructured.Unstructured{Object: p.CustomResources[kind][0].Inputs}
		harness.Eventually(t, kind+" to be served", func(context.Context) error {
			_, err := cluster.Resource(kube.RefTo(first))
			return err
		})
		for _, planned := range p.CustomResources[kind] {
			object := &unstructured.Unstructured{Object: planned.Inputs}
			assert.NoError(t, dryRun(t.Context(), cluster, object), "%s: %s", planned.Stack, planned.URN)
			require.NoError(t, unstructured.SetNestedField(object.Object, true, "spec", "junk"))
			assert.Error(t, dryRun(t.Context(), cluster, object), "the server must be strict")
		}
		t.Logf("checked %d resources of kind %s", len(p.CustomResources[kind]), kind)
	}
}

func dryRun(ctx context.Context, cluster harness.Objects, object *unstructured.Unstructured) error {
	if object.GetNamespace() != "" {
		object.SetNamespace("default")
	}
	api, err := cluster.Resource(kube.RefTo(object))
	if err != nil {
		return err
	}
	_, err = api.Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
	return err
}
