package risk

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// findLostProtection finds the safeguards that are turned off, and what is billed but leaves Pulumi's care.
func (f *finder) findLostProtection() {
	wasProtected := map[string]bool{}
	for _, r := range f.Before {
		wasProtected[r.URN] = r.Options.Protect
	}
	var unprotected []string
	for _, r := range f.After {
		if wasProtected[r.URN] && !r.Options.Protect {
			unprotected = append(unprotected, r.Kind()+" "+r.Name)
		}
	}
	f.addList(Protection, "Deletion protection is turned off", unprotected)

	if slices.ContainsFunc(f.Before, hasBackups) && !slices.ContainsFunc(f.After, hasBackups) {
		f.add(Protection, "Backups are turned off.")
	}

	for _, table := range f.Tables {
		retained := f.names(kindAndName, func(c change.Change) bool {
			return c.Removes() && c.Resource.Options.RetainOnDelete && isBilled(table, c.Resource)
		})
		f.addList(Protection, "These leave the stack but stay at "+table.Name+", and are still billed", retained)
	}
}

func hasBackups(r plan.Resource) bool {
	return r.Type == protocol.ClusterCheckType && plan.Inputs[protocol.ClusterCheck](r).ClusterSpec.Backups
}

func isBilled(table *plan.Table, r plan.Resource) bool {
	row, found := table.Rows[r.Type]
	if !found {
		return false
	}
	bill := plan.NewBill(nil)
	row.Bills(r, bill)
	return len(bill.Quantities()) > 0
}
