package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestExistingCluster(t *testing.T) {
	t.Parallel()
	mine := harness.NewProject(t, "sandbox", harness.BareSandbox)
	other := harness.NewProject(t, "sandbox", harness.BareSandbox)
	all := clientcmdapi.NewConfig()
	for name, p := range map[string]*harness.Project{"mine": mine, "other": other} {
		p.Run("up")
		one, err := clientcmd.Load([]byte(p.Run("kubeconfig")))
		require.NoError(t, err)
		context := one.Contexts[one.CurrentContext]
		all.Clusters[name] = one.Clusters[context.Cluster]
		all.AuthInfos[name] = one.AuthInfos[context.AuthInfo]
		all.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	all.CurrentContext = "other"

	stack := func(context string) string {
		return `slipway:cluster: {provider: existing, existing: {kubeconfig: kube/config, context: ` + context + `}}
slipway:ingress: {controller: nginx}
slipway:certManager: {enabled: false}`
	}
	p := harness.NewProject(t, "staging", stack("mien"))
	save := func() {
		data, err := clientcmd.Write(*all)
		require.NoError(t, err)
		p.WriteFile("kube/config", string(data))
	}
	save()
	assert.Contains(t, p.Fail("up", "--yes"), `"mien" is not in the kubeconfig; use one of: mine, other`)

	hasIngress := func(cluster *harness.Project) bool {
		_, err := cluster.Client().CoreV1().Namespaces().Get(t.Context(), "ingress", metav1.GetOptions{})
		require.True(t, err == nil || apierrors.IsNotFound(err), err)
		return err == nil
	}
	p.Configure(stack("mine"))
	assert.Contains(t, p.Fail("up"), "pass --yes")
	assert.False(t, hasIngress(mine))
	p.Run("up", "--yes")
	assert.True(t, hasIngress(mine))
	assert.False(t, hasIngress(other))
	assert.NotContains(t, p.Output("kubeconfig"), "other", "only the named context belongs in the state")
	p.Run("up", "--yes").AssertEmpty(t)

	// Another address of the same cluster replaces nothing.
	all.Clusters["mine"].Server = strings.Replace(all.Clusters["mine"].Server, "127.0.0.1", "localhost", 1)
	save()
	assert.Equal(t, []string{"update Existing cluster", "update kubernetes cluster"}, p.Run("up", "--yes").Steps())

	p.Configure(stack("other"))
	assert.Contains(t, p.Fail("preview"), "reaches another cluster")

	p.AssertNoLeak(strings.Split(string(all.AuthInfos["mine"].ClientKeyData), "\n")[1])
	p.Run("destroy", "--yes")
	assert.False(t, hasIngress(mine), "add-ons must be deleted from a cluster that stays")
}
