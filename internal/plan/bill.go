package plan

import (
	"fmt"
	"strings"
)

// PriceList is what a cloud asks for a month, before VAT. Letter case does not matter in its names.
type PriceList struct {
	// Date is the day on which the prices were read, such as 2026-11-13.
	Date string
	// Currency is a code such as EUR.
	Currency string
	// Monthly has the price of one of each item, by the name that the rows put on a [Bill].
	Monthly map[string]float64
	// IncludedDisk has the root disk that comes with each server plan, by the plan's name. Only a cloud that bills
	// for the rest of a larger root disk needs it.
	IncludedDisk map[string]IncludedDisk
}

// IncludedDisk is the root disk that the price of a server plan includes.
type IncludedDisk struct {
	GB float64
	// Tier is the kind of disk, or empty if the list does not say.
	Tier string
}

// Bill counts what a stack's resources are charged for.
type Bill struct {
	quantities   map[string]float64
	includedDisk map[string]IncludedDisk
}

// NewBill returns an empty bill. The names of the plans must be in lower case.
func NewBill(includedDisk map[string]IncludedDisk) *Bill {
	return &Bill{quantities: map[string]float64{}, includedDisk: includedDisk}
}

// Add counts a quantity of an item, such as 2 of "server small". Reports show the name, and users write it in the file
// of --prices. A quantity of zero or less adds nothing.
func (b *Bill) Add(item string, quantity float64) {
	if quantity > 0 {
		b.quantities[item] += quantity
	}
}

// IncludedDisk returns the root disk that comes with a server plan, if the price list has the plan.
func (b *Bill) IncludedDisk(serverPlan string) (IncludedDisk, bool) {
	disk, listed := b.includedDisk[strings.ToLower(serverPlan)]
	return disk, listed
}

// Quantities returns what was added, by item.
func (b *Bill) Quantities() map[string]float64 { return b.quantities }

// Free is the Bills of a type that costs nothing.
func Free(Resource, *Bill) {}

// BillsOne returns the Bills of a type that has one price, such as BillsOne("IPv4 address").
func BillsOne(item string) func(Resource, *Bill) {
	return func(_ Resource, bill *Bill) {
		bill.Add(item, 1)
	}
}

// BillsByInput returns the Bills of a type whose price depends on one input. With BillsByInput("server", "size"), a
// resource whose size is "small" counts as one "server small".
func BillsByInput(item, input string) func(Resource, *Bill) {
	return func(r Resource, bill *Bill) {
		value, isSet := r.Inputs[input]
		if !isSet {
			bill.Add(item, 1)
			return
		}
		bill.Add(fmt.Sprintf("%s %v", item, value), 1)
	}
}
