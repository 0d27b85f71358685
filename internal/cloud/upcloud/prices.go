package upcloud

import (
	"context"
	"strings"

	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/cost"
)

// listPrices are second-hand: they come from third parties' copies of upcloud.com/pricing. An item that is not listed
// is reported as unpriced.
var listPrices = plan.PriceList{
	Date:     "2026-11-13",
	Currency: "EUR",
	Monthly: map[string]float64{
		"server STARTER-2xCPU-4GB":      12,
		"server STARTER-2xCPU-8GB":      18,
		"server STARTER-4xCPU-8GB":      20,
		"server STARTER-4xCPU-16GB":     28,
		"server PREMIUM-2xCPU-4GB":      26,
		"server PREMIUM-2xCPU-8GB":      38,
		"server PREMIUM-4xCPU-8GB":      52,
		"server PREMIUM-4xCPU-16GB":     92,
		"server CLOUDNATIVE-2xCPU-4GB":  15,
		"server CLOUDNATIVE-2xCPU-8GB":  24,
		"server CLOUDNATIVE-4xCPU-8GB":  32,
		"server CLOUDNATIVE-4xCPU-16GB": 68,
		"GB of maxiops disk":            0.22,
		"GB of standard disk":           0.085,
		"GB of hdd disk":                0.056,
		"IPv4 address":                  3.47,
		"object storage, first 250 GB":  5,
		"managed Kubernetes dev-md":     0,
		"managed Kubernetes prod-md-ha": 60,
		"load balancer essentials":      0,
		"gateway essentials":            0,
	},
	IncludedDisk: map[string]plan.IncludedDisk{
		"STARTER-2xCPU-4GB":  {GB: 30},
		"STARTER-2xCPU-8GB":  {GB: 40},
		"STARTER-4xCPU-8GB":  {GB: 40},
		"STARTER-4xCPU-16GB": {GB: 50},
		"PREMIUM-2xCPU-4GB":  {GB: 50},
		"PREMIUM-2xCPU-8GB":  {GB: 100},
		"PREMIUM-4xCPU-8GB":  {GB: 100},
		"PREMIUM-4xCPU-16GB": {GB: 150},
	},
}

// accountPrices returns what the account pays in the zone of a stack's network.
func accountPrices(ctx context.Context, config account.Config, resources []plan.Resource) (plan.PriceList, error) {
	zone := zoneOf(resources)
	if zone == "" {
		return plan.PriceList{}, nil
	}
	client, err := connect(config)
	if err != nil {
		return plan.PriceList{}, err
	}
	hourly, err := client.Prices(ctx, zone)
	if err != nil {
		return plan.PriceList{}, err
	}
	monthly := monthlyPrices(hourly)
	if len(monthly) == 0 {
		return plan.PriceList{}, nil
	}
	serverPlans, err := client.Plans(ctx)
	if err != nil {
		return plan.PriceList{}, err
	}
	includedDisk := map[string]plan.IncludedDisk{}
	for _, serverPlan := range serverPlans {
		includedDisk[serverPlan.Name] = plan.IncludedDisk{GB: float64(serverPlan.DiskGB), Tier: serverPlan.DiskTier}
	}
	return plan.PriceList{Currency: hourly.Currency, Monthly: monthly, IncludedDisk: includedDisk}, nil
}

// zoneOf returns the zone of a stack's network, or "" if it has none.
func zoneOf(resources []plan.Resource) string {
	for _, r := range resources {
		if r.Type == networkType {
			return plan.Inputs[struct{ Zone string }](r).Zone
		}
	}
	return ""
}

const (
	// UpCloud bills a server plan for at most 28 days of a month.
	planHoursPerMonth = 28 * 24
	// Its monthly prices of all else are those of 30 days.
	meteredHoursPerMonth = 30 * 24
)

// meteredItem is an entry of the account's list that is no server plan.
type meteredItem struct {
	// name is the item's name on a bill.
	name string
	// units is the number of the account's units in one unit of the bill.
	units float64
}

// meteredItems are by their names in the account's list.
var meteredItems = map[string]meteredItem{
	"storage_maxiops":  {name: diskItem("maxiops"), units: 1},
	"storage_standard": {name: diskItem("standard"), units: 1},
	"storage_hdd":      {name: diskItem("hdd"), units: 1},
	"ipv4_address":     {name: ipv4Item, units: 1},
	"server_core":      {name: customCPUItem, units: 1},
	"server_memory":    {name: customMemoryItem, units: megabytesPerGB},
}

// monthlyPrices converts the account's list to the names and units of a bill.
func monthlyPrices(list api.PriceList) map[string]float64 {
	monthly := map[string]float64{}
	for name, price := range list.Items {
		perHour := price.Price / 100 / price.Amount
		if serverPlan, isPlan := strings.CutPrefix(name, "server_plan_"); isPlan {
			monthly[serverItem(serverPlan)] = cost.RoundToCents(perHour * planHoursPerMonth)
		}
		if item, isMetered := meteredItems[name]; isMetered {
			monthly[item.name] = perHour * item.units * meteredHoursPerMonth
		}
	}
	return monthly
}
