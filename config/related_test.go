package config_test

import (
	"net/netip"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

// The tests beside main.go compare each rule between sections with a stack file. These cover what only Go can say.

func TestAnIngressThatTheLoadBalancerWasNotToldOf(t *testing.T) {
	ofType := func(serviceType string) config.Ingress {
		return config.Ingress{Service: config.IngressService{Type: serviceType}}
	}
	for name, c := range map[string]struct {
		provider  config.Provider
		balancer  config.LoadBalancer
		related   config.Related
		ingress   config.Ingress
		wantProxy bool
	}{
		"behind the load balancer":    {provider: "upcloud", wantProxy: true},
		"behind a managed one":        {provider: "uks", ingress: ofType("LoadBalancer"), wantProxy: true},
		"inside the cluster only":     {provider: "upcloud", ingress: ofType("ClusterIP")},
		"with a balancer of its own":  {provider: "upcloud", ingress: ofType("LoadBalancer")},
		"a second ingress":            {provider: "upcloud", related: config.Related{NoEntry: true}},
		"not published by a balancer": {provider: "uks", balancer: config.LoadBalancer{Ingress: new(false)}},
		"nginx behind a tunnel": {
			provider: "upcloud",
			related:  config.Related{Tunnel: true},
			ingress:  config.Ingress{Controller: config.Nginx},
		},
	} {
		t.Run(name, func(t *testing.T) {
			upCloud, err := config.Related{}.ResolveUpCloud(config.UpCloud{
				Zone:         "fi-hel2",
				Pools:        map[string]config.ServerPool{"a": {Plan: "P"}},
				LoadBalancer: c.balancer,
			})
			require.NoError(t, err)
			related := c.related
			related.Cluster = &config.Cluster{Provider: c.provider}
			related.UpCloud = &upCloud

			ingress, err := related.ResolveIngress(c.ingress)
			require.NoError(t, err)
			assert.Equal(t, c.ingress.Service.Type, ingress.Service.Type, "the program's Service stays as it is")
			if c.wantProxy {
				assert.Equal(t, []netip.Prefix{upCloud.NetworkCIDR}, ingress.ProxyProtocolFrom)
			} else {
				assert.Empty(t, ingress.ProxyProtocolFrom)
			}
		})
	}
}

func TestDeferredValuesPassUntilTheyArrive(t *testing.T) {
	const later = string(config.Deferred)

	_, err := config.Resolve("ingress", config.Ingress{Domain: later})
	assert.NoError(t, err)

	_, err = config.Resolve("gitops", config.GitOps{URL: later, DeployKey: config.Deferred})
	assert.NoError(t, err)

	_, err = config.Resolve("gitops", config.GitOps{URL: "git@git.example.com:a/b", KnownHosts: later})
	assert.NoError(t, err)

	nodes := map[string]config.Host{"a": {Address: later, HostKey: later}, "b": {Address: later}}
	_, err = config.Resolve("cluster", config.Cluster{
		Provider: config.ProviderHosts,
		Hosts: &config.Hosts{
			Endpoint:   later,
			PrivateKey: config.Deferred,
			Pools:      map[string]config.HostPool{"c": {Role: config.ControlPlane, Nodes: nodes}},
		},
	})
	assert.NoError(t, err)
}

func TestTheCloudProviderTakesWhatOtherServersTake(t *testing.T) {
	stack, err := parse(t, "cluster: {provider: cloud, pools: {c: {role: control-plane, count: 3}, w: {count: 2}}}\n"+
		"backup: {createBucket: true, region: fra1, "+
		"recipients: age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03}")
	require.NoError(t, err)
	assert.Len(t, stack.Cluster.Nodes(), 5)
	assert.Equal(t, config.CNICilium, stack.Cluster.CNI)
	assert.NotNil(t, stack.Cluster.Kubeadm)
}

func TestOnlyUpRefusesAnExampleAddress(t *testing.T) {
	related := config.Related{Firewall: &config.Firewall{APIAllow: []string{"192.0.2.1"}}}
	run := func(preview bool) error {
		setMode := func(info *pulumi.RunInfo) { info.DryRun = preview }
		return pulumi.RunErr(related.CheckDeployable, pulumi.WithMocks("slipway", "test", noResources{}), setMode)
	}
	assert.NoError(t, run(true))
	assert.ErrorContains(t, run(false), "firewall.apiAllow: 192.0.2.1/32 is an example address")
}
