package check

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// This file finds where the state is out of date, because something was deleted, stopped or moved outside of Pulumi.

// findDeleted returns the billed objects of the state that do not exist any more. One that is missing from the lists
// may only have lost its labels, so each is asked for by itself.
func (f *Findings) findDeleted(ctx context.Context, client *api.Client, recorded []object, live []api.Object) []object {
	listed := map[string]bool{}
	for _, o := range live {
		listed[o.UUID] = true
	}
	var deleted []object
	for _, o := range recorded {
		if listed[o.id] || o.prefix() == "" || !slices.Contains(api.Billed, o.kind) {
			continue
		}
		exists, err := client.Exists(ctx, o.kind, o.id)
		if err != nil {
			// The requests for the others would take as long to fail.
			f.unchecked("whether "+o.String()+" and others still exist", err)
			break
		}
		if !exists {
			deleted = append(deleted, o)
		}
	}
	if len(deleted) == 0 {
		return nil
	}
	isRightAccount := f.checkNetworkExists(ctx, client, recorded)
	if !isRightAccount {
		return nil
	}
	return deleted
}

// checkNetworkExists keeps the token of another account from passing for a stack that was deleted by hand.
func (f *Findings) checkNetworkExists(ctx context.Context, client *api.Client, recorded []object) bool {
	for _, o := range recorded {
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

// forgetDeletedServers marks deleted servers as stale, with the extra disks that went with them, so that `up` makes
// them anew. It returns those. Anything else would come back empty or under another address, so that stays the
// operator's decision.
func (f *Findings) forgetDeletedServers(ctx context.Context, client *api.Client, recorded, deleted []object) []object {
	attachedDisks := map[string]bool{}
	for _, o := range deleted {
		for _, device := range o.StorageDevices {
			attachedDisks[device.Storage] = true
		}
	}
	var forgotten []object
	for _, o := range deleted {
		if o.kind != api.Server && !attachedDisks[o.id] {
			f.warn("%s was deleted outside of Pulumi; `slipway preview` shows what `up --refresh` would do about it", o)
			continue
		}
		f.warn("%s was deleted outside of Pulumi; if the stack file still has it, `up` makes a new, empty one", o)
		forgotten = append(forgotten, o)
	}
	forgottenIDs := idsOf(forgotten)
	for _, o := range recorded {
		// A server's firewall rules go with it.
		if forgottenIDs[o.id] || forgottenIDs[o.ServerID] {
			f.Stale = append(f.Stale, o.urn)
		}
	}
	f.warnOfRootDisks(ctx, client, forgotten)
	return forgotten
}

// checkQuorum keeps `up` from buying servers that could not join, because etcd has lost its quorum.
func (f *Findings) checkQuorum(state []apitype.ResourceV3, deleted []object) {
	deletedServers := map[string]bool{}
	for _, o := range deleted {
		if o.kind == api.Server {
			deletedServers[o.name()] = true
		}
	}
	for _, r := range state {
		if r.Type != protocol.BootstrapType {
			continue
		}
		controlPlanes := 0
		var lost []string
		for _, member := range decode[bootstrapInputs](r.Inputs).Spec.Members {
			if member.Role != config.ControlPlane {
				continue
			}
			controlPlanes++
			if deletedServers[member.Name] {
				lost = append(lost, member.Name)
			}
		}
		if len(lost) > 0 && 2*len(lost) >= controlPlanes {
			f.refuse("%d of %d control planes were deleted (%s), so etcd has lost its quorum and new "+
				"servers could not join; run `slipway restore`, which makes new ones",
				len(lost), controlPlanes, strings.Join(lost, ", "))
		}
	}
}

// bootstrapInputs is the part of a protocol.Bootstrap that holds no secret, so it can be read from any state.
type bootstrapInputs struct {
	Spec protocol.ClusterSpec `json:"wanted"`
}

// forgetAll marks all of a stack's objects as stale if any was deleted, since a load balancer or a cluster takes its
// parts with it.
func (f *Findings) forgetAll(ctx context.Context, client *api.Client, recorded, deleted []object) {
	if len(deleted) == 0 {
		return
	}
	for _, o := range deleted {
		f.warn("%s was deleted outside of Pulumi", o)
	}
	for _, o := range recorded {
		f.Stale = append(f.Stale, o.urn)
	}
	f.warnOfRootDisks(ctx, client, deleted)
}

// warnOfRootDisks names the root disks that outlived their servers. They have no labels, so nothing finds them later.
func (f *Findings) warnOfRootDisks(ctx context.Context, client *api.Client, deleted []object) {
	for _, o := range deleted {
		if o.rootDisk == "" {
			continue
		}
		exists, err := client.Exists(ctx, api.Storage, o.rootDisk)
		if err != nil {
			f.unchecked("whether the root disk "+o.rootDisk+" of "+o.name()+" is left", err)
		}
		if exists {
			f.warn("the root disk %s of %s is left and stays billed; delete it in UpCloud's control panel",
				o.rootDisk, o.name())
		}
	}
}

// findMovedServers marks as stale the servers that are on another host than the state has, or on none. The plugin
// takes that for a change, and its update starts a server that was stopped on purpose.
func (f *Findings) findMovedServers(recorded []object, live []api.Object) {
	liveByID := map[string]api.Object{}
	for _, o := range live {
		liveByID[o.UUID] = o
	}
	for _, o := range recorded {
		server := liveByID[o.id]
		if server.Stopped {
			f.warn("%s is stopped; `up` leaves it so, unless an edit changes it", o)
		}
		// A stopped server has no host. Any other object without one is no server, or was not listed.
		hostIsKnown := server.Host != 0 || server.Stopped
		if hostIsKnown && server.Host != o.host {
			f.Stale = append(f.Stale, o.urn)
		}
	}
}
