package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/slipway-platform/slipway/internal/plan/cost"
)

// hasCost tells whether anything in the stack is billed, or may be.
func (r *Report) hasCost() bool {
	return r.Cost != nil && len(r.Cost.Items)+len(r.Cost.Unpriced) > 0
}

func (r *Report) costHeadline() string {
	estimate := r.Cost
	if estimate.Change == nil && !r.isNewStack() {
		// The sum of the rest would fall when a server moves to a larger plan that has no price.
		return "Estimated cost: unknown, as unpriced items change."
	}
	if len(estimate.Items) == 0 && slices.ContainsFunc(r.set.After, r.set.Tables.IsForeign) {
		// A sum of zero would read as if the stack were free.
		return "Estimated cost: unknown, as these resources are not priced."
	}
	text := fmt.Sprintf("Estimated cost: %.2f %s a month", estimate.Monthly, estimate.Currency)
	if len(estimate.Unpriced) > 0 {
		text += " plus what is unpriced"
	}
	if !r.isNewStack() {
		text += fmt.Sprintf(", a change of %+.2f", *estimate.Change)
	}
	return text + "."
}

// costBasis returns the sentences that say where the prices come from, and what they leave out.
func (r *Report) costBasis() string {
	if len(r.Cost.Items) == 0 {
		return "No price is known for any of these. Give your own with --prices."
	}
	source := "of " + r.Cost.PricesDate
	if r.Cost.AccountPrices {
		source = "the account's where " + r.Cost.Cloud + " lists them, and otherwise " + source
	}
	return "Prices are " + source + ", before VAT. Traffic and the volumes of pods are not counted."
}

// costRow is one row of the table of costs.
type costRow struct {
	item     string
	quantity string
	monthly  string
	change   string
}

func (r *Report) costRows() []costRow {
	var rows []costRow
	for _, item := range r.Cost.Items {
		row := costRow{item: item.Name, quantity: r.quantity(item.Count), monthly: fmt.Sprintf("%.2f", item.Monthly)}
		if item.Change != 0 && !r.isNewStack() {
			row.change = fmt.Sprintf("%+.2f", item.Change)
		}
		rows = append(rows, row)
	}
	for _, count := range r.Cost.Unpriced {
		row := costRow{item: count.Name, quantity: r.quantity(count), monthly: "unpriced"}
		if count.Quantity != count.BaseQuantity && !r.isNewStack() {
			row.change = "unknown"
		}
		rows = append(rows, row)
	}
	return rows
}

// quantity returns a text such as "3", or "3 to 5" for one that changes.
func (r *Report) quantity(count cost.Count) string {
	after := strconv.FormatFloat(count.Quantity, 'f', -1, 64)
	if r.isNewStack() || count.Quantity == count.BaseQuantity {
		return after
	}
	before := strconv.FormatFloat(count.BaseQuantity, 'f', -1, 64)
	return before + " to " + after
}
