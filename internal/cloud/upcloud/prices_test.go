package upcloud_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

func server(inputs string) plan.Resource {
	return plantest.Resource("upcloud:index/server:Server", "a", inputs)
}

// stackOf returns a new stack with a network and one more resource.
func stackOf(r plan.Resource) *change.Set {
	network := plantest.Resource("upcloud:index/network:Network", "n", "zone: fi-hel2")
	return &change.Set{After: []plan.Resource{network, r}, Tables: cloud.Tables()}
}

func TestListPrices(t *testing.T) {
	const (
		nodeGroup    = "upcloud:index/kubernetesNodeGroup:KubernetesNodeGroup"
		storage      = "upcloud:index/storage:Storage"
		loadBalancer = "upcloud:index/loadbalancer:Loadbalancer"
		publicIPv4   = "networkInterfaces: [{type: public, ipAddressFamily: IPv4}]"
	)
	tests := []struct {
		resource plan.Resource
		monthly  float64
		unpriced int
	}{
		{resource: server("{plan: PREMIUM-2xCPU-4GB, template: {size: 50, tier: maxiops}}"), monthly: 26},
		{resource: server("{plan: PREMIUM-2xCPU-4GB, template: {size: 150, tier: maxiops}}"), monthly: 48},
		{resource: server("{plan: STARTER-2xCPU-4GB, template: {size: 30, tier: standard}}"), monthly: 12},
		{resource: server("{plan: STARTER-2xCPU-4GB, template: {size: 30, tier: maxiops}}"), monthly: 18.6},
		{
			resource: server("{plan: CLOUDNATIVE-2xCPU-4GB, template: {size: 10, tier: hdd}, " + publicIPv4 + "}"),
			monthly:  19.03,
		},
		{resource: server("{cpu: 2, mem: 4096, template: {size: 100, tier: standard}}"), monthly: 8.5, unpriced: 2},
		{resource: server("{plan: 1xCPU-1GB, template: {size: 10, tier: standard}}"), unpriced: 1},
		{resource: plantest.Resource(nodeGroup, "a", "{plan: PREMIUM-4xCPU-8GB, nodeCount: 3}"), monthly: 156},
		{resource: plantest.Resource(storage, "a", "{size: 100, tier: maxiops}"), monthly: 22},
		{resource: plantest.Resource(loadBalancer, "a", "{plan: production-small}"), unpriced: 1},
	}
	prices, err := cost.ReadTable("")
	require.NoError(t, err)
	for _, test := range tests {
		estimate := prices.Estimate(stackOf(test.resource))
		assert.InDelta(t, test.monthly, estimate.Monthly, 0.001, test.resource.Inputs)
		assert.Len(t, estimate.Unpriced, test.unpriced, test.resource.Inputs)
	}
}

// serveAccount starts a stand-in for the API, and points the client to it.
func serveAccount(t *testing.T, currency string) {
	standIn := account.New()
	standIn.Edit(func(settings *account.Settings) {
		settings.Prices = account.RecordedPrices()
		settings.Currency = currency
	})
	listener := httptest.NewServer(standIn)
	t.Cleanup(listener.Close)
	t.Setenv(api.BaseURLVariable, listener.URL)
	t.Setenv("UPCLOUD_TOKEN", account.Token)
}

func TestAccountPrices(t *testing.T) {
	const small = "{plan: 1xCPU-1GB, template: {size: 50, tier: maxiops}}"
	tests := map[string]struct {
		server   string
		ownFile  string
		currency string
		monthly  float64
		unpriced int
		failure  string
	}{
		"a plan that only the account lists": {server: small, currency: "EUR", monthly: 5},
		"more disk than the plan includes": {
			server:   "{plan: 4xCPU-8GB, template: {size: 150, tier: maxiops}}",
			currency: "EUR",
			monthly:  40 + 22.32,
		},
		"another tier than the plan includes": {
			server:   "{plan: 1xCPU-1GB, template: {size: 10, tier: standard}}",
			currency: "EUR",
			monthly:  5 + 0.85,
		},
		"a custom size": {
			server:   "{cpu: 2, mem: 4096, template: {size: 10, tier: hdd}}",
			currency: "EUR",
			monthly:  16.13 + 16.13 + 0.56,
		},
		"the user's price wins": {server: small, ownFile: "prices: {server 1xCPU-1GB: 7}", currency: "EUR", monthly: 7},
		"a list price stays":    {server: "{plan: PREMIUM-2xCPU-4GB}", currency: "EUR", monthly: 26},
		"but not among dollars": {server: "{plan: PREMIUM-2xCPU-4GB}", currency: "USD", unpriced: 1},
		"a list of no currency": {server: small, unpriced: 1, failure: "names no currency"},
		"the user's are in euro": {
			server:   small,
			ownFile:  "prices: {a: 1}",
			currency: "USD",
			unpriced: 1,
			failure:  "they are in USD, and those of --prices in EUR",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			serveAccount(t, test.currency)
			path := filepath.Join(t.TempDir(), "prices.yaml")
			require.NoError(t, os.WriteFile(path, []byte(test.ownFile), 0o600))
			prices, err := cost.ReadTable(path)
			require.NoError(t, err)
			set := stackOf(server(test.server))

			err = cloud.AddAccountPrices(t.Context(), prices, set, nil)
			estimate := prices.Estimate(set)
			if test.failure == "" {
				require.NoError(t, err)
				assert.Equal(t, test.currency, estimate.Currency)
			} else {
				assert.ErrorContains(t, err, test.failure)
			}
			assert.Equal(t, test.failure == "", estimate.AccountPrices)
			assert.InDelta(t, test.monthly, estimate.Monthly, 0.001)
			assert.Len(t, estimate.Unpriced, test.unpriced)
		})
	}
}
