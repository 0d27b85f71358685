package cloud

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/plan"
)

// isIn tells whether a state has any resource at the cloud.
func (e entry) isIn(state []apitype.ResourceV3) bool {
	return slices.ContainsFunc(state, func(r apitype.ResourceV3) bool {
		return r.Type.Package().String() == e.table.Package
	})
}

// NameIn returns what a message calls the cloud that a state has resources at.
func NameIn(state []apitype.ResourceV3) string {
	for _, cloud := range clouds {
		if cloud.isIn(state) {
			return cloud.table.Name
		}
	}
	return "the cloud"
}

// URNs lists the resources of a state that are at any of the clouds.
func URNs(state []apitype.ResourceV3) []string {
	tables := Tables()
	var urns []string
	for _, r := range state {
		if tables.Of(string(r.Type)) != nil {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}

// DiskURNs lists the resources that are attached to a server as its disks.
func DiskURNs(server apitype.ResourceV3) []string {
	row := Tables().Row(string(server.Type))
	if row.Server == nil {
		return nil
	}
	var urns []string
	for _, urn := range server.PropertyDependencies[resource.PropertyKey(row.Server.DisksInput)] {
		urns = append(urns, string(urn))
	}
	return urns
}

// DisksIn tells a restore where the disks of a cloud's storage driver are attached. The state must just have been
// refreshed. DisksIn returns nil if the state has no server whose row can tell.
func DisksIn(state []apitype.ResourceV3) (*kube.Disks, error) {
	tables := Tables()
	// The disks that the stack itself made belong to pools, and not to the storage driver.
	madeByStack := map[string]bool{}
	for _, r := range state {
		if tables.Row(string(r.Type)).Loss == plan.LosesDisk {
			madeByStack[string(r.ID)] = true
		}
	}

	var driver string
	nodeByDisk := map[string]string{}
	for _, r := range state {
		server := tables.Row(string(r.Type)).Server
		if server == nil || server.AttachedDisks == nil {
			continue
		}
		driver = tables.Of(string(r.Type)).StorageDriver
		node, disks, err := attachmentsOf(r, server)
		if err != nil {
			return nil, fmt.Errorf("reading %s from the state: %w", r.URN, err)
		}
		for _, disk := range disks {
			if !madeByStack[disk] {
				nodeByDisk[disk] = node
			}
		}
	}
	if driver == "" {
		return nil, nil
	}
	return &kube.Disks{Driver: driver, Nodes: nodeByDisk}, nil
}

// attachmentsOf returns the name of a server's node, and the IDs of the disks that are attached to it.
func attachmentsOf(r apitype.ResourceV3, server *plan.Server) (string, []string, error) {
	outputs, err := account.Decode[map[string]any](r.Outputs)
	if err != nil {
		return "", nil, err
	}
	node, _ := outputs[server.NameInput].(string)
	disks, err := server.AttachedDisks(outputs)
	return node, disks, err
}
