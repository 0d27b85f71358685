package cluster_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

var onUpCloud = config.Cluster{Provider: config.ProviderUpCloud}

// upCloudStack is the settings of one public control plane at UpCloud.
type upCloudStack struct {
	upCloud  config.UpCloud
	firewall config.Firewall
}

func newUpCloudStack() upCloudStack {
	return upCloudStack{
		upCloud: config.UpCloud{
			Zone:               "fi-hel2",
			Access:             config.AccessPublic,
			Pools:              map[string]config.ServerPool{"c": {Role: config.ControlPlane, Plan: "P"}},
			ClusterCredentials: &config.Credentials{Username: "robot", Password: "password"},
		},
		firewall: config.Firewall{APIAllow: []string{"198.18.0.1"}, SSHAllow: []string{"198.18.0.1"}},
	}
}

func (s upCloudStack) register(ctx *pulumi.Context, name string, gate machines.Gate) (*upcloud.Cloud, error) {
	servers, err := machines.New(ctx, name, &machines.Args{Settings: s.upCloud, Gate: gate})
	if err != nil {
		return nil, err
	}
	rules, err := firewall.New(ctx, name, &firewall.Args{Settings: s.firewall, Machines: servers})
	if err != nil {
		return nil, err
	}
	return &upcloud.Cloud{Machines: servers, Firewall: rules}, nil
}

// registerAsFirstReleased builds a cluster with an ingress through Args.Machines and Args.Firewall alone.
func (s upCloudStack) registerAsFirstReleased(ctx *pulumi.Context, name string) error {
	args := &cluster.Args{Settings: onUpCloud}
	made, err := s.register(ctx, name, cluster.NewGate(name, args))
	if err != nil {
		return err
	}
	args.Machines = made.Machines
	args.Firewall = made.Firewall
	kubernetes, err := cluster.New(ctx, name, args)
	if err != nil {
		return err
	}
	_, err = ingress.New(ctx, name+"-web", &ingress.Args{Cluster: kubernetes.Info}, kubernetes.Inside())
	return err
}

func TestTwoClustersAtUpCloud(t *testing.T) {
	r := plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		if err := newUpCloudStack().registerAsFirstReleased(ctx, "one"); err != nil {
			return err
		}
		return newUpCloudStack().registerAsFirstReleased(ctx, "two")
	})
	server, node := r.Get("Server", "two-c-1"), r.Get("Node", "two-c-1")
	assert.NotEqual(t, r.Get("Server", "one-c-1").Inputs["hostname"], server.Inputs["hostname"])
	assert.Equal(t, server.Inputs["hostname"], node.Inputs["name"], "the storage driver finds a server by it")
	assert.NotContains(t, node.Inputs, "providerID", "deployed nodes have none")
	assert.Contains(t, server.DependsOn, r.Get("Outline", "two").URN)
	assert.Contains(t, r.Get("Host", "two-c-1").DependsOn, r.Get("ServerFirewallRules", "two-c-1").URN)
	assert.Contains(t, r.Get("Bootstrap", "two").DependsOn, r.Get("LoadbalancerFrontendRule", "two-api").URN)
	assert.Contains(t, r.Get("Release", "two-cilium").DependsOn, r.Get("Deployment", "two-upcloud-cloud-controller").URN)
	assert.Equal(t, []any{"172.16.0.0/20"}, r.Value("two-web-traefik", "ports.websecure.proxyProtocol.trustedIPs"),
		"the load balancer sends the PROXY header")
}

func TestTheClusterNeedsTheGateOfItsServers(t *testing.T) {
	otherVersion := config.Cluster{Provider: config.ProviderUpCloud, Version: "1.34"}
	for name, c := range map[string]struct {
		toMachines, toCluster bool
		settings              config.Cluster
		want                  string
	}{
		"not given to Machines":    {false, true, onUpCloud, "see cluster.NewGate"},
		"not given to the cluster": {true, false, onUpCloud, "see cluster.NewGate"},
		"made for other settings":  {true, true, otherVersion, "give NewGate the same name, Settings and Backup"},
	} {
		_, err := plantest.Try(func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
			gate := cluster.NewGate("k", &cluster.Args{Settings: onUpCloud})
			var ofMachines machines.Gate
			if c.toMachines {
				ofMachines = gate
			}
			made, err := newUpCloudStack().register(ctx, "k", ofMachines)
			if err != nil {
				return err
			}
			args := &cluster.Args{Settings: c.settings, Cloud: made}
			if c.toCluster {
				args.Gate = gate
			}
			_, err = cluster.New(ctx, "k", args)
			return err
		})
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestAGateTakesOptionsAndKeepsItsKeys(t *testing.T) {
	mocks, err := up(func(ctx *pulumi.Context) error {
		parent := &pulumi.ResourceState{}
		if err := ctx.RegisterComponentResource("acme:index:Site", "site", parent); err != nil {
			return err
		}
		gate := cluster.NewGate("k", &cluster.Args{Settings: onUpCloud}).WithOptions(pulumi.Parent(parent))
		_, err := newUpCloudStack().register(ctx, "k", gate)
		return err
	})
	require.NoError(t, err)
	gate := mocks.registered["slipway:index:Gate k"].RegisterRPC
	assert.Contains(t, gate.GetParent(), "acme:index:Site::site")
	require.Len(t, gate.GetAliases(), 1)
	assert.True(t, gate.GetAliases()[0].GetSpec().GetNoParent())
}

func TestUpRefusesFromGoWhatItRefusesFromAStackFile(t *testing.T) {
	for want, edit := range map[string]func(*upCloudStack){
		"upcloud.pools: there is no control plane": func(s *upCloudStack) {
			s.upCloud.Pools = map[string]config.ServerPool{"w": {Plan: "P"}}
		},
		"upcloud.clusterCredentials: is required for `up`": func(s *upCloudStack) {
			s.upCloud.ClusterCredentials = nil
		},
		"upcloud.peerings.p: 03000000-0000-4000-8000-000000000001 is an example": func(s *upCloudStack) {
			s.upCloud.Peerings = map[string]string{"p": "03000000-0000-4000-8000-000000000001"}
		},
	} {
		stack := newUpCloudStack()
		edit(&stack)
		mocks, err := up(func(ctx *pulumi.Context) error { return stack.registerAsFirstReleased(ctx, "k") })
		assert.ErrorContains(t, err, want)
		assert.Empty(t, mocks.registered, want)
	}

	stack := newUpCloudStack()
	stack.firewall.APIAllow = []string{"192.0.2.1"}
	_, err := up(func(ctx *pulumi.Context) error { return stack.registerAsFirstReleased(ctx, "k") })
	assert.ErrorContains(t, err, "firewall.apiAllow")
}
