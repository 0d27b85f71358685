package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Table is all that plans, reports and commands know about the resource types of one cloud. Each cloud keeps its
// table in its own folder under internal/cloud.
type Table struct {
	// Name is what messages call the cloud, as its makers write it.
	Name string
	// Package is the name of the cloud's Pulumi plugin, which is the first part of each of its type tokens.
	Package string
	// Rows has a row for each type that Slipway registers at the cloud, by its whole type token.
	Rows map[string]Row
	// Prices are the list prices of what the rows bill for. They may be left out: what has no price is reported as
	// unpriced.
	Prices PriceList

	// BillsForService is for a cloud that buys something, such as a load balancer, because a Kubernetes Service asks
	// for it. It gets every Service of the stack. Most clouds leave it out.
	BillsForService func(service Resource, bill *Bill)
	// StorageDriver is the name of the cloud's CSI driver. Only a row with Server.AttachedDisks needs it.
	StorageDriver string
	// Lookups lists the plugin's functions that the components call, by token, with the names of the outputs that the
	// components read. An offline plan makes those up. Leave it out if the components call none.
	Lookups map[string][]string
}

// Tables are the tables of all clouds.
type Tables []*Table

// Of returns the table of the cloud whose plugin serves a type, or nil.
func (tables Tables) Of(typeToken string) *Table {
	for _, table := range tables {
		if table.Package == packageOf(typeToken) {
			return table
		}
	}
	return nil
}

// Row returns the row of a type. A type without one gets the zero Row, which claims nothing. A caller that would take
// that for "harmless" must ask [Tables.IsForeign] first.
func (tables Tables) Row(typeToken string) Row {
	row, _ := tables.find(typeToken)
	return row
}

// IsForeign tells that Slipway knows nothing about a resource: it is not of Slipway, Kubernetes or Pulumi itself, and
// no table has a row for it. Reports must call it neither free nor harmless.
func (tables Tables) IsForeign(r Resource) bool {
	if r.Options.Component || isBuiltIn(r.Type) {
		return false
	}
	_, found := tables.find(r.Type)
	return !found
}

// First returns the table of the first cloud at which any of the resources is, or nil.
func (tables Tables) First(resources []Resource) *Table {
	for _, table := range tables {
		for _, r := range resources {
			if table.Package == r.Package() {
				return table
			}
		}
	}
	return nil
}

func (tables Tables) find(typeToken string) (Row, bool) {
	table := tables.Of(typeToken)
	if table == nil {
		return Row{}, false
	}
	row, found := table.Rows[typeToken]
	return row, found
}

// The packages whose types this package and its subpackages know by themselves.
const (
	SlipwayPackage    = "slipway"
	KubernetesPackage = "kubernetes"
	PulumiPackage     = "pulumi"
)

func isBuiltIn(typeToken string) bool {
	return slices.Contains([]string{SlipwayPackage, KubernetesPackage, PulumiPackage}, packageOf(typeToken))
}

func packageOf(typeToken string) string {
	name, _, _ := strings.Cut(typeToken, ":")
	return name
}

// Check finds what a table leaves unanswered. A test in internal/cloud calls it for each cloud.
func (t *Table) Check() error {
	var problems []error
	if t.Name == "" || t.Package == "" {
		problems = append(problems, errors.New("the table needs a Name and a Package"))
	}
	if len(t.Prices.Monthly) > 0 && (t.Prices.Currency == "" || t.Prices.Date == "") {
		problems = append(problems, errors.New("the table's Prices need a Currency and a Date"))
	}
	for _, token := range slices.Sorted(maps.Keys(t.Rows)) {
		if packageOf(token) != t.Package || strings.Count(token, ":") != 2 {
			problems = append(problems, fmt.Errorf("%s: is no type token of the form %s:module:Type", token, t.Package))
		}
		for _, problem := range t.Rows[token].problems() {
			problems = append(problems, fmt.Errorf("%s: %s", token, problem))
		}
	}
	return errors.Join(problems...)
}
