// Package cost estimates what a stack's resources cost a month. The clouds' tables say what each resource is billed
// for, and have the list prices.
package cost

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// Estimate is the monthly cost. The sums leave out what is unpriced. Users' tools read its JSON form, so that must
// stay as it is.
type Estimate struct {
	Currency    string  `json:"currency"`
	PricesDate  string  `json:"pricesDate"`
	Monthly     float64 `json:"monthly"`
	BaseMonthly float64 `json:"baseMonthly"`
	// AccountPrices tells that the account's own list was laid over the prices of that date.
	AccountPrices bool `json:"accountPrices,omitempty"`
	// Change is nil if something unpriced changes.
	Change   *float64 `json:"change"`
	Items    []Item   `json:"items"`
	Unpriced []Count  `json:"unpriced"`

	// Cloud is the name of the cloud whose prices were used.
	Cloud string `json:"-"`
	// UnusedNames are those in the user's file that neither the cloud's list nor the stack has. They may be misspelt.
	UnusedNames []string `json:"-"`
}

// Count is how much there is of something that is billed, after the update and in the base.
type Count struct {
	Name         string  `json:"name"`
	Quantity     float64 `json:"quantity"`
	BaseQuantity float64 `json:"baseQuantity"`
}

// Item is a Count with a price.
type Item struct {
	Count
	UnitPrice float64 `json:"unitPrice"`
	Monthly   float64 `json:"monthly"`
	Change    float64 `json:"change"`
}

// Estimate prices a stack before and after an update.
func (t *Table) Estimate(set *change.Set) *Estimate {
	cloud := pricedCloud(set)
	prices := t.pricesAt(cloud)
	estimate := &Estimate{
		Currency:      prices.Currency,
		PricesDate:    prices.Date,
		AccountPrices: t.hasAccountAt(cloud),
		Items:         []Item{},
		Unpriced:      []Count{},
		Cloud:         cloud.Name,
	}

	before := quantities(set.Tables, cloud, prices, set.Before)
	after := quantities(set.Tables, cloud, prices, set.After)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		count := Count{Name: name, Quantity: after[name], BaseQuantity: before[name]}
		price, isPriced := prices.Monthly[strings.ToLower(name)]
		if isPriced {
			estimate.addItem(count, price)
		} else {
			estimate.Unpriced = append(estimate.Unpriced, count)
		}
	}
	if !estimate.unpricedChanges(set) {
		estimate.Change = new(RoundToCents(estimate.Monthly - estimate.BaseMonthly))
	}
	estimate.UnusedNames = t.unusedNames(cloud, estimate.Items)
	return estimate
}

func (e *Estimate) addItem(count Count, price float64) {
	monthly := RoundToCents(price * count.Quantity)
	baseMonthly := RoundToCents(price * count.BaseQuantity)
	e.Items = append(e.Items, Item{
		Count:     count,
		UnitPrice: price,
		Monthly:   monthly,
		Change:    RoundToCents(monthly - baseMonthly),
	})
	e.Monthly = RoundToCents(e.Monthly + monthly)
	e.BaseMonthly = RoundToCents(e.BaseMonthly + baseMonthly)
}

// unpricedChanges tells whether the update may change the cost by an amount that is not known.
func (e *Estimate) unpricedChanges(set *change.Set) bool {
	for _, count := range e.Unpriced {
		if count.Quantity != count.BaseQuantity {
			return true
		}
		// The item of an unknown type is named after the type. Any edit of such a resource may be a larger size.
		isEdited := slices.ContainsFunc(set.Changes, func(c change.Change) bool { return c.Resource.Type == count.Name })
		if isEdited {
			return true
		}
	}
	return false
}

// pricedCloud chooses the one cloud whose prices count, because two clouds' currencies need not add up.
func pricedCloud(set *change.Set) *plan.Table {
	cloud := set.Tables.First(slices.Concat(set.After, set.Before))
	switch {
	case cloud != nil:
		return cloud
	case len(set.Tables) > 0:
		// A stack at no cloud still needs a currency for its sums.
		return set.Tables[0]
	}
	return &plan.Table{}
}

// quantities counts what resources are billed for, by the item's name. A resource that the cloud's table does not
// know counts as one of its type. No list has a price for that, though the user's file may.
func quantities(tables plan.Tables, cloud *plan.Table, prices plan.PriceList, all []plan.Resource) map[string]float64 {
	bill := plan.NewBill(prices.IncludedDisk)
	for _, r := range all {
		row, hasRow := cloud.Rows[r.Type]
		isAtAnotherCloud := tables.Of(r.Type) != nil && !r.Options.Component
		switch {
		case hasRow:
			row.Bills(r, bill)
		case tables.IsForeign(r), isAtAnotherCloud:
			bill.Add(r.Type, 1)
		case r.Class() == "kubernetes:Service" && cloud.BillsForService != nil:
			cloud.BillsForService(r, bill)
		}
	}
	return bill.Quantities()
}

// RoundToCents rounds an amount of money to two decimals.
func RoundToCents(amount float64) float64 { return math.Round(amount*100) / 100 }
