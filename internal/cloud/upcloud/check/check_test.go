package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// scenario is a world with the findings that it must lead to. refusals and warnings have a part of each, in order.
type scenario struct {
	edits    []edit
	managed  bool
	refusals []string
	warnings []string
	stale    []string
}

func (s scenario) assertFound(t *testing.T, found Findings) {
	t.Helper()
	assertParts(t, s.refusals, found.Refusals)
	assertParts(t, s.warnings, found.Warnings)
	assert.Equal(t, s.stale, found.Stale)
	assert.NotContains(t, fmt.Sprint(found), "planted", "a finding shows a secret")
}

func assertParts(t *testing.T, parts, messages []string) {
	t.Helper()
	require.Len(t, messages, len(parts), "%q", messages)
	for i, part := range parts {
		assert.Contains(t, messages[i], part)
	}
}

func TestBeforeUp(t *testing.T) {
	const (
		diskUUID     = "01000000-0000-4000-8000-0000000000aa"
		templateUUID = "01000000-0000-4000-8000-000020070100"
	)
	tests := map[string]scenario{
		"a sound stack":   {},
		"a sound new one": {edits: []edit{newStack}},
		"a wrong token": {
			edits:    []edit{wrongToken},
			refusals: []string{"UPCLOUD_TOKEN: the login failed, so nothing else was checked"},
		},
		"all faults together": {
			edits: []edit{newStack, wrongPassword, removePlan, removeTemplate, removeZone, orphanServer},
			refusals: []string{
				`not in its state: server "shop-lost" (lost)`,
				`upcloud.clusterCredentials: "cluster" cannot log in`,
				`upcloud.zone: UpCloud has no zone "fi-hel2"; use one of: nl-ams1`,
				`upcloud.pools.a.plan: UpCloud has no server plan "PREMIUM-2xCPU-4GB"; ` +
					`use another, such as: PREMIUM-2xCPU-8GB,`,
				`upcloud.template: UpCloud has no template "Ubuntu Server 24.04 LTS (Noble Numbat)"; use one of: Debian`,
			},
		},
		"the same faults, with nothing to buy": {
			edits:    []edit{wrongPassword, removePlan, removeTemplate, orphanServer},
			warnings: []string{"shop-lost", "cannot log in", "which this run does not buy", "which this run does not buy"},
		},
		"a rebuild needs the template": {
			edits:    []edit{rebuildNode, removeTemplate},
			refusals: []string{"upcloud.template:"},
		},
		"a resize needs the plan alone": {
			edits:    []edit{resizeNode, removePlan, removeTemplate},
			refusals: []string{"upcloud.pools.a.plan:"},
			warnings: []string{"upcloud.template:"},
		},
		"a bastion needs no sub-account": {
			edits:    []edit{addBastion, wrongPassword, removePlan},
			warnings: []string{"cannot log in", "does not buy"},
		},
		"a template by its UUID": {edits: []edit{newStack, useTemplate(templateUUID)}},
		"a disk as the template": {edits: []edit{newStack, useTemplate(diskUUID), addUnlisted(diskUUID)}},
		"an unknown UUID": {
			edits:    []edit{newStack, useTemplate(diskUUID)},
			refusals: []string{"upcloud.template:"},
		},
		"no rights": {
			edits:    []edit{addNode, noRights},
			refusals: []string{"no right to all servers"},
			warnings: []string{"all storage", "all private networks"},
		},
		"rights to the existing servers do not cover a new one": {
			edits:    []edit{addNode, rightsToExistingOnly},
			refusals: []string{"no right to all servers"},
		},
		"the main account in the cluster": {
			edits:    []edit{addNode, noRights, func(w *world) { w.account.Tokens[account.Token] = account.SubUser }},
			warnings: []string{"also the account that runs `up`"},
		},
		"an orphan of each kind": {
			edits: []edit{addNode, orphans("storage", "load-balancer", "gateway", "kubernetes", "object-storage-2")},
			refusals: []string{
				`disk "shop-x" (lost), gateway "shop-x" (lost), load balancer "shop-x" (lost), ` +
					`managed cluster "shop-x" (lost).`,
			},
			warnings: []string{"earlier cluster's backups"},
		},
		"what Kubernetes or another stack made": {edits: []edit{addNode, addOthersObjects}},
		"an API that refuses": {
			edits:    []edit{addNode, failing("/account")},
			warnings: []string{"the account at UpCloud could not be checked"},
		},
		"lists that fail": {
			edits: []edit{addNode, failing("/gateway"), failing("/permission"), failing("/plan")},
			warnings: []string{
				"left a gateway at UpCloud could not be checked",
				"rights of upcloud.clusterCredentials could not be checked",
				"upcloud.bastionPlan, upcloud.pools.a.plan could not be checked",
			},
		},
		"a program that needs the engine": {
			edits:    []edit{func(w *world) { w.planned = nil }},
			warnings: []string{"could not be checked beforehand"},
		},
		"a deleted server": {
			edits:    []edit{deleteServer},
			warnings: []string{`server "shop-a-1" (a-1) was deleted`, "root disk root of shop-a-1 is left"},
			stale:    []string{"a-1", "rules"},
		},
		"a deleted server was the only control plane": {
			edits:    []edit{bootstrapped, deleteServer},
			refusals: []string{"1 of 1 control planes were deleted (shop-a-1), so etcd has lost its quorum"},
			warnings: []string{"was deleted", "root disk"},
			stale:    []string{"a-1", "rules"},
		},
		"a deleted server is a purchase": {
			edits:    []edit{deleteServer, deleteDisks, removeTemplate},
			refusals: []string{"upcloud.template:"},
			warnings: []string{"shop-a-1", "shop-data"},
			stale:    []string{"a-1", "data", "rules"},
		},
		"a server between its deletion and its replacement": {
			edits: []edit{deleteServer, func(w *world) { w.state[0].PendingReplacement = true }},
		},
		"a disk that was deleted alone": {
			edits:    []edit{deleteDisks},
			warnings: []string{"`up --refresh` would do"},
		},
		"a server without its labels": {edits: []edit{deleteServer, addUnlisted("a-1")}},
		"another account's token": {
			edits:    []edit{otherAccount},
			refusals: []string{"UPCLOUD_TOKEN: this account does not have the stack's network"},
		},
		"a moved server": {
			edits: []edit{func(w *world) { w.live["server"][0]["host"] = 8 }},
			stale: []string{"a-1"},
		},
		"a stopped server": {
			edits:    []edit{stopServer},
			warnings: []string{"is stopped"},
			stale:    []string{"a-1"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := w.serve(t, test.edits...)
			stack := Stack{Settings: &w.settings, Planned: w.planned, State: w.state}
			test.assertFound(t, BeforeUp(t.Context(), client, stack))
		})
	}
}

