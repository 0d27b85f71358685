package cloud

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// FirewallTargets returns the URNs, and the patterns of URNs, that `slipway firewall apply` limits its run to. It
// returns none for a state that has no firewall yet.
func FirewallTargets(state []apitype.ResourceV3) []string {
	tables := Tables()
	var targets []string
	for _, r := range state {
		apply := tables.Row(string(r.Type)).FirewallApply
		if apply != nil && !apply.MayBeCreated {
			targets = append(targets, string(r.URN))
		}
	}
	if len(targets) == 0 {
		return nil
	}
	for _, table := range tables {
		for _, token := range slices.Sorted(maps.Keys(table.Rows)) {
			apply := table.Rows[token].FirewallApply
			if apply != nil && apply.MayBeCreated {
				targets = append(targets, "**slipway:index:Firewall$"+token+"::*")
			}
		}
	}
	return targets
}

// HeldBackByFirewallApply lists the inputs of a type whose changes `slipway firewall apply` must ignore.
func HeldBackByFirewallApply(typeToken string) []string {
	apply := Tables().Row(typeToken).FirewallApply
	if apply == nil {
		return nil
	}
	return apply.HeldBack
}
