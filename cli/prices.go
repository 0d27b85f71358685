package cli

import (
	"context"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// addAccountPrices lays the account's price list over the built-in one. A report is worth having without it, so a
// failure is one of its warnings.
func (r *reporting) addAccountPrices(ctx context.Context, set *change.Set, config func() (map[string]string, error)) {
	if !r.accountPrices || set.Partial {
		return
	}
	if err := cloud.AddAccountPrices(ctx, r.prices, set, config); err != nil {
		set.Warnings = append(set.Warnings, "The account's prices are not used: "+err.Error())
	}
}