func TestBeforeFirstUp(t *testing.T) {
	noServicePlans := func(w *world) {
		w.account.BalancerPlans = nil
		w.account.GatewayPlans = nil
		w.account.KubernetesPlans = nil
	}
	publicZone := func(w *world) { w.settings.PublicZone = "nl-ams1" }
	privateCloud := func(w *world) {
		w.account.PrivateClouds = []string{"nl-own1"}
		w.settings.Zone = "nl-own1"
	}
	tests := map[string]scenario{
		"the services' plans": {
			edits:    []edit{newStack, noServicePlans},
			refusals: []string{"upcloud.loadBalancer.plan:", "upcloud.natPlan:"},
		},
		"those of a managed cluster": {
			edits:    []edit{newStack, noServicePlans},
			managed:  true,
			refusals: []string{"upcloud.loadBalancer.plan:", "upcloud.natPlan:", "upcloud.kubernetesPlan:"},
		},
		"a managed cluster needs no template": {edits: []edit{newStack, removeTemplate}, managed: true},
		"a lost state": {
			edits:    []edit{newStack, orphanServer},
			refusals: []string{"bring that back instead"},
		},
		"two public zones": {
			edits:    []edit{newStack, publicZone},
			refusals: []string{`upcloud.publicZone: "nl-ams1" is only for a private cloud`},
		},
		"a private cloud": {edits: []edit{newStack, publicZone, privateCloud}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := w.serve(t, test.edits...)
			test.assertFound(t, BeforeFirstUp(t.Context(), client, Stack{Settings: &w.settings, Managed: test.managed}))
		})
	}
}

func TestBeforeCreate(t *testing.T) {
	client := newWorld(t).serve(t, func(w *world) {
		w.live["server"] = []props{liveServer("a-1", label("generation", "1"))}
	})
	tests := []struct {
		name, generation string
		refusals         []string
	}{
		{name: "a-1", generation: "1", refusals: []string{`server "shop-a-1" (a-1)`}},
		{name: "a-1", generation: "2"},
		{name: "a-2", generation: "1"},
	}
	for _, test := range tests {
		found := BeforeCreate(t.Context(), client, api.Server, server(test.name, test.generation, nodePlan).Inputs)
		scenario{refusals: test.refusals}.assertFound(t, found)
	}
}

func TestBeforeDestroyRefusesNothing(t *testing.T) {
	tests := map[string]scenario{
		"an orphan": {
			edits:    []edit{orphans("load-balancer")},
			warnings: []string{`not in its state: load balancer "shop-x" (lost)`},
		},
		"a wrong token": {
			edits:    []edit{wrongToken},
			warnings: []string{"the login failed"},
		},
		"another account's token": {
			edits:    []edit{otherAccount},
			warnings: []string{"does not have the stack's network"},
		},
		"a deleted server": {
			edits:    []edit{deleteServer},
			warnings: []string{"was deleted", "root disk"},
			stale:    []string{"a-1", "net", "data", "rules"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := w.serve(t, test.edits...)
			test.assertFound(t, BeforeDestroy(t.Context(), client, w.state))
		})
	}
}

func TestTheOverrideOnlyWarns(t *testing.T) {
	t.Setenv("SLIPWAY_ACCOUNT_UNCHECKED", "1")
	w := newWorld(t)
	client := w.serve(t, newStack, wrongPassword)
	found := BeforeFirstUp(t.Context(), client, Stack{Settings: &w.settings})
	scenario{warnings: []string{"cannot log in"}}.assertFound(t, found)
}
