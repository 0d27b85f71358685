package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichClusterAStackHas(t *testing.T) {
	own := apitype.ResourceV3{Type: KubernetesProviderType, Custom: true, Inputs: map[string]any{"kubeconfig": "own"}}
	ambient := apitype.ResourceV3{Type: KubernetesProviderType, Custom: true}
	component := apitype.ResourceV3{Type: ClusterComponentType}
	ofComponent := apitype.ResourceV3{Type: KubernetesProviderType, Parent: "urn:pulumi:a::a::slipway:index:Cluster::a"}

	type state = []apitype.ResourceV3
	cases := map[string]struct {
		state    state
		provider apitype.ResourceV3
		whyNot   error
	}{
		"the component's wins":    {state: state{own, component, ofComponent}, provider: ofComponent},
		"the program's own":       {state: state{ambient, own}, provider: own},
		"nothing is deployed":     {whyNot: ErrNoClusterYet},
		"the component is halted": {state: state{own, component}, whyNot: ErrNoClusterYet},
		"two of the program's":    {state: state{own, own}, whyNot: ErrUnknownCluster},
		"only the ambient one":    {state: state{ambient}, whyNot: ErrUnknownCluster},
	}
	for name, test := range cases {
		provider, found := ClusterProvider(test.state)
		assert.Equal(t, test.provider, provider, name)
		require.Equal(t, test.whyNot == nil, found, name)
		if !found {
			assert.Equal(t, test.whyNot, WhyNoCluster(test.state), name)
		}
	}
}

func TestTheKubeconfigLeadsWhereTheProviderDeploys(t *testing.T) {
	const twoClusters = `
current-context: a
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}]
clusters: [{name: a, cluster: {server: "https://a.example"}}, {name: b, cluster: {server: "https://b.example"}}]
`
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, []byte(twoClusters), 0o600))

	for name, inputs := range map[string]map[string]any{
		"a context": {"kubeconfig": twoClusters, "context": "b"},
		"a cluster": {"kubeconfig": twoClusters, "cluster": "b"},
		"a path":    {"kubeconfig": path, "context": "b"},
	} {
		kubeconfig, err := KubeconfigOf(apitype.ResourceV3{Inputs: inputs})
		require.NoError(t, err, name)
		assert.Contains(t, kubeconfig, "b.example", name)
		assert.NotContains(t, kubeconfig, "a.example", name)
	}
}
