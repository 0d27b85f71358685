package protocol

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// GuardType is the resource that refuses edits.
const GuardType = "slipway:guard:Settings"

// UpRefuses ends a warning about what a preview lets pass.
const UpRefuses = ". `up` refuses it."

// Guard is its input: the settings by a name that the user will recognise.
type Guard struct {
	Settings map[string]GuardedSetting `json:"settings"`
	// Servers are by node name. A release that could not replace servers left none in the state.
	Servers map[string]GuardedServer `json:"servers,omitempty"`
	// Groups are the node groups of a managed cluster, by pool name.
	Groups map[string]GuardedGroup `json:"groups,omitempty"`
	// Unprotected tells that extra disks may be deleted.
	Unprotected bool `json:"unprotected,omitempty"`
}

// GuardedSetting is one setting. Value cannot change, and Size cannot shrink.
type GuardedSetting struct {
	Value string `json:"value,omitempty"`
	Size  int    `json:"size,omitempty"`
	// Advice says why, and what to do instead.
	Advice string `json:"advice"`
}

// GuardedServer is what the settings ask of one server.
type GuardedServer struct {
	// Pool is empty for the bastion.
	Pool string `json:"pool,omitempty"`
	// Generation counts the node's own and its pool's.
	Generation int    `json:"generation"`
	Template   string `json:"template"`
	// HasPlan is false for a server that is sized by cores and memory.
	HasPlan bool `json:"hasPlan,omitempty"`
}

// GuardedGroup is what the settings ask of one node group.
type GuardedGroup struct {
	Generation int      `json:"generation"`
	SSHKeys    []string `json:"sshKeys,omitempty"`
}

// GenerationKey names the setting of a node's own generation.
func GenerationKey(node string) string { return "upcloud.generations." + node }

// PoolGenerationKey names the setting of a pool's generation.
func PoolGenerationKey(pool string) string { return "upcloud.pools." + pool + ".generation" }

// DiskKey names the setting of a node's extra disk.
func DiskKey(node, disk string) string { return "node " + node + " disk " + disk }

var diskKey = regexp.MustCompile(`^node \S+ disk \S+$`)

// Check returns the reasons to refuse an edit.
func (g Guard) Check(next Guard) error {
	refusals := slices.Concat(g.checkSettings(next), g.checkServers(next), g.checkGroups(next), g.checkRemovedDisks(next))
	return errors.Join(refusals...)
}

// checkSettings compares each setting that is there both before and after an edit.
func (g Guard) checkSettings(next Guard) (refusals []error) {
	for _, key := range slices.Sorted(maps.Keys(next.Settings)) {
		before, existed := g.Settings[key]
		switch after := next.Settings[key]; {
		case !existed:
		case after.Value != before.Value:
			refusals = append(refusals, fmt.Errorf("%s: cannot change from %q to %q: %s", key, before.Value, after.Value, after.Advice))
		case after.Size < before.Size:
			refusals = append(refusals, fmt.Errorf("%s: cannot shrink from %d to %d: %s", key, before.Size, after.Size, after.Advice))
		}
	}
	return refusals
}

func (g Guard) checkServers(next Guard) (refusals []error) {
	for _, node := range slices.Sorted(maps.Keys(next.Servers)) {
		before, after := g.Servers[node], next.Servers[node]
		own, existed := g.Settings[GenerationKey(node)]
		switch {
		case !existed:
		case len(g.Servers) == 0 && after.Generation > own.Size:
			// The engine compares a replacement trigger only with one that the state already holds.
			key := GenerationKey(node)
			if next.Settings[key].Size <= own.Size {
				key = PoolGenerationKey(after.Pool)
			}
			refusals = append(refusals, fmt.Errorf("%s: cannot be raised in the first `up` after this upgrade of Slipway, "+
				"which would not replace %s; undo the edit, run `up`, then make it again. If the server is dead and `up` "+
				"cannot run, undo the edit and delete the server in UpCloud's control panel", key, node))
		case after.Pool != before.Pool && after.Generation < before.Generation:
			refusals = append(refusals, fmt.Errorf("%s: moving the node from pool %q to %q lowers its generation from %d to %d, "+
				"which would replace the server; raise this key by %d", GenerationKey(node),
				before.Pool, after.Pool, before.Generation, after.Generation, before.Generation-after.Generation))
		case before.HasPlan && !after.HasPlan && after.Generation == before.Generation:
			refusals = append(refusals, fmt.Errorf("upcloud.pools.%s.plan: UpCloud's plugin cannot move %s from a plan to cpu and memory; "+
				"choose another plan, or also raise %s to replace the server", after.Pool, node, PoolGenerationKey(after.Pool)))
		}
	}
	return refusals
}

// checkGroups refuses to let the removal of a key pass for done while nodes still accept it.
func (g Guard) checkGroups(next Guard) (refusals []error) {
	for _, pool := range slices.Sorted(maps.Keys(next.Groups)) {
		before, after := g.Groups[pool], next.Groups[pool]
		removed := slices.ContainsFunc(before.SSHKeys, func(key string) bool { return !slices.Contains(after.SSHKeys, key) })
		if removed && after.Generation == before.Generation {
			refusals = append(refusals, fmt.Errorf("upcloud.sshKeys: the nodes of pool %s would still accept the removed key; "+
				"also raise %s to replace them", pool, PoolGenerationKey(pool)))
		}
	}
	return refusals
}

// checkRemovedDisks refuses early what the engine refuses only at the disk, when the server is already gone.
func (g Guard) checkRemovedDisks(next Guard) (refusals []error) {
	if g.Unprotected {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(g.Settings)) {
		if _, stays := next.Settings[key]; !stays && diskKey.MatchString(key) {
			refusals = append(refusals, fmt.Errorf("%s: is protected, and the edit would delete it with its data; "+
				"undo the edit, run `up` with upcloud.protect: false, then make it again", key))
		}
	}
	return refusals
}

// Warnings tells of each changed template that servers will not get.
func (g Guard) Warnings(next Guard) (warnings []string) {
	for node, after := range next.Servers {
		before, existed := g.Servers[node]
		if !existed || after.Template == before.Template || after.Generation != before.Generation {
			continue
		}
		warning := fmt.Sprintf("The template of pool %s is now %q, but its existing servers keep the old one until you raise %s.",
			after.Pool, after.Template, PoolGenerationKey(after.Pool))
		if after.Pool == "" {
			warning = fmt.Sprintf("upcloud.template is now %q, but the %s keeps the old one until you raise %s.",
				after.Template, node, GenerationKey(node))
		}
		warnings = append(warnings, warning)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
