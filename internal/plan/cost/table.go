package cost

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Table holds the prices that win over a cloud's built-in list: those of the account, and above them the user's own.
type Table struct {
	own priceFile
	// accounts has each account's list, by the Package of its cloud.
	accounts map[string]plan.PriceList
}

// ReadTable reads the user's file of prices. The path is empty if there is none.
func ReadTable(path string) (*Table, error) {
	table := &Table{accounts: map[string]plan.PriceList{}}
	if path == "" {
		return table, nil
	}
	own, err := readPriceFile(path)
	if err != nil {
		return nil, fmt.Errorf("--prices: %w", err)
	}
	table.own = own
	return table, nil
}

// AddAccount adds the prices that an account pays at a cloud. It refuses them if the user's are in another currency.
func (t *Table) AddAccount(cloud *plan.Table, list plan.PriceList) error {
	list.Currency = strings.ToUpper(list.Currency)
	if list.Currency == "" {
		return fmt.Errorf("%s's price list names no currency", cloud.Name)
	}
	hasOwnPrices := len(t.own.prices) > 0 || t.own.currency != ""
	ownCurrency := cmp.Or(t.own.currency, cloud.Prices.Currency, list.Currency)
	if hasOwnPrices && ownCurrency != list.Currency {
		return fmt.Errorf("they are in %s, and those of --prices in %s", list.Currency, ownCurrency)
	}
	t.accounts[cloud.Package] = list
	return nil
}

func (t *Table) hasAccountAt(cloud *plan.Table) bool {
	_, found := t.accounts[cloud.Package]
	return found
}

// pricesAt lays the account's and the user's prices over a cloud's built-in ones. All names are in lower case.
func (t *Table) pricesAt(cloud *plan.Table) plan.PriceList {
	builtIn := cloud.Prices
	account := t.accounts[cloud.Package]
	merged := plan.PriceList{
		Currency:     cmp.Or(t.own.currency, account.Currency, builtIn.Currency),
		Monthly:      map[string]float64{},
		IncludedDisk: map[string]plan.IncludedDisk{},
	}
	// Two currencies do not add up, so built-in prices in another one are left out.
	if merged.Currency == builtIn.Currency {
		copyInLowerCase(merged.Monthly, builtIn.Monthly)
	}
	copyInLowerCase(merged.Monthly, account.Monthly)
	maps.Copy(merged.Monthly, t.own.prices)

	builtInDate := builtIn.Date
	if t.own.currency != "" && t.own.currency != builtIn.Currency {
		builtInDate = ""
	}
	merged.Date = cmp.Or(t.own.date, builtInDate, "no date")

	copyInLowerCase(merged.IncludedDisk, builtIn.IncludedDisk)
	copyInLowerCase(merged.IncludedDisk, account.IncludedDisk)
	for serverPlan, size := range t.own.includedDisk {
		merged.IncludedDisk[serverPlan] = plan.IncludedDisk{GB: size}
	}
	return merged
}

// unusedNames lists the user's names that are neither in the cloud's built-in list nor among the items.
func (t *Table) unusedNames(cloud *plan.Table, items []Item) []string {
	unused := maps.Clone(t.own.prices)
	for name := range cloud.Prices.Monthly {
		delete(unused, strings.ToLower(name))
	}
	for _, item := range items {
		delete(unused, strings.ToLower(item.Name))
	}
	return slices.Sorted(maps.Keys(unused))
}

func copyInLowerCase[V any](to, from map[string]V) {
	for name, value := range from {
		to[strings.ToLower(name)] = value
	}
}
