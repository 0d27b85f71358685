// Package plantest runs components under Pulumi's mocks, for their tests.
package plantest

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Result is what a program registered.
type Result struct {
	*plan.Plan
	t *testing.T
}

// Program registers components with the option that chooses their cluster.
type Program func(ctx *pulumi.Context, inside pulumi.ResourceOption) error

// Try runs a program beside a Kubernetes provider named "target".
func Try(program Program) (*plan.Plan, error) {
	return plan.Run(func(ctx *pulumi.Context) error {
		provider, err := kubernetes.NewProvider(ctx, "target", &kubernetes.ProviderArgs{Kubeconfig: pulumi.String("{}")})
		if err != nil {
			return err
		}
		return program(ctx, pulumi.Providers(provider))
	}, plan.Stack{Project: "slipway", Name: "test", Tables: cloud.Tables()})
}

// Run is Try for a program that must succeed.
func Run(t *testing.T, program Program) Result {
	t.Helper()
	p, err := Try(program)
	require.NoError(t, err)
	return Result{Plan: p, t: t}
}

// OfKind lists the resources whose type ends in kind, such as "Deployment".
func (r Result) OfKind(kind string) []plan.Resource {
	var found []plan.Resource
	for _, res := range r.Resources {
		if res.Kind() == kind {
			found = append(found, res)
		}
	}
	return found
}

// Get returns the one resource of a kind and name.
func (r Result) Get(kind, name string) plan.Resource {
	r.t.Helper()
	var names []string
	for _, res := range r.OfKind(kind) {
		if res.Name == name {
			return res
		}
		names = append(names, res.Name)
	}
	require.FailNow(r.t, "no such resource", "%s %q; there are: %v", kind, name, names)
	return plan.Resource{}
}

// Inputs decodes a resource's inputs, such as into a type of k8s.io/api.
func Inputs[T any](r Result, kind, name string) T {
	r.t.Helper()
	data, err := json.Marshal(r.Get(kind, name).Inputs)
	require.NoError(r.t, err)
	var value T
	require.NoError(r.t, json.Unmarshal(data, &value))
	return value
}

// Value returns a Helm value of a release by its dotted path, or nil.
func (r Result) Value(release, path string) any {
	r.t.Helper()
	values, _ := r.Get("Release", release).Inputs["values"].(map[string]any)
	return chart.Lookup(values, path)
}

// Spec returns a field of a custom resource's spec by its dotted path, or nil.
func (r Result) Spec(kind, name, path string) any {
	r.t.Helper()
	return chart.Lookup(r.Get(kind, name).Inputs, "spec."+path)
}

// JSON returns the resources and warnings as users get them.
func (r Result) JSON() string {
	text, err := json.MarshalIndent(r.Plan, "", "  ")
	require.NoError(r.t, err)
	return string(text)
}

// AssertWellFormed checks that each Kubernetes object is a child of a component and named after it, uses the
// given provider, and is not the same object as another.
func (r Result) AssertWellFormed() {
	r.t.Helper()
	objects := map[string]string{}
	for _, res := range r.Resources {
		if res.Options.Component || res.Package() != plan.KubernetesPackage {
			continue
		}
		parent := resource.URN(res.Options.Parent)
		assert.Equal(r.t, "slipway", parent.Type().Package().String(), "parent of %s", res.URN)
		assert.Regexp(r.t, "^"+parent.Name(), res.Name)
		assert.Regexp(r.t, "pulumi:providers:kubernetes::target$", res.Options.Provider, res.URN)

		meta, ok := res.Inputs["metadata"].(map[string]any)
		if !ok {
			// A Helm release has its name and namespace at the top of its inputs.
			meta = res.Inputs
		}
		id, err := json.Marshal([]any{res.Type, meta["namespace"], meta["name"]})
		require.NoError(r.t, err)
		assert.NotContains(r.t, objects, string(id), "%s is the same object as %s", res.URN, objects[string(id)])
		objects[string(id)] = res.URN
	}
	assert.NotEmpty(r.t, objects)
}
