package cost

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// UpCloud bills a plan for at most 28 days of a month. Its monthly prices of all else are those of 30 days.
const planHours, otherHours = 28 * 24, 30 * 24

// metered maps UpCloud's names of what is no plan to ours, with the number of its units in one of ours.
var metered = map[string]struct {
	name  string
	units float64
}{
	"storage_maxiops":  {"GB of maxiops disk", 1},
	"storage_standard": {"GB of standard disk", 1},
	"storage_hdd":      {"GB of hdd disk", 1},
	"ipv4_address":     {"IPv4 address", 1},
	"server_core":      {"CPU of a custom server", 1},
	"server_memory":    {"GB of memory of a custom server", 1024},
}

// AddAccount takes the prices and included disks of an account's list. They win over the built-in ones, but not over
// the user's.
func (t *Table) AddAccount(ctx context.Context, client *api.Client, zone string) error {
	list, err := client.Prices(ctx, zone)
	if err != nil {
		return err
	}
	prices := monthly(list)
	if len(prices) == 0 {
		return nil
	}
	plans, err := client.Plans(ctx)
	if err != nil {
		return err
	}
	if err := t.useCurrency(strings.ToUpper(list.Currency)); err != nil {
		return err
	}
	t.fromAccount = true
	for name, price := range prices {
		if t.own.Prices[name] == nil {
			t.Prices[name] = &price
		}
	}
	for _, plan := range plans {
		name := strings.ToLower(plan.Name)
		if t.own.IncludedDisk[name] == nil {
			t.IncludedDisk[name], t.includedTier[name] = new(float64(plan.DiskGB)), plan.DiskTier
		}
	}
	return nil
}

// useCurrency keeps two currencies from being added up.
func (t *Table) useCurrency(currency string) error {
	switch {
	case currency == t.Currency:
		return nil
	case currency == "":
		return errors.New("UpCloud's price list names no currency")
	case len(t.own.Prices) > 0 || t.own.Currency != "":
		return fmt.Errorf("they are in %s, and those of --prices in %s", currency, t.Currency)
	}
	t.Currency = currency
	clear(t.Prices)
	return nil
}

// monthly converts a list to the table's names and units.
func monthly(list api.PriceList) map[string]float64 {
	prices := map[string]float64{}
	for item, price := range list.Items {
		hourly := price.Price / 100 / price.Amount
		if plan, isPlan := strings.CutPrefix(item, "server_plan_"); isPlan {
			prices["server "+strings.ToLower(plan)] = cents(hourly * planHours)
		}
		if ours, known := metered[item]; known {
			prices[strings.ToLower(ours.name)] = hourly * ours.units * otherHours
		}
	}
	return prices
}
