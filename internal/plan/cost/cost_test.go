package cost_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func readTable(t *testing.T, file string) (*cost.Table, error) {
	path := filepath.Join(t.TempDir(), "prices.yaml")
	require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
	return cost.ReadTable(path)
}

func setOf(resources ...plan.Resource) *change.Set {
	return &change.Set{Before: resources, After: resources, Tables: plan.Tables{plantest.Sample}}
}

var (
	small   = plantest.Resource(plantest.SampleServer, "a", "size: small")
	huge    = plantest.Resource(plantest.SampleServer, "b", "size: huge")
	droplet = plantest.Resource(plantest.ForeignServer, "c", "")
)

func TestEstimate(t *testing.T) {
	tests := map[string]struct {
		resource plan.Resource
		file     string
		monthly  float64
		unpriced []string
	}{
		"a list price":     {resource: small, monthly: 10},
		"a free type":      {resource: plantest.Resource(plantest.SampleNetwork, "n", "")},
		"no price":         {resource: huge, unpriced: []string{"server huge"}},
		"the user's price": {resource: small, file: "prices: {server small: 7}", monthly: 7},
		"a file from Windows, in another letter case": {
			resource: huge,
			file:     "\ufeff# mine\r\nprices:\r\n  Server HUGE: 7\r\n",
			monthly:  7,
		},
		"a name without a number": {resource: huge, file: "prices: {server huge: }", unpriced: []string{"server huge"}},
		"another currency":        {resource: small, file: "currency: usd", unpriced: []string{"server small"}},
		"a type without a row": {
			resource: plantest.Resource(plantest.SampleDatabase, "d", ""),
			unpriced: []string{plantest.SampleDatabase},
		},
		"an unknown cloud":        {resource: droplet, unpriced: []string{plantest.ForeignServer}},
		"the user's price for it": {resource: droplet, file: `prices: {"ocean:index:Droplet": 6}`, monthly: 6},
	}
	for name, test := range tests {
		table, err := readTable(t, test.file)
		require.NoError(t, err, name)
		estimate := table.Estimate(setOf(test.resource))
		var unpriced []string
		for _, count := range estimate.Unpriced {
			unpriced = append(unpriced, count.Name)
		}
		assert.InDelta(t, test.monthly, estimate.Monthly, 0.001, name)
		assert.Equal(t, test.unpriced, unpriced, name)
		assert.Empty(t, estimate.UnusedNames, name)
	}
}

func TestTheChangeIsKnownOnlyIfNothingUnpricedChanges(t *testing.T) {
	table, err := cost.ReadTable("")
	require.NoError(t, err)

	set := setOf(droplet, small)
	set.After = []plan.Resource{droplet}
	assert.Equal(t, new(-10.0), table.Estimate(set).Change, "a priced server is deleted")

	set.Changes = []change.Change{{Action: change.Update, Resource: droplet}}
	assert.Nil(t, table.Estimate(set).Change, "a resource of an unknown type is edited")

	set = setOf(small)
	set.After = []plan.Resource{huge}
	assert.Nil(t, table.Estimate(set).Change, "a server gets a size without a price")
}

func TestABadFileIsRefused(t *testing.T) {
	for file, message := range map[string]string{
		"prices: {a: -1}":      "prices.a: -1 is out of range",
		"prices: {a: 1, A: 2}": "is there twice",
		"price: {a: 1}":        "field price not found",
		`prices: {a: "1,5"}`:   "numbers by name",
	} {
		_, err := readTable(t, file)
		assert.ErrorContains(t, err, message)
	}
}

func TestAMisspeltNameIsNoticed(t *testing.T) {
	table, err := readTable(t, "prices: {server Larg: 5, server large: 5}")
	require.NoError(t, err)
	assert.Equal(t, []string{"server larg"}, table.Estimate(setOf()).UnusedNames)
}
