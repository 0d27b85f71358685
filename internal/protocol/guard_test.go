package protocol_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// guardOf returns the guard that Machines registers for an upcloud section.
func guardOf(t *testing.T, section string, managed bool) protocol.Guard {
	t.Helper()
	var settings config.UpCloud
	require.NoError(t, yaml.Unmarshal([]byte("{zone: fi-hel2, "+section+"}"), &settings))
	p, err := plan.Run(func(ctx *pulumi.Context) error {
		_, err := machines.New(ctx, "machines", &machines.Args{Settings: settings, NetworkOnly: managed})
		return err
	}, plan.Stack{Project: "slipway", Name: "prod"})
	require.NoError(t, err)
	for _, r := range p.Resources {
		if r.Type == protocol.GuardType {
			return plan.Inputs[protocol.Guard](r)
		}
	}
	require.FailNow(t, "there is no guard")
	return protocol.Guard{}
}

func TestTheGuardOfMachines(t *testing.T) {
	t.Parallel()
	const disk = "pools: {a: {plan: P, count: 2, disks: {data: {size: 10}}}}"
	const fewer = "pools: {a: {plan: P, count: 1, disks: {data: {size: 10}}}}"
	const key = ", sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA]"
	for name, test := range map[string]struct {
		before, after, refusal, warning string
		// firstRelease has the state as v0.1.0 wrote it.
		firstRelease bool
		managed      bool
	}{
		"a pool's generation rises": {
			before: "pools: {a: {plan: P}}",
			after:  "pools: {a: {plan: P, generation: 2}}",
		},
		"a pool's generation falls as the node's rises": {
			before:  "pools: {a: {plan: P, generation: 2}}",
			after:   "pools: {a: {plan: P}}, generations: {a-1: 2}",
			refusal: "upcloud.pools.a.generation: cannot shrink from 2 to 1",
		},
		"a node's generation falls as the pool's rises": {
			before:  "pools: {a: {plan: P}}, generations: {a-1: 2}",
			after:   "pools: {a: {plan: P, generation: 3}}",
			refusal: "upcloud.generations.a-1: cannot shrink from 2 to 1",
		},
		"a node moves to a younger pool": {
			before:  "pools: {a: {plan: P, names: [x], generation: 3}}",
			after:   "pools: {b: {plan: P, names: [x]}}",
			refusal: `upcloud.generations.x: moving the node from pool "a" to "b" lowers its generation from 3 to 1`,
		},
		"an upgrade keeps a raised generation": {
			before:       "pools: {a: {plan: P}}, generations: {a-1: 2}",
			after:        "pools: {a: {plan: P, count: 2}}, generations: {a-1: 2, a-2: 2}",
			firstRelease: true,
		},
		"an upgrade raises a pool's generation": {
			before:       "pools: {a: {plan: P}}",
			after:        "pools: {a: {plan: P, generation: 2}}",
			firstRelease: true,
			refusal:      "upcloud.pools.a.generation: cannot be raised in the first `up`",
		},
		"the stack's template changes": {
			before: "pools: {a: {plan: P, count: 2}}, access: public",
			after:  "pools: {a: {plan: P, count: 2}}, access: public, template: T",
			warning: `The template of pool a is now "T", ` +
				`but its existing servers keep the old one until you raise upcloud.pools.a.generation.`,
		},
		"the template changes with the generation": {
			before: "pools: {a: {plan: P}}",
			after:  "pools: {a: {plan: P, generation: 2}}, template: T",
			warning: `upcloud.template is now "T", ` +
				`but the bastion keeps the old one until you raise upcloud.generations.bastion.`,
		},
		"a plan gives way to cores": {
			before:  "pools: {a: {plan: P}}",
			after:   "pools: {a: {cpu: 2, memory: 4096}}",
			refusal: "also raise upcloud.pools.a.generation",
		},
		"cores give way to a plan": {
			before: "pools: {a: {cpu: 2, memory: 4096}}",
			after:  "pools: {a: {plan: P}}",
		},
		"a node group loses a key": {
			before:  "pools: {a: {plan: P}}" + key,
			after:   "pools: {a: {plan: P}}",
			managed: true,
			refusal: "upcloud.sshKeys: the nodes of pool a would still accept the removed key",
		},
		"a new node group loses a key": {
			before:  "pools: {a: {plan: P}}" + key,
			after:   "pools: {a: {plan: P, generation: 2}}",
			managed: true,
		},
		"a protected disk goes": {
			before:  disk,
			after:   fewer,
			refusal: "node a-2 disk data: is protected",
		},
		"a disk goes with its protection": {
			before:  disk,
			after:   fewer + ", protect: false",
			refusal: "node a-2 disk data: is protected",
		},
		"a disk goes after its protection": {
			before: disk + ", protect: false",
			after:  fewer,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after := guardOf(t, test.before, test.managed), guardOf(t, test.after, test.managed)
			if test.firstRelease {
				before.Servers = nil
			}
			if test.refusal == "" {
				assert.NoError(t, before.Check(after))
			} else {
				assert.ErrorContains(t, before.Check(after), test.refusal)
			}
			if test.warning == "" {
				assert.Empty(t, before.Warnings(after))
			} else {
				assert.Equal(t, []string{test.warning}, before.Warnings(after))
			}
		})
	}
}
