package check

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// deleted returns the billed objects of the state that no longer exist. One that is missing from the lists may only
// have lost its labels, so each is asked for by itself.
func (f *Findings) deleted(ctx context.Context, client *api.Client, held []object, live []api.Object) (gone []object) {
	listed := map[string]bool{}
	for _, o := range live {
		listed[o.UUID] = true
	}
	for _, o := range held {
		if listed[o.id] || o.prefix() == "" || !slices.Contains(api.Billed, o.kind) {
			continue
		}
		exists, err := client.Exists(ctx, o.kind, o.id)
		if err != nil {
			// The others would take as long to fail.
			f.unchecked("whether "+o.String()+" and others still exist", err)
			break
		}
		if !exists {
			gone = append(gone, o)
		}
	}
	if len(gone) > 0 && !f.seesNetwork(ctx, client, held) {
		return nil
	}
	return gone
}

// seesNetwork keeps the token of another account from passing for a stack that was deleted by hand.
func (f *Findings) seesNetwork(ctx context.Context, client *api.Client, held []object) bool {
	for _, o := range held {
		if o.kind != api.Network || o.prefix() == "" {
			continue
		}
		exists, err := client.Exists(ctx, o.kind, o.id)
		if err != nil {
			f.unchecked("whether "+o.String()+" still exists", err)
			return false
		}
		if !exists {
			f.refuse("%s: this account does not have the stack's %s; use the account that made the stack or, "+
				"if all of it was deleted by hand, run `slipway refresh`", client.Source(), o)
			return false
		}
	}
	return true
}

// forgetServers lets `up` make deleted servers anew, with the extra disks that went with them, and returns those.
// Anything else would come back empty or under another address, so that stays the operator's decision.
func (f *Findings) forgetServers(ctx context.Context, client *api.Client, state []apitype.ResourceV3, gone []object) []object {
	disks := map[string]bool{}
	for _, o := range gone {
		for _, device := range o.StorageDevices {
			disks[device.Storage] = true
		}
	}
	var forgotten []object
	for _, o := range gone {
		if o.kind != api.Server && !disks[o.id] {
			f.warn("%s was deleted outside of Pulumi; `slipway preview` shows what `up --refresh` would do about it", o)
			continue
		}
		f.warn("%s was deleted outside of Pulumi; if the stack file still has it, `up` makes a new, empty one", o)
		forgotten = append(forgotten, o)
	}
	ids := map[string]bool{}
	for _, o := range forgotten {
		ids[o.id] = true
	}
	for _, o := range objectsOfState(state) {
		// A server's firewall rules go with it.
		if ids[o.id] || ids[o.ServerID] {
			f.Stale = append(f.Stale, o.urn)
		}
	}
	f.rootDisks(ctx, client, forgotten)
	return forgotten
}

// lostQuorum keeps `up` from buying servers that no cluster could take in.
func (f *Findings) lostQuorum(state []apitype.ResourceV3, gone []object) {
	for _, r := range state {
		if r.Type != protocol.BootstrapType {
			continue
		}
		var planes, lost []string
		for _, m := range plan.Inputs[protocol.Bootstrap](plan.Resource{Inputs: r.Inputs}).ClusterSpec.Members {
			if m.Role != config.ControlPlane {
				continue
			}
			planes = append(planes, m.Name)
			if slices.ContainsFunc(gone, func(o object) bool { return o.kind == api.Server && o.name() == m.Name }) {
				lost = append(lost, m.Name)
			}
		}
		if len(lost) > 0 && 2*len(lost) >= len(planes) {
			f.refuse("%d of %d control planes were deleted (%s), so etcd has lost its quorum and new "+
				"servers could not join; run `slipway restore`, which makes new ones",
				len(lost), len(planes), strings.Join(lost, ", "))
		}
	}
}

// forgetAll has all of the cloud read again, since a load balancer or a cluster takes its parts with it.
func (f *Findings) forgetAll(ctx context.Context, client *api.Client, state []apitype.ResourceV3, gone []object) {
	if len(gone) == 0 {
		return
	}
	for _, o := range gone {
		f.warn("%s was deleted outside of Pulumi", o)
	}
	for _, o := range objectsOfState(state) {
		f.Stale = append(f.Stale, o.urn)
	}
	f.rootDisks(ctx, client, gone)
}

// rootDisks names those that outlived their servers. They have no labels, so nothing finds them later.
func (f *Findings) rootDisks(ctx context.Context, client *api.Client, gone []object) {
	for _, o := range gone {
		if o.rootDisk == "" {
			continue
		}
		exists, err := client.Exists(ctx, api.Storage, o.rootDisk)
		if err != nil {
			f.unchecked("whether the root disk "+o.rootDisk+" of "+o.name()+" is left", err)
		}
		if exists {
			f.warn("the root disk %s of %s is left and stays billed; delete it in UpCloud's control panel", o.rootDisk, o.name())
		}
	}
}

// movedServers finds those on another host than the state has, or on none. The plugin takes that for a change,
// and its update starts a server that was stopped on purpose.
func (f *Findings) movedServers(held []object, live []api.Object) {
	byID := map[string]api.Object{}
	for _, o := range live {
		byID[o.UUID] = o
	}
	for _, o := range held {
		now := byID[o.id]
		if now.Stopped {
			f.warn("%s is stopped; `up` leaves it so, unless an edit changes it", o)
		}
		if now.Host != o.host && (now.Host != 0 || now.Stopped) {
			f.Stale = append(f.Stale, o.urn)
		}
	}
}
