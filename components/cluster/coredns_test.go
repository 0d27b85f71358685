package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestDNSIsRedundantWhereTwoNodesCanRunIt(t *testing.T) {
	for effect, want := range map[string]bool{"PreferNoSchedule": true, "NoSchedule": false} {
		workers := config.HostPool{Nodes: map[string]config.Host{"w": {Address: "192.0.2.2"}}}
		workers.Taints = []string{"gpu:" + effect}
		r, _ := run(t, config.Cluster{Provider: "hosts", Hosts: &config.Hosts{
			PrivateKey: config.Deferred + "key",
			Pools: map[string]config.HostPool{
				"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{"c": {Address: "192.0.2.1"}}},
				"gpu":     workers,
			},
		}}, "one")
		assert.Equal(t, want, plantest.Inputs[protocol.CoreDNS](r, "CoreDNS", "one-coredns").Redundant, effect)
		assert.Contains(t, r.Get("CoreDNS", "one-coredns").DependsOn, r.Get("Rollout", "one-cilium").URN)
	}
}
