package report

import (
	"fmt"
	"strconv"

	"github.com/slipway-platform/slipway/internal/plan/cost"
)

// billed tells whether there is a cost to show.
func (r *Report) billed() bool { return r.Cost != nil && len(r.Cost.Items)+len(r.Cost.Unpriced) > 0 }

func (r *Report) costHeadline() string {
	c := r.Cost
	if c.Change == nil && !r.isNew() {
		// The sum of the rest would fall when a server moves to a larger plan that has no price.
		return "Estimated cost: unknown, as unpriced items change."
	}
	text := fmt.Sprintf("Estimated cost: %.2f %s a month", c.Monthly, c.Currency)
	if len(c.Unpriced) > 0 {
		text += " plus what is unpriced"
	}
	if !r.isNew() {
		text += fmt.Sprintf(", a change of %+.2f", *c.Change)
	}
	return text + "."
}

func (r *Report) costBasis() string {
	source := "of " + r.Cost.PricesDate
	if r.Cost.AccountPrices {
		source = "the account's where UpCloud lists them, and otherwise " + source
	}
	return "Prices are " + source + ", before VAT. Traffic and the volumes of pods are not counted."
}

// costRows is a table with its heading.
func (r *Report) costRows() [][4]string {
	rows := [][4]string{{"Item", "Quantity", "A month", "Change"}}
	for _, item := range r.Cost.Items {
		row := [4]string{item.Name, r.quantity(item.Count), fmt.Sprintf("%.2f", item.Monthly)}
		if item.Change != 0 && !r.isNew() {
			row[3] = fmt.Sprintf("%+.2f", item.Change)
		}
		rows = append(rows, row)
	}
	for _, count := range r.Cost.Unpriced {
		row := [4]string{count.Name, r.quantity(count), "unpriced"}
		if count.Quantity != count.BaseQuantity && !r.isNew() {
			row[3] = "unknown"
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Report) quantity(c cost.Count) string {
	now := strconv.FormatFloat(c.Quantity, 'f', -1, 64)
	if r.isNew() || c.Quantity == c.BaseQuantity {
		return now
	}
	return strconv.FormatFloat(c.BaseQuantity, 'f', -1, 64) + " to " + now
}
