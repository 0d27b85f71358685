package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestTwoClustersOnHosts(t *testing.T) {
	r, info := run(t, config.Cluster{Provider: "hosts", Version: "1.34", Hosts: &config.Hosts{
		Endpoint:   "api.example.com",
		PrivateKey: config.Deferred + "planted",
		Pools: map[string]config.HostPool{
			"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{
				"a": {Address: "192.0.2.1"},
				"b": {Address: "192.0.2.2"},
				"c": {Address: "192.0.2.3"},
			}},
			"apps": {Nodes: map[string]config.Host{"w": {Address: "192.0.2.4"}, "x": {Address: "192.0.2.5"}}},
		},
	}}, "one", "two")
	assert.NotContains(t, r.JSON(), "planted")
	assert.Equal(t, 443, info.Entry.HTTPSPort)
	node := func(name string) string { return r.Get("Node", "two-"+name).URN }
	assert.Subset(t, r.Get("Node", "two-c").DependsOn, []string{node("a"), node("b")}, "deletes follow direct edges alone")
	assert.Subset(t, r.Get("Node", "two-x").DependsOn, []string{node("a"), node("b"), node("c")})
	assert.NotContains(t, r.Get("Node", "two-x").DependsOn, node("w"))
	for _, resource := range r.Resources {
		protected := resource.Type == protocol.BootstrapType || resource.Type == protocol.IdentityType
		assert.Equal(t, protected, resource.Options.Protect, resource.URN)
	}
	for _, inside := range []string{"Node two-a", "Release two-cilium", "ConfigMap two"} {
		kind, name, _ := strings.Cut(inside, " ")
		assert.Equal(t, r.Get("Bootstrap", "two").URN, r.Get(kind, name).Options.DeletedWith)
	}
	assert.Nil(t, r.Value("two-metrics-server", "args"), "it verifies the kubelets")
	approver := r.Get("Deployment", "two-kubelet-csr-approver")
	assert.Contains(t, r.Get("Release", "two-metrics-server").DependsOn, approver.URN)
	assert.Equal(t, "api.example.com", r.Value("two-cilium", "k8sServiceHost"))

	software := plantest.Inputs[struct{ Software protocol.Software }](r, "Host", "two-a").Software
	assert.Equal(t, downloads.Patch("1.34"), software.Version)
	kubeletURL := "https://dl.k8s.io/release/v" + software.Version + "/bin/linux/arm64/kubelet"
	assert.Equal(t, kubeletURL, software.Files["arm64"]["kubelet"].URL)
	assert.Len(t, software.Files["amd64"], 6)
}
