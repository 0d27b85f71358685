package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
)

// Zone is a data centre, or a private cloud in one.
type Zone struct {
	ID string
	// Public is yes or no.
	Public string
}

// Zones lists the zones that the account can use.
func (c *Client) Zones(ctx context.Context) ([]Zone, error) {
	type zonesReply struct {
		Zones struct{ Zone []Zone }
	}
	reply, err := get[zonesReply](ctx, c, "/zone")
	return reply.Zones.Zone, err
}

// Plan is a size of server, with the root disk that its price includes.
type Plan struct {
	Name     string `json:"name"`
	DiskGB   int    `json:"storage_size"`
	DiskTier string `json:"storage_tier"`
}

// Plans lists the plans of servers.
func (c *Client) Plans(ctx context.Context) ([]Plan, error) {
	type plansReply struct {
		Plans struct{ Plan []Plan }
	}
	reply, err := get[plansReply](ctx, c, "/plan")
	return reply.Plans.Plan, err
}

// PlanNames lists the plans of servers, load balancers, gateways or managed clusters.
func (c *Client) PlanNames(ctx context.Context, kind Kind) ([]string, error) {
	var plans []Plan
	var err error
	switch kind {
	case Server:
		plans, err = c.Plans(ctx)
	case KubernetesCluster:
		plans, err = get[[]Plan](ctx, c, kind.path()+"/plans")
	default:
		plans, err = getPages[Plan](ctx, c, kind.path()+"/plans", url.Values{})
	}
	var names []string
	for _, plan := range plans {
		names = append(names, plan.Name)
	}
	return names, err
}

// Template is an operating system that a server can be made from.
type Template struct{ UUID, Title string }

// Templates lists UpCloud's templates and the account's own.
func (c *Client) Templates(ctx context.Context) ([]Template, error) {
	type templatesReply struct {
		Storages struct{ Storage []Template }
	}
	reply, err := get[templatesReply](ctx, c, "/storage/template")
	return reply.Storages.Storage, err
}

// Price is what an item costs.
type Price struct {
	// Amount is the number of units that the price is for.
	Amount float64
	// Price is for one hour, in hundredths of the currency.
	Price float64
}

// PriceList is what the account pays in one zone.
type PriceList struct {
	Currency string
	// Items are by UpCloud's names, such as server_plan_1xCPU-1GB and storage_maxiops.
	Items map[string]Price
}

// Prices returns the prices of a zone.
func (c *Client) Prices(ctx context.Context, zone string) (PriceList, error) {
	type pricesReply struct {
		Prices struct {
			Currency string
			Zone     []map[string]json.RawMessage
		}
	}
	reply, err := get[pricesReply](ctx, c, "/price")
	if err != nil {
		return PriceList{}, err
	}
	for _, fields := range reply.Prices.Zone {
		// A zone's name stands among its prices.
		var name string
		_ = json.Unmarshal(fields["name"], &name) // A zone without a name is not the one that was asked for.
		if name == zone {
			return PriceList{Currency: reply.Prices.Currency, Items: pricesAmong(fields)}, nil
		}
	}
	return PriceList{}, fmt.Errorf("UpCloud's price list has no zone %q", zone)
}

// pricesAmong skips the fields that are no price, such as the name of the zone.
func pricesAmong(fields map[string]json.RawMessage) map[string]Price {
	items := map[string]Price{}
	for name, field := range fields {
		var price Price
		err := json.Unmarshal(field, &price)
		if err == nil && price.Amount > 0 {
			items[name] = price
		}
	}
	return items
}
