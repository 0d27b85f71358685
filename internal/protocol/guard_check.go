package protocol

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// This file compares two Guards. It is here, and not in the plugin, because an offline plan makes the same checks.

var diskKey = regexp.MustCompile(`^node \S+ disk \S+$`)

// Check returns the reasons to refuse an edit.
func (g Guard) Check(next Guard) error {
	refusals := slices.Concat(
		g.checkSettings(next),
		g.checkServers(next),
		g.checkGroups(next),
		g.checkRemovedDisks(next),
	)
	return errors.Join(refusals...)
}

// checkSettings compares each setting that is there both before and after an edit.
func (g Guard) checkSettings(next Guard) []error {
	var refusals []error
	for _, key := range slices.Sorted(maps.Keys(next.Settings)) {
		before, existed := g.Settings[key]
		if !existed {
			continue
		}
		after := next.Settings[key]
		switch {
		case after.Value != before.Value:
			refusals = append(refusals,
				fmt.Errorf("%s: cannot change from %q to %q: %s", key, before.Value, after.Value, after.Advice))
		case after.Size < before.Size:
			refusals = append(refusals,
				fmt.Errorf("%s: cannot shrink from %d to %d: %s", key, before.Size, after.Size, after.Advice))
		}
	}
	return refusals
}

func (g Guard) checkServers(next Guard) []error {
	var refusals []error
	for _, node := range slices.Sorted(maps.Keys(next.Servers)) {
		if err := g.checkServer(next, node); err != nil {
			refusals = append(refusals, err)
		}
	}
	return refusals
}

// checkServer refuses an edit that would replace a server by accident, or fail to replace it.
func (g Guard) checkServer(next Guard, node string) error {
	nodeGeneration, existed := g.Settings[GenerationKey(node)]
	if !existed {
		return nil
	}
	before, after := g.Servers[node], next.Servers[node]
	stateLacksServers := len(g.Servers) == 0
	switch {
	case stateLacksServers && after.Generation > nodeGeneration.Size:
		// The engine compares a replacement trigger only with one that the state already holds.
		key := GenerationKey(node)
		if next.Settings[key].Size <= nodeGeneration.Size {
			key = PoolGenerationKey(after.Pool)
		}
		return fmt.Errorf("%s: cannot be raised in the first `up` after this upgrade of Slipway, "+
			"which would not replace %s; undo the edit, run `up`, then make it again. If the server is dead and `up` "+
			"cannot run, undo the edit and delete the server in UpCloud's control panel", key, node)
	case after.Pool != before.Pool && after.Generation < before.Generation:
		return fmt.Errorf("%s: moving the node from pool %q to %q lowers its generation from %d to %d, "+
			"which would replace the server; raise this key by %d", GenerationKey(node),
			before.Pool, after.Pool, before.Generation, after.Generation, before.Generation-after.Generation)
	case before.HasPlan && !after.HasPlan && after.Generation == before.Generation:
		return fmt.Errorf("upcloud.pools.%s.plan: UpCloud's plugin cannot move %s from a plan to cpu and memory; "+
			"choose another plan, or also raise %s to replace the server", after.Pool, node, PoolGenerationKey(after.Pool))
	default:
		return nil
	}
}

// checkGroups refuses to remove an SSH key unless the nodes are replaced, since they would still accept it.
func (g Guard) checkGroups(next Guard) []error {
	var refusals []error
	for _, pool := range slices.Sorted(maps.Keys(next.Groups)) {
		before, after := g.Groups[pool], next.Groups[pool]
		removed := slices.ContainsFunc(before.SSHKeys, func(key string) bool {
			return !slices.Contains(after.SSHKeys, key)
		})
		if removed && after.Generation == before.Generation {
			refusals = append(refusals,
				fmt.Errorf("upcloud.sshKeys: the nodes of pool %s would still accept the removed key; "+
					"also raise %s to replace them", pool, PoolGenerationKey(pool)))
		}
	}
	return refusals
}

// checkRemovedDisks refuses to remove a protected disk. The engine would too, but only after deleting its server.
func (g Guard) checkRemovedDisks(next Guard) []error {
	var refusals []error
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

// Warnings names each changed template that existing servers will not get.
func (g Guard) Warnings(next Guard) []string {
	var warnings []string
	for node, after := range next.Servers {
		before, existed := g.Servers[node]
		if !existed || after.Template == before.Template || after.Generation != before.Generation {
			continue
		}
		warning := fmt.Sprintf(
			"The template of pool %s is now %q, but its existing servers keep the old one until you raise %s.",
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
