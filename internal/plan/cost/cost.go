// Package cost estimates what a stack's resources cost a month at UpCloud.
package cost

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Estimate is the monthly cost. Its JSON form is a contract. The sums leave out what is unpriced.
type Estimate struct {
	Currency    string  `json:"currency"`
	PricesDate  string  `json:"pricesDate"`
	Monthly     float64 `json:"monthly"`
	BaseMonthly float64 `json:"baseMonthly"`
	// AccountPrices tells that the account's own list was laid over the prices of that date.
	AccountPrices bool `json:"accountPrices,omitempty"`
	// Change is nil if the quantity of something unpriced changes.
	Change   *float64 `json:"change"`
	Items    []Item   `json:"items"`
	Unpriced []Count  `json:"unpriced"`
}

// Count is how much there is of something that is billed, now and in the base.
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
func (t *Table) Estimate(before, after []plan.Resource) *Estimate {
	e := &Estimate{Currency: t.Currency, PricesDate: t.Date, AccountPrices: t.fromAccount, Items: []Item{}, Unpriced: []Count{}}
	was, is := t.usage(before), t.usage(after)
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		count, price := Count{name, is[name], was[name]}, t.Prices[strings.ToLower(name)]
		if price == nil {
			e.Unpriced = append(e.Unpriced, count)
			continue
		}
		monthly, base := cents(*price*count.Quantity), cents(*price*count.BaseQuantity)
		e.Items = append(e.Items, Item{count, *price, monthly, cents(monthly - base)})
		e.Monthly, e.BaseMonthly = cents(e.Monthly+monthly), cents(e.BaseMonthly+base)
	}
	if !slices.ContainsFunc(e.Unpriced, func(c Count) bool { return c.Quantity != c.BaseQuantity }) {
		e.Change = new(cents(e.Monthly - e.BaseMonthly))
	}
	return e
}

// Unused lists the user's names that are neither built in nor in an estimate, and so may be misspelt.
func (t *Table) Unused(e *Estimate) []string {
	return slices.DeleteFunc(slices.Clone(t.added), func(name string) bool {
		return slices.ContainsFunc(e.Items, func(item Item) bool { return strings.EqualFold(item.Name, name) })
	})
}

func cents(amount float64) float64 { return math.Round(amount*100) / 100 }
