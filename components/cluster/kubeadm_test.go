package cluster_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestTwoClustersOnHosts(t *testing.T) {
	r, info := run(t, config.Cluster{Provider: "hosts", Version: "1.34", Hosts: &config.Hosts{
		Endpoint: "api.example.com", PrivateKey: config.Deferred + "planted", Pools: map[string]config.HostPool{
			"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{"a": {Address: "192.0.2.1"}, "b": {Address: "192.0.2.2"}, "c": {Address: "192.0.2.3"}}},
			"apps":    {Nodes: map[string]config.Host{"w": {Address: "192.0.2.4"}, "x": {Address: "192.0.2.5"}}},
		},
	}}, "one", "two")
	assert.NotContains(t, r.JSON(), "planted")
	assert.Equal(t, 443, info.Entry.HTTPSPort)
	node := func(name string) string { return r.Get("Node", "two-"+name).URN }
	assert.Subset(t, r.Get("Node", "two-c").DependsOn, []string{node("a"), node("b")}, "deletes follow direct edges alone")
	assert.Subset(t, r.Get("Node", "two-x").DependsOn, []string{node("a"), node("b"), node("c")})
	assert.NotContains(t, r.Get("Node", "two-x").DependsOn, node("w"))
	for _, resource := range r.Resources {
		assert.Equal(t, resource.Type == protocol.BootstrapType || resource.Type == protocol.IdentityType, resource.Options.Protect, resource.URN)
	}
	for _, inside := range []string{"Node two-a", "Release two-cilium", "ConfigMap two"} {
		kind, name, _ := strings.Cut(inside, " ")
		assert.Equal(t, r.Get("Bootstrap", "two").URN, r.Get(kind, name).Options.DeletedWith)
	}
	assert.Nil(t, r.Value("two-metrics-server", "args"), "it verifies the kubelets")
	assert.Contains(t, r.Get("Release", "two-metrics-server").DependsOn, r.Get("Deployment", "two-kubelet-csr-approver").URN)
	assert.Equal(t, "api.example.com", r.Value("two-cilium", "k8sServiceHost"))

	software := plantest.Inputs[struct{ Software protocol.Software }](r, "Host", "two-a").Software
	assert.Equal(t, downloads.Patch("1.34"), software.Version)
	assert.Equal(t, "https://dl.k8s.io/release/v"+software.Version+"/bin/linux/arm64/kubelet", software.Files["arm64"]["kubelet"].URL)
	assert.Len(t, software.Files["amd64"], 6)
}

func TestTwoClustersAtUpCloud(t *testing.T) {
	program := func(gated bool) plantest.Program {
		return func(ctx *pulumi.Context, _ pulumi.ResourceOption) (err error) {
			for _, name := range []string{"one", "two"} {
				on := &cluster.Args{Settings: config.Cluster{Provider: "upcloud"}}
				args := &machines.Args{Settings: config.UpCloud{Zone: "fi-hel2", Access: "public", Pools: map[string]config.ServerPool{"c": {Role: config.ControlPlane, Plan: "P"}}}}
				if gated {
					args.Gate = cluster.NewGate(name, on)
				}
				if on.Machines, err = machines.New(ctx, name, args); err != nil {
					return err
				}
				lists := config.Firewall{APIAllow: []string{"198.18.0.1"}, SSHAllow: []string{"198.18.0.1"}}
				if on.Firewall, err = firewall.New(ctx, name, &firewall.Args{Settings: lists, Machines: on.Machines}); err != nil {
					return err
				}
				if _, err = cluster.New(ctx, name, on); err != nil {
					return err
				}
			}
			return nil
		}
	}
	r := plantest.Run(t, program(true))
	assert.NotEqual(t, r.Get("Server", "one-c-1").Inputs["hostname"], r.Get("Server", "two-c-1").Inputs["hostname"])
	assert.Equal(t, r.Get("Server", "two-c-1").Inputs["hostname"], r.Get("Node", "two-c-1").Inputs["name"], "the storage driver finds a server by it")
	assert.Contains(t, r.Get("Server", "two-c-1").DependsOn, r.Get("Outline", "two").URN)
	assert.Contains(t, r.Get("Host", "two-c-1").DependsOn, r.Get("ServerFirewallRules", "two-c-1").URN)
	assert.Contains(t, r.Get("Bootstrap", "two").DependsOn, r.Get("LoadbalancerFrontendRule", "two-api").URN)
	assert.Contains(t, r.Get("Release", "two-cilium").DependsOn, r.Get("Deployment", "two-upcloud-cloud-controller").URN)

	_, err := plantest.Try(program(false))
	assert.ErrorContains(t, err, "see cluster.NewGate")
}
