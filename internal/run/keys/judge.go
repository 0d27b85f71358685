// Package keys declares what a change to each key of the stack file can do, and judges the edits between two configs.
//
// Each section of the stack file has a file here. It starts with the table of that section's keys, and goes on with
// the conditions that the table names. A test fails for a key that is in no table.
package keys

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// declarations holds every key, by its path in the config reference.
var declarations = merge(
	clusterKeys, networkingKeys, hostsKeys, kubeadmKeys, poolKeys, upCloudKeys, balancerKeys, gatewayKeys, firewallKeys,
	certManagerKeys, ingressKeys, tunnelKeys, gitOpsKeys, addonKeys, backupKeys, chartKeys,
)

// Judge lists the edits that lead from one config of a stack to another, in the order of the config reference. Both
// configs must have their defaults filled in.
func Judge(project, stack string, before, after *config.Stack) []edit.Edit {
	w := &walker{before: effective(project, stack, before), after: effective(project, stack, after)}
	oldProvider, newProvider := before.Cluster.Provider, after.Cluster.Provider
	if oldProvider != newProvider {
		// That is another cluster, in which the other keys have nothing to break.
		provider := place{}.field("cluster").field("provider")
		w.visit(provider, reflect.ValueOf(oldProvider), reflect.ValueOf(newProvider))
	} else {
		w.visit(place{}, reflect.ValueOf(w.before.Stack), reflect.ValueOf(w.after.Stack))
	}

	var edits []edit.Edit
	for _, c := range w.changes {
		edits = append(edits, judge(c))
	}
	return edits
}

func judge(c change) edit.Edit {
	judged := edit.Edit{
		Key:     printable(c.key),
		Before:  c.show(c.removed),
		After:   c.show(c.added),
		Verdict: edit.Harmless,
	}
	for _, e := range effectsOf(c) {
		if e.isUnknown() {
			judged.Unknown = cmp.Or(judged.Unknown, e.message)
			continue
		}
		judged.Risks = append(judged.Risks, edit.Risk{
			Kind:        e.kind,
			Message:     e.message,
			InResources: e.isInResources,
		})
	}
	if judged.Unknown != "" {
		judged.Verdict = edit.NotJudged
	} else if len(judged.Risks) > 0 {
		judged.Verdict = edit.Risky
	}
	return judged
}

// effectsOf returns the declared effects that a change has.
func effectsOf(c change) []effect {
	declared, isDeclared := declarations[c.pattern]
	if !isDeclared {
		return notJudged(changed, "Slipway has no rule for this key.")
	}
	effects := declared.matching(c)
	known := wellKnown[c.pattern].find(c.entry)
	knownEffects := known.declared.matching(c)
	// An entry that is known to be dangerous at one value is not thereby safe at the others.
	if len(knownEffects) == 0 && !known.isOtherwiseHarmless {
		return effects
	}
	return slices.Concat(knownEffects, slices.DeleteFunc(effects, effect.isUnknown))
}
