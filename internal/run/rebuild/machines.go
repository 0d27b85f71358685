package rebuild

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud"
)

// machineIndex finds a cloud's servers in a state.
type machineIndex struct {
	byID  map[string]apitype.ResourceV3
	byURN map[string]apitype.ResourceV3
}

func indexMachines(state []apitype.ResourceV3) machineIndex {
	index := machineIndex{byID: map[string]apitype.ResourceV3{}, byURN: map[string]apitype.ResourceV3{}}
	for _, resource := range state {
		index.byID[string(resource.ID)] = resource
		index.byURN[string(resource.URN)] = resource
	}
	return index
}

// urnsBehind lists the cloud's server behind a Host, and that server's disks. It is empty if the state has no such
// server.
func (index machineIndex) urnsBehind(host apitype.ResourceV3, machineID string) []string {
	if machine, found := index.byID[machineID]; found {
		return append([]string{string(machine.URN)}, cloud.DiskURNs(machine)...)
	}
	// A program's own cloud may name a server by another output than Pulumi's ID. The server is then what that name
	// came from.
	tables := cloud.Tables()
	var urns []string
	for _, urn := range host.PropertyDependencies["machine"] {
		source, found := index.byURN[string(urn)]
		if !found || !source.Custom {
			continue
		}
		resourceType := string(source.Type)
		mayBeServer := tables.Of(resourceType) == nil || tables.Row(resourceType).Server != nil
		if mayBeServer {
			urns = append(urns, string(urn))
		}
	}
	return urns
}
