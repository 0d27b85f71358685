package check

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// purchases is what a run buys. A problem with something that it does not buy is only worth a warning.
type purchases struct {
	// everything is for a new stack, where each choice in the settings counts.
	everything bool
	// anything tells that the run makes something that is billed.
	anything bool
	// node tells that the run makes a server for the cluster.
	node bool
	// offers are the plans, zones and templates that the run needs.
	offers map[offer]bool
}

func (p purchases) includes(needed offer) bool { return p.everything || p.offers[needed] }

// purchasesOf compares what the program registers with what the state has recorded.
func purchasesOf(planned, recorded []object) purchases {
	recordedByURN := map[string]object{}
	for _, o := range recorded {
		recordedByURN[o.urn] = o
	}
	bought := purchases{offers: map[offer]bool{}}
	for _, o := range planned {
		old, exists := recordedByURN[o.urn]
		isNew := !exists || o.replaces(old)
		if isNew || o.Plan != old.Plan || o.NodeCount > old.NodeCount {
			bought.offers[offer{catalog: planCatalogs[o.kind], name: o.Plan}] = true
		}
		if !isNew {
			continue
		}
		bought.offers[offer{catalog: zones, name: o.Zone}] = true
		bought.offers[offer{catalog: templates, name: o.Template.Storage}] = true
		if o.kind == nodeGroup || slices.Contains(api.Billed, o.kind) {
			bought.anything = true
		}
		isBastion := o.name() == o.prefix()+"-"+config.Bastion
		if o.kind == api.Server && !isBastion {
			bought.node = true
		}
	}
	return bought
}

// replaces knows the two ways in which Slipway asks for a new object: a server's generation, and a node group's name.
func (o object) replaces(old object) bool {
	if o.kind == nodeGroup && o.Name != old.Name {
		return true
	}
	return o.Labels["generation"] != old.Labels["generation"]
}
