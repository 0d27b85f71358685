package cost

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

func TestAccountPrices(t *testing.T) {
	const small = "{plan: 1xCPU-1GB, template: {size: 50, tier: maxiops}}"
	for _, c := range []struct {
		inputs, own, currency string
		monthly               float64
		unpriced              int
		failure               string
	}{
		{inputs: small, currency: "EUR", monthly: 5},
		{inputs: "{plan: 4xCPU-8GB, template: {size: 150, tier: maxiops}}", currency: "EUR", monthly: 40 + 22.32},
		{inputs: "{plan: 1xCPU-1GB, template: {size: 10, tier: standard}}", currency: "EUR", monthly: 5 + 0.85},
		{inputs: "{cpu: 2, mem: 4096, template: {size: 10, tier: hdd}}", currency: "EUR", monthly: 16.13 + 16.13 + 0.56},
		{inputs: small, own: "prices: {server 1xCPU-1GB: 7}", currency: "EUR", monthly: 7},
		{inputs: "{plan: PREMIUM-2xCPU-4GB}", currency: "EUR", monthly: 26},
		{inputs: "{plan: PREMIUM-2xCPU-4GB}", currency: "USD", unpriced: 1},
		{inputs: small, own: "prices: {a: 1}", currency: "USD", unpriced: 1, failure: "they are in USD, and those of --prices in EUR"},
		{inputs: small, unpriced: 1, failure: "names no currency"},
	} {
		owner := account.New()
		owner.Edit(func(s *account.Settings) { s.Prices, s.Currency = account.RecordedPrices(), c.currency })
		server := httptest.NewServer(owner)
		t.Cleanup(server.Close)
		client, err := api.NewAt(server.URL, api.Credentials{Token: account.Token})
		require.NoError(t, err)
		table, err := tableOf(t, c.own)
		require.NoError(t, err)
		r := plan.Resource{Type: "upcloud:index/server:Server"}
		require.NoError(t, yaml.Unmarshal([]byte(c.inputs), &r.Inputs))

		err = table.AddAccount(t.Context(), client, "fi-hel2")
		e := table.Estimate(nil, []plan.Resource{r})
		if c.failure == "" {
			require.NoError(t, err)
			assert.Equal(t, c.currency, e.Currency)
		} else {
			assert.ErrorContains(t, err, c.failure)
		}
		assert.Equal(t, c.failure == "", e.AccountPrices, c)
		assert.InDelta(t, c.monthly, e.Monthly, 0.001, c)
		assert.Len(t, e.Unpriced, c.unpriced, c)
	}
}
