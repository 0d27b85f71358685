package backup

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	upCloudDriver = "storage.csi.upcloud.com"
	serverType    = "upcloud:index/server:Server"
	storageType   = "upcloud:index/storage:Storage"
)

// DisksIn finds the disks of UpCloud's storage driver in a state that has just been refreshed. That driver cannot
// tell where they are attached. It returns nil for a state without servers.
func DisksIn(state []apitype.ResourceV3) (*kube.Disks, error) {
	type server struct {
		Hostname       string
		StorageDevices []struct{ Storage, Type string }
	}
	nodes, ofPools, hasServers := map[string]string{}, map[string]bool{}, false
	for _, r := range state {
		if r.Type == storageType {
			ofPools[string(r.ID)] = true
		}
		if r.Type != serverType {
			continue
		}
		live, err := engine.Outputs[server](r)
		if err != nil {
			return nil, err
		}
		hasServers = true
		for _, device := range live.StorageDevices {
			if device.Type != "cdrom" {
				nodes[device.Storage] = live.Hostname
			}
		}
	}
	if !hasServers {
		return nil, nil
	}
	maps.DeleteFunc(nodes, func(disk, _ string) bool { return ofPools[disk] })
	return &kube.Disks{Driver: upCloudDriver, Nodes: nodes}, nil
}
