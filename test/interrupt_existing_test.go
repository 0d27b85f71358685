//go:build seeds

package test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/test/harness"
)

// oidcKubeconfig logs in with a ServiceAccount's token, which is a JWT that has not expired, so no issuer is asked.
func oidcKubeconfig(t *testing.T, host *harness.Project, refreshToken string) string {
	host.Objects().ApplyYAML(`
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: me, namespace: default}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: me}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: me, namespace: default}]`)
	token, err := host.Client().CoreV1().ServiceAccounts("default").
		CreateToken(t.Context(), "me", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)

	kubeconfig, err := clientcmd.Load([]byte(host.Output("kubeconfig")))
	require.NoError(t, err)
	login := &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"client-id":      "kubernetes",
		"idp-issuer-url": "https://127.0.0.1:1",
		"id-token":       token.Status.Token,
		"refresh-token":  refreshToken,
	}}
	user := kubeconfig.Contexts[kubeconfig.CurrentContext].AuthInfo
	kubeconfig.AuthInfos[user] = &clientcmdapi.AuthInfo{AuthProvider: login}
	text, err := clientcmd.Write(*kubeconfig)
	require.NoError(t, err)
	return string(text)
}

func TestTeardownInAnExistingCluster(t *testing.T) {
	t.Parallel()
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	host.Run("up")
	cluster := host.Objects()
	charts := harness.StandInCharts(t)
	const refreshToken = "planted-refresh-token"
	kubeconfig := harness.Secret(oidcKubeconfig(t, host, refreshToken))
	stack := func(ingress string) string {
		return fmt.Sprintf(`
slipway:cluster:
  provider: existing
  existing: {context: kwok-sandbox, kubeconfigData: %s}
  gatewayAPI: {enabled: false}
  dnsHosts: {a.example.com: 192.0.2.1}
slipway:certManager: {enabled: false}
slipway:ingress: {%s}`, kubeconfig, ingress) + charts.Config()
	}
	p := harness.NewProject(t, "staging", stack("timeout: 50s"))

	p.Run("up", "--yes")
	assert.NotContains(t, p.Output("kubeconfig"), refreshToken)

	// One finalizer holds an object of a release, and another holds the namespace.
	cluster.ApplyYAML(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: traefik, namespace: ingress, finalizers: [example.com/slow]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: left, namespace: ingress, finalizers: [example.com/gone]}}`)
	out := p.Run("destroy", "--yes")
	assert.Contains(t, out, "Release ingress-traefik waits: Deployment ingress/traefik has the finalizer example.com/slow")
	assert.Regexp(t, "warning: Namespace ingress .*ConfigMap ingress/left has the finalizer example.com/gone", out)
	assert.Empty(t, p.State())

	p.Configure(stack("namespace: edge"))
	p.Run("up", "--yes")
	host.Run("destroy")
	assert.Contains(t, p.Fail("destroy", "--yes"), "If it is gone for good, destroy with")
	p.Env = append(p.Env, "PULUMI_K8S_DELETE_UNREACHABLE=true")
	p.Run("destroy", "--yes")
	assert.Empty(t, p.State())
}
