package rebuild

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// machineIndex finds a cloud's servers in a state.
type machineIndex struct {
	tables plan.Tables
	// serversByID has only the types that a table calls servers, since another type may have the same ID.
	serversByID map[string]apitype.ResourceV3
	byURN       map[string]apitype.ResourceV3
}

func indexMachines(state []apitype.ResourceV3) machineIndex {
	index := machineIndex{
		tables:      cloud.Tables(),
		serversByID: map[string]apitype.ResourceV3{},
		byURN:       map[string]apitype.ResourceV3{},
	}
	for _, resource := range state {
		index.byURN[string(resource.URN)] = resource
		if index.tables.Row(string(resource.Type)).Server != nil {
			index.serversByID[string(resource.ID)] = resource
		}
	}
	return index
}

// urnsBehind lists the cloud's server behind a Host, and that server's disks. It is empty if the state has no such
// server.
func (index machineIndex) urnsBehind(host apitype.ResourceV3, machineID string) []string {
	if machine, found := index.serversByID[machineID]; found {
		return slices.Concat([]string{string(machine.URN)}, cloud.DiskURNs(machine))
	}
	// A program's own cloud may have no table, or may name a server by another output than Pulumi's ID. The server is
	// then what that name came from.
	var urns []string
	for _, urn := range host.PropertyDependencies["machine"] {
		source, found := index.byURN[string(urn)]
		if !found || !source.Custom {
			continue
		}
		resourceType := string(source.Type)
		mayBeServer := index.tables.Of(resourceType) == nil || index.tables.Row(resourceType).Server != nil
		if mayBeServer {
			urns = append(urns, string(urn))
		}
	}
	return urns
}
