package firewall_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// program guards one public server.
func program(sshAllow []string, opts ...pulumi.ResourceOption) plantest.Program {
	return func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		pools := map[string]config.ServerPool{"c": {Role: config.ControlPlane, Plan: "P"}}
		atUpCloud := config.UpCloud{Zone: "fi-hel2", Access: config.AccessPublic, Pools: pools}
		servers, err := machines.New(ctx, "m", &machines.Args{Settings: atUpCloud})
		if err != nil {
			return err
		}
		settings := config.Firewall{APIAllow: []string{"198.18.0.1"}, SSHAllow: sshAllow}
		_, err = firewall.New(ctx, "f", &firewall.Args{Settings: settings, Machines: servers}, opts...)
		return err
	}
}

func TestARuleSendsEachFieldThatMayBeEmpty(t *testing.T) {
	r := plantest.Run(t, program([]string{"0.0.0.0/0"}))
	type inputs struct{ FirewallRules []map[string]string }
	rules := plantest.Inputs[inputs](r, "ServerFirewallRules", "f-c-1").FirewallRules
	assert.Subset(t, rules[0], map[string]string{
		"sourceAddressStart":   "",
		"sourceAddressEnd":     "",
		"destinationPortStart": "22",
	})
	for _, rule := range rules {
		delete(rule, "family")
		assert.Len(t, rule, 13)
	}
}

func TestRulesGoOnlyWithTheirServer(t *testing.T) {
	r := plantest.Run(t, program([]string{"198.18.0.1"}))
	assert.Equal(t, r.Get("Server", "m-c-1").URN, r.Get("ServerFirewallRules", "f-c-1").Options.DeletedWith)
}

func TestNothingIsRegisteredAfterAFailure(t *testing.T) {
	var tooMany []string
	for i := range 1000 {
		tooMany = append(tooMany, fmt.Sprintf("198.18.%d.%d", i/100, i%100*2))
	}
	var children atomic.Int32
	count := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if args.Type != "slipway:index:Firewall" {
			children.Add(1)
		}
		return nil
	}
	_, err := plantest.Try(program(tooMany, pulumi.Transformations([]pulumi.ResourceTransformation{count})))
	assert.ErrorContains(t, err, "past UpCloud's limit")
	assert.Zero(t, children.Load())
}
