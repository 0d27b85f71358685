package helmchart_test

import (
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/components/helmchart"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// program registers a namespace, and a release in it whose arguments edit may change.
func program(edit func(args *helmchart.Args)) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		namespace, err := helmchart.NewNamespace(ctx, "shop", nil, inside)
		if err != nil {
			return err
		}
		args := &helmchart.Args{
			Repository: "https://charts.example.com/",
			Chart:      "app",
			Version:    "1.2.3",
			Namespace:  namespace.Name,
			Images:     map[string]string{"image.repository": "ghcr.io/team/app"},
		}
		edit(args)
		_, err = helmchart.New(ctx, "web", args, inside)
		return err
	}
}

func TestDefaults(t *testing.T) {
	result := plantest.Run(t, program(func(*helmchart.Args) {}))
	result.AssertWellFormed()

	namespace := plantest.Inputs[corev1.Namespace](result, "Namespace", "shop-namespace")
	assert.Equal(t, "baseline", namespace.Labels["pod-security.kubernetes.io/enforce"])
	assert.Equal(t, "slipway/test/shop-namespace", namespace.Annotations["slipway/owner"])

	release := result.Get("Release", "web-release")
	assert.Subset(t, release.Inputs, map[string]any{
		"name":           "web",
		"namespace":      "shop",
		"chart":          "app",
		"repositoryOpts": map[string]any{"repo": "https://charts.example.com"},
		"timeout":        300.0,
	})
	assert.Empty(t, release.Inputs["values"], "without a mirror, the chart keeps its own images")
	assert.Contains(t, release.DependsOn, result.Get("Namespace", "shop-namespace").URN)
}

func TestTheMirrorServesTheChartAndItsImages(t *testing.T) {
	result := plantest.Run(t, program(func(args *helmchart.Args) {
		args.Cluster.Charts.Mirror = "oci://registry.example.com/"
		args.Values = map[string]any{"image": pulumi.Map{"tag": pulumi.String("v2").ToStringOutput()}}
	}))
	assert.Equal(t, "oci://registry.example.com/charts/app", result.Get("Release", "web-release").Inputs["chart"])
	assert.Equal(t, "registry.example.com/ghcr.io/team/app", result.Value("web-release", "image.repository"))
	assert.Equal(t, "v2", result.Value("web-release", "image.tag"))
}

func TestAFolderWinsOverTheMirror(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("own", 0o700))
	require.NoError(t, os.WriteFile("own/Chart.yaml", []byte("version: 0.4.0"), 0o600))
	result := plantest.Run(t, program(func(args *helmchart.Args) {
		*args = helmchart.Args{Folder: "own/", Namespace: args.Namespace}
		args.Cluster.Charts.Mirror = "registry.example.com"
	}))
	assert.Subset(t, result.Get("Release", "web-release").Inputs, map[string]any{"chart": "./own", "version": "0.4.0"})
}

func TestSecretsStaySecretAtAnyDepth(t *testing.T) {
	for name, value := range map[string]any{
		"an output":      pulumi.ToSecret(pulumi.String("planted")),
		"a typed map":    map[string]config.Secret{"password": "planted"},
		"a list of maps": []map[string]any{{"password": config.Secret("planted")}},
	} {
		result := plantest.Run(t, program(func(args *helmchart.Args) { args.Values = map[string]any{"login": value} }))
		assert.Contains(t, result.JSON(), plan.Secret, name)
		assert.NotContains(t, result.JSON(), "planted", name)
	}
}

func TestBadArgs(t *testing.T) {
	for message, edit := range map[string]func(*helmchart.Args){
		"Args.Version: is required":                func(args *helmchart.Args) { args.Version = "" },
		`Args.Version: "1.x" is not an exact`:      func(args *helmchart.Args) { args.Version = "1.x" },
		"Args.Chart: is set together with Folder":  func(args *helmchart.Args) { args.Folder = "own" },
		"Args.Namespace: is required":              func(args *helmchart.Args) { args.Namespace = nil },
		"Args.Timeout: 300ns is less than":         func(args *helmchart.Args) { args.Timeout = 300 },
		`Args.ReleaseName: "A b" is not a valid`:   func(args *helmchart.Args) { args.ReleaseName = "A b" },
		`Args.Repository: "https://***@a.io" is n`: func(args *helmchart.Args) { args.Repository = "https://u:p@a.io" },
		`"absent" is not a chart`: func(args *helmchart.Args) {
			*args = helmchart.Args{Folder: "absent", Namespace: args.Namespace}
		},
	} {
		_, err := plantest.Try(program(edit))
		assert.ErrorContains(t, err, message)
	}
}

func TestBadNamespaceArgs(t *testing.T) {
	for message, args := range map[string]*helmchart.NamespaceArgs{
		`NamespaceArgs.Name: "kube-system" belongs to Kubernetes`: {Name: "kube-system"},
		`NamespaceArgs.PodSecurity: "strict" is not allowed`:      {PodSecurity: "strict"},
		"is not a valid label value":                              {Labels: map[string]string{"team": "a b"}},
	} {
		_, err := plantest.Try(func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
			_, err := helmchart.NewNamespace(ctx, "shop", args, inside)
			return err
		})
		assert.ErrorContains(t, err, message)
	}
}
