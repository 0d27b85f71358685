package cost

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/plan"
)

func tableOf(t *testing.T, text string) (*Table, error) {
	path := filepath.Join(t.TempDir(), "prices.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadTable(path)
}

func TestEstimate(t *testing.T) {
	for _, c := range []struct {
		kind, inputs, prices string
		monthly              float64
		unpriced             int
	}{
		{"Server", "{plan: PREMIUM-2xCPU-4GB, template: {size: 50, tier: maxiops}}", "", 26, 0},
		{"Server", "{plan: PREMIUM-2xCPU-4GB, template: {size: 150, tier: maxiops}}", "", 48, 0},
		{"Server", "{plan: STARTER-2xCPU-4GB, template: {size: 30, tier: standard}}", "", 12, 0},
		{"Server", "{plan: STARTER-2xCPU-4GB, template: {size: 30, tier: maxiops}}", "", 18.6, 0},
		{"Server", "{plan: CLOUDNATIVE-2xCPU-4GB, template: {size: 10, tier: hdd}, networkInterfaces: [{type: public, ipAddressFamily: IPv4}]}", "", 19.03, 0},
		{"Server", "{cpu: 2, mem: 4096, template: {size: 100, tier: standard}}", "", 8.5, 2},
		{"Server", "{plan: 1xCPU-1GB, template: {size: 10, tier: standard}}", "", 0, 1},
		{"Server", "{plan: 1xCPU-1GB}", "\ufeff# mine\r\nprices:\r\n  Server 1XCPU-1GB: 7\r\n", 7, 0},
		{"Server", "{plan: 1xCPU-1GB}", "prices: {server 1xCPU-1GB: }", 0, 1},
		{"Server", "{plan: PREMIUM-2xCPU-4GB}", "currency: usd", 0, 1},
		{"KubernetesNodeGroup", "{plan: PREMIUM-4xCPU-8GB, nodeCount: 3}", "", 156, 0},
		{"Storage", "{size: 100, tier: maxiops}", "", 22, 0},
		{"Loadbalancer", "{plan: production-small}", "", 0, 1},
	} {
		table, err := tableOf(t, c.prices)
		require.NoError(t, err)
		r := plan.Resource{Type: "upcloud:index/x:" + c.kind}
		require.NoError(t, yaml.Unmarshal([]byte(c.inputs), &r.Inputs))
		e := table.Estimate([]plan.Resource{r, r}, []plan.Resource{r})
		assert.InDelta(t, c.monthly, e.Monthly, 0.001, c.inputs)
		if assert.Len(t, e.Unpriced, c.unpriced, c.inputs); c.unpriced == 0 {
			assert.InDelta(t, -c.monthly, *e.Change, 0.001, c.inputs)
		} else {
			assert.Nil(t, e.Change, c.inputs)
		}
		assert.Empty(t, table.Unused(e))
	}
}

func TestBadPrices(t *testing.T) {
	for text, message := range map[string]string{
		"prices: {a: -1}":      "prices.a: -1 is out of range",
		"prices: {a: 1, A: 2}": "is there twice",
		"price: {a: 1}":        "field price not found",
		`prices: {a: "1,5"}`:   "numbers by name",
	} {
		_, err := tableOf(t, text)
		assert.ErrorContains(t, err, message)
	}
}

func TestAMisspeltNameIsNoticed(t *testing.T) {
	table, err := tableOf(t, "prices: {server PREMIUM-4xCPU-8G: 5, server PREMIUM-4xCPU-8GB: 5}")
	require.NoError(t, err)
	assert.Equal(t, []string{"server premium-4xcpu-8g"}, table.Unused(table.Estimate(nil, nil)))
}
