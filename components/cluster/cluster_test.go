package cluster_test

import (
	"strings"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// run registers a cluster for each name, with one object inside it.
func run(t *testing.T, settings config.Cluster, names ...string) (plantest.Result, cluster.Info) {
	t.Helper()
	var info cluster.Info
	result := plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		for _, name := range names {
			c, err := cluster.New(ctx, name, &cluster.Args{Settings: settings})
			if err != nil {
				return err
			}
			info = c.Info
			if _, err := corev1.NewConfigMap(ctx, name, nil, c.Inside()); err != nil {
				return err
			}
		}
		return nil
	})
	return result, info
}

func TestProviders(t *testing.T) {
	existing := &config.Existing{KubeconfigData: "planted", Context: "c"}
	for kind, c := range map[string]struct {
		settings config.Cluster
		owned    bool
	}{
		"Kind":     {config.Cluster{Provider: "kind"}, true},
		"Sandbox":  {config.Cluster{Provider: "sandbox"}, true},
		"Existing": {config.Cluster{Provider: "existing", Existing: existing}, false},
	} {
		t.Run(kind, func(t *testing.T) {
			r, _ := run(t, c.settings, "one", "two")
			assert.NotContains(t, r.JSON(), "planted")
			for _, name := range []string{"one", "two"} {
				access, provider, object := r.Get(kind, name), r.Get("kubernetes", name), r.Get("ConfigMap", name)
				assert.Equal(t, r.Get("Cluster", name).URN, access.Options.Parent)
				assert.Equal(t, r.Get("Cluster", name).URN, provider.Options.Parent)
				assert.Contains(t, access.Options.SecretOutputs, "kubeconfig")
				assert.Contains(t, []any{plan.Unknown, plan.Secret}, provider.Inputs["kubeconfig"])
				assert.Equal(t, plan.Unknown, provider.Inputs["clusterIdentifier"])
				assert.Equal(t, []string{access.URN}, provider.DependsOn)
				assert.Equal(t, provider.URN, object.Options.Provider)
				if c.owned {
					assert.Equal(t, access.URN, object.Options.DeletedWith)
				} else {
					assert.Empty(t, object.Options.DeletedWith)
				}
			}
		})
	}
}

func TestPoolsBecomeNodes(t *testing.T) {
	r, info := run(t, config.Cluster{Provider: "kind", Version: "1.34", Pools: map[string]config.Pool{
		"control": {Role: config.ControlPlane, Count: new(3)},
		"apps":    {Names: []string{"b", "a"}, Labels: map[string]string{"disk": "ssd"}},
		"gpu":     {Taints: []string{"gpu=yes:NoSchedule"}},
	}}, "cluster")
	assert.Equal(t, 2, info.Nodes)
	assert.Equal(t, 3, info.ControlPlanes)
	assert.Equal(t, 8443, info.Entry.HTTPSPort)

	in := plantest.Inputs[protocol.Kind](r, "Kind", "cluster")
	assert.Equal(t, "slipway-test", in.Name)
	assert.Contains(t, in.PinnedImage, "v1.34.11@sha256:")
	assert.Equal(t, 3, in.Workers)
	assert.Equal(t, []config.Taint{{Key: config.ControlPlaneKey, Effect: "NoSchedule"}}, in.Nodes[0].Taints)
	labels := map[string]string{"disk": "ssd", config.PoolLabel: "apps"}
	assert.Equal(t, config.Node{Name: "a", Role: config.Worker, Labels: labels}, in.Nodes[3])
	assert.Equal(t, []config.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}}, in.Nodes[5].Taints)
}

func TestDefaultNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 60)
	r, _ := run(t, config.Cluster{Provider: "kind"}, "cluster", "a-b", "A_b", long+"1", long+"2")
	seen := map[string]bool{}
	for _, resource := range r.OfKind("Kind") {
		name := plantest.Inputs[protocol.Kind](r, "Kind", resource.Name).Name
		_, err := config.Resolve("cluster", config.Cluster{Provider: "kind", Name: name})
		require.NoError(t, err)
		seen[name] = true
	}
	assert.Len(t, seen, 5)
}

func TestInsideKnowsAnyComponent(t *testing.T) {
	result := plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		kubernetes, err := cluster.New(ctx, "cluster", &cluster.Args{Settings: config.Cluster{Provider: "sandbox"}})
		if err != nil {
			return err
		}
		app := &pulumi.ResourceState{}
		if err := ctx.RegisterComponentResource("acme:index:App", "app", app, kubernetes.Inside()); err != nil {
			return err
		}
		if _, err := bindings.NewSSHKey(ctx, "app", pulumi.Parent(app)); err != nil {
			return err
		}
		if _, err := corev1.NewConfigMap(ctx, "app", nil, pulumi.Parent(app)); err != nil {
			return err
		}
		inputs := pulumi.Map{"chart": pulumi.String("app")}
		const remote = "kubernetes:helm.sh/v4:Chart"
		return ctx.RegisterRemoteComponentResource(remote, "app", inputs, &pulumi.ResourceState{}, pulumi.Parent(app))
	})
	sandbox := result.Get("Sandbox", "cluster").URN
	assert.Empty(t, result.Get("App", "app").Options.DeletedWith, "its key would inherit the option")
	assert.Empty(t, result.Get("SSH", "app").Options.DeletedWith)
	assert.Equal(t, sandbox, result.Get("ConfigMap", "app").Options.DeletedWith)
	assert.Equal(t, sandbox, result.Get("Chart", "app").Options.DeletedWith, "its children can only inherit the option")
}

func TestNeedsAProvider(t *testing.T) {
	_, err := plantest.Try(func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		_, err := cluster.New(ctx, "cluster", nil)
		return err
	})
	assert.ErrorContains(t, err, "cluster.provider: is required")
}
