package cli

import (
	"context"
	"slices"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// addAccountPrices lays the account's price list over the built-in one. A report is worth having without it, so a
// failure is one of its warnings.
func (r *reporting) addAccountPrices(ctx context.Context, set *change.Set, connect func() (*api.Client, error)) {
	zone := zoneOf(slices.Concat(set.After, set.Before))
	if !r.accountPrices || zone == "" || set.Partial {
		return
	}
	client, err := connect()
	if err == nil {
		err = r.prices.AddAccount(ctx, client, zone)
	}
	if err != nil {
		set.Warnings = append(set.Warnings, "The account's prices are not used: "+err.Error())
	}
}

// zoneOf returns that of a stack's network at UpCloud, if it has one.
func zoneOf(resources []plan.Resource) string {
	for _, r := range resources {
		if r.Class() == "upcloud:Network" {
			return plan.Inputs[struct{ Zone string }](r).Zone
		}
	}
	return ""
}
