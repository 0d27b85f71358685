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

// Zones lists those that the account can use.
func (c *Client) Zones(ctx context.Context) ([]Zone, error) {
	reply, err := get[struct{ Zones struct{ Zone []Zone } }](ctx, c, "/zone")
	return reply.Zones.Zone, err
}

// Plan is a size of server, with the root disk that its price includes.
type Plan struct {
	Name     string `json:"name"`
	DiskGB   int    `json:"storage_size"`
	DiskTier string `json:"storage_tier"`
}

// Plans lists those of servers.
func (c *Client) Plans(ctx context.Context) ([]Plan, error) {
	reply, err := get[struct{ Plans struct{ Plan []Plan } }](ctx, c, "/plan")
	return reply.Plans.Plan, err
}

// PlanNames lists the plans of servers, load balancers, gateways or managed clusters.
func (c *Client) PlanNames(ctx context.Context, kind Kind) (names []string, err error) {
	var plans []Plan
	switch kind {
	case Server:
		plans, err = c.Plans(ctx)
	case KubernetesCluster:
		plans, err = get[[]Plan](ctx, c, kind.path()+"/plans")
	default:
		plans, err = getPages[Plan](ctx, c, kind.path()+"/plans", url.Values{})
	}
	for _, plan := range plans {
		names = append(names, plan.Name)
	}
	return names, err
}

// Template is an operating system that a server can be made from.
type Template struct{ UUID, Title string }

// Templates lists UpCloud's and the account's own.
func (c *Client) Templates(ctx context.Context) ([]Template, error) {
	reply, err := get[struct{ Storages struct{ Storage []Template } }](ctx, c, "/storage/template")
	return reply.Storages.Storage, err
}

// Price is that of an hour of Amount units, in hundredths of the currency.
type Price struct{ Amount, Price float64 }

// PriceList is what the account pays in one zone.
type PriceList struct {
	Currency string
	// Items are by UpCloud's names, such as server_plan_1xCPU-1GB and storage_maxiops.
	Items map[string]Price
}

// Prices returns those of a zone.
func (c *Client) Prices(ctx context.Context, zone string) (PriceList, error) {
	reply, err := get[struct {
		Prices struct {
			Currency string
			Zone     []map[string]json.RawMessage
		}
	}](ctx, c, "/price")
	if err != nil {
		return PriceList{}, err
	}
	for _, fields := range reply.Prices.Zone {
		// A zone's name stands among its prices.
		var name string
		_ = json.Unmarshal(fields["name"], &name) // a zone without one is not ours
		if name == zone {
			return PriceList{Currency: reply.Prices.Currency, Items: pricesAmong(fields)}, nil
		}
	}
	return PriceList{}, fmt.Errorf("UpCloud's price list has no zone %q", zone)
}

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
