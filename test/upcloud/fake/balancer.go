package fake

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type balancer struct {
	identity
	Zone             string            `json:"zone"`
	Plan             string            `json:"plan"`
	ConfiguredStatus string            `json:"configured_status"`
	OperationalState string            `json:"operational_state"`
	MaintenanceDay   string            `json:"maintenance_dow"`
	MaintenanceTime  string            `json:"maintenance_time"`
	DNSName          string            `json:"dns_name"`
	LegacyNetwork    string            `json:"network_uuid,omitempty"`
	Networks         []balancerNetwork `json:"networks"`
	Nodes            []balancerNode    `json:"nodes"`
	Backends         table[*backend]   `json:"backends"`
	Frontends        table[*frontend]  `json:"frontends"`
}

type balancerNetwork struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Family  string `json:"family"`
	UUID    string `json:"uuid,omitempty"`
	DNSName string `json:"dns_name"`
}

type balancerNode struct {
	OperationalState string `json:"operational_state"`
}

func (b *balancer) isOn(n *network) bool {
	return slices.ContainsFunc(b.Networks, func(attached balancerNetwork) bool { return attached.UUID == n.UUID })
}

func (a *API) routeBalancers() {
	at := a.balancers.byID("SERVICE")
	a.handle("POST /load-balancer", http.StatusCreated, a.createBalancer)
	a.handle("GET /load-balancer", http.StatusOK, func(c *call) (any, error) { return selected(c, a.balancers), nil })
	a.handle("GET /load-balancer/{id}", http.StatusOK, on(at, show))
	a.handle("GET /load-balancer/{id}/ip-addresses", http.StatusOK, on(at, showFloatingAddresses))
	a.handle("PATCH /load-balancer/{id}", http.StatusOK, on(at, a.updateBalancer))
	a.handle("DELETE /load-balancer/{id}", http.StatusNoContent, on(at, a.deleteBalancer))
}

func (a *API) createBalancer(c *call) (any, error) {
	b := &balancer{OperationalState: pending, MaintenanceDay: "saturday", MaintenanceTime: "03:03:04Z"}
	if err := c.decode(b); err != nil {
		return nil, err
	}
	if b.LegacyNetwork != "" {
		b.Networks = []balancerNetwork{
			{Name: "public-IPv4", Type: "public", Family: "IPv4"},
			{Name: "private-IPv4", Type: "private", Family: "IPv4", UUID: b.LegacyNetwork},
		}
	}
	if err := a.checkZones(b); err != nil {
		return nil, err
	}
	if err := a.balancers.addUnique(b); err != nil {
		return nil, err
	}
	b.UUID = a.newUUID("0a")
	a.nameNetworks(b)
	reply := *b // it has no nodes until it runs
	b.OperationalState = running
	b.Nodes = []balancerNode{{OperationalState: running}}
	a.note(Create, "Loadbalancer", b.UUID)
	return reply, nil
}

// checkZones guesses that the private network must be in the load balancer's zone.
func (a *API) checkZones(b *balancer) error {
	for _, attached := range b.Networks {
		if attached.Type != "private" {
			continue
		}
		n, err := a.networks.find("NETWORK", attached.UUID)
		if err != nil {
			return err
		}
		if n.Zone != b.Zone {
			return refuse(http.StatusBadRequest, "INVALID_REQUEST", "The network is in %s, not in %s.", n.Zone, b.Zone)
		}
	}
	return nil
}

// nameNetworks guesses that networks keep their order. Each recording has the public one first.
func (a *API) nameNetworks(b *balancer) {
	for i := range b.Networks {
		n := &b.Networks[i]
		n.DNSName = fmt.Sprintf("lb-%s-%d.upcloudlb.example", strings.ReplaceAll(b.UUID, "-", ""), i+1)
		if a.options.DNSName != nil {
			n.DNSName = a.options.DNSName(b.Name, n.Type)
		}
		if n.Type == "public" {
			b.DNSName = n.DNSName
		}
	}
}

func showFloatingAddresses(*call, *balancer) (any, error) { return []string{}, nil }

func (a *API) updateBalancer(c *call, b *balancer) (any, error) {
	if err := c.decode(b); err != nil {
		return nil, err
	}
	a.note(Update, "Loadbalancer", b.UUID)
	return b, nil
}

func (a *API) deleteBalancer(_ *call, b *balancer) (any, error) {
	a.balancers.remove(b)
	a.note(Delete, "Loadbalancer", b.UUID)
	return nil, nil
}
