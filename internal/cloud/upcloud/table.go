// Package upcloud describes UpCloud's resource types to plans, reports and commands. Its subpackages hold the rest of
// what Slipway knows about UpCloud.
package upcloud

import (
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan"
)

const networkType = "upcloud:index/network:Network"

// ServerRestartedBy lists the inputs for whose change the plugin stops a server.
var ServerRestartedBy = []string{"plan", "cpu", "mem", "networkInterfaces", "template"}

// Table describes each type that Slipway registers at UpCloud.
var Table = &plan.Table{
	Name:            "UpCloud",
	Package:         "upcloud",
	Rows:            rows,
	Prices:          listPrices,
	BillsForService: billService,
	StorageDriver:   "storage.csi.upcloud.com",
	Lookups: map[string][]string{
		"upcloud:index/getKubernetesCluster:getKubernetesCluster": {"host", "kubeconfig"},
	},
}

var rows = map[string]plan.Row{
	// Servers.
	"upcloud:index/server:Server": {
		ReplacedBy:  []string{"zone", "userData", "login", "template.storage", "template.tier", "template.encrypt"},
		Loss:        plan.LosesServer,
		Bills:       billServer,
		Exposes:     plan.ExposesNothing,
		Outputs:     serverOutputs,
		RestartedBy: ServerRestartedBy,
		Server: &plan.Server{
			NameInput:        "hostname",
			DisksInput:       "storageDevices",
			AttachedDisks:    attachedDisks,
			FiltersNodePorts: true,
		},
	},
	"upcloud:index/storage:Storage": {
		ReplacedBy: []string{"zone", "tier", "encrypt"},
		Loss:       plan.LosesDisk,
		Bills:      billStorage,
		Exposes:    plan.ExposesNothing,
	},
	"upcloud:index/serverGroup:ServerGroup": plan.Harmless(),
	"upcloud:index/serverFirewallRules:ServerFirewallRules": {
		ReplacedBy:    []string{"serverId"},
		Loss:          plan.LosesNothing,
		Bills:         plan.Free,
		Exposes:       plan.ExposesNothing,
		FirewallRules: acceptingRules,
		FirewallApply: &plan.FirewallApply{},
	},

	// Networks and gateways.
	networkType:                   plan.Harmless("zone", "ipNetwork.address"),
	"upcloud:index/router:Router": plan.Harmless(),
	"upcloud:index/networkPeering:NetworkPeering": {
		ReplacedBy:     []string{"network", "peerNetwork"},
		Loss:           plan.LosesTraffic,
		Bills:          plan.Free,
		Exposes:        plan.ExposesNothing,
		JoinsNetworkBy: []string{"peerNetwork"},
	},
	"upcloud:index/gateway:Gateway": {
		ReplacedBy: []string{"zone", "features", "router"},
		Loss:       plan.LosesTraffic,
		Bills:      plan.BillsByInput("gateway", "plan"),
		Exposes:    plan.ExposesNothing,
		Outputs:    gatewayOutputs,
	},
	"upcloud:index/gatewayConnection:GatewayConnection": {
		ReplacedBy: []string{"gateway", "name", "type"},
		// Its tunnels are replaced or deleted with it, and the report names those.
		Loss:    plan.LosesNothing,
		Bills:   plan.Free,
		Exposes: vpnExposure,
	},
	"upcloud:index/gatewayConnectionTunnel:GatewayConnectionTunnel": {
		ReplacedBy:     []string{"connectionId", "name"},
		Loss:           plan.LosesTraffic,
		Bills:          plan.Free,
		Exposes:        plan.ExposesNothing,
		JoinsNetworkBy: []string{"remoteAddress"},
	},

	// The load balancer.
	"upcloud:index/loadbalancer:Loadbalancer": {
		ReplacedBy: []string{"zone", "network", "networks[*].type", "networks[*].family", "networks[*].network"},
		Loss:       plan.LosesTraffic,
		Bills:      plan.BillsByInput("load balancer", "plan"),
		Exposes:    plan.ExposesNothing,
		Outputs:    loadBalancerOutputs,
	},
	"upcloud:index/loadbalancerBackend:LoadbalancerBackend": plan.Harmless("loadbalancer", "name"),

	"upcloud:index/loadbalancerStaticBackendMember:LoadbalancerStaticBackendMember": plan.Harmless("backend"),
	"upcloud:index/loadbalancerFrontend:LoadbalancerFrontend": {
		ReplacedBy: []string{"loadbalancer", "name", "defaultBackendName"},
		Loss:       plan.LosesTraffic,
		Bills:      plan.Free,
		Exposes:    frontendExposure,
	},
	"upcloud:index/loadbalancerFrontendRule:LoadbalancerFrontendRule": {
		ReplacedBy: []string{"frontend", "name", "matchers", "actions"},
		Loss:       plan.LosesNothing,
		Bills:      plan.Free,
		Exposes:    frontendRuleExposure,
		// An API that was open to all has no rule yet.
		FirewallApply: &plan.FirewallApply{MayBeCreated: true},
	},

	// Managed Kubernetes.
	"upcloud:index/kubernetesCluster:KubernetesCluster": {
		ReplacedBy:      []string{"name", "zone", "network", "plan", "privateNodeGroups"},
		Loss:            plan.LosesCluster,
		Bills:           plan.BillsByInput("managed Kubernetes", "plan"),
		Exposes:         managedClusterExposure,
		CheckEdit:       checkUpgrade,
		ReplacesNodesBy: []string{"version"},
		FirewallApply: &plan.FirewallApply{
			HeldBack: []string{
				"name", "zone", "network", "plan", "version", "privateNodeGroups", "upgradeStrategyType", "labels",
			},
		},
	},
	"upcloud:index/kubernetesNodeGroup:KubernetesNodeGroup": {
		ReplacedBy: []string{
			"name", "cluster", "plan", "antiAffinity", "storageEncryption", "sshKeys", "labels", "taints",
			"customPlan", "cloudNativePlan",
		},
		// NodeCountInput makes the report say that the group's pods move.
		Loss:            plan.LosesNothing,
		Bills:           billNodeGroup,
		Exposes:         plan.ExposesNothing,
		KeptWhenOmitted: map[string]string{"storageEncryption": "none"},
		NodeCountInput:  "nodeCount",
	},

	// Object storage, for backups.
	"upcloud:index/managedObjectStorage:ManagedObjectStorage": {
		ReplacedBy: []string{"region"},
		Loss:       plan.LosesData,
		Bills:      plan.BillsOne("object storage, first 250 GB"),
		Exposes:    plan.ExposesNothing,
		Outputs:    objectStorageOutputs,
	},
	"upcloud:index/managedObjectStorageBucket:ManagedObjectStorageBucket": {
		ReplacedBy: []string{"serviceUuid", "name"},
		Loss:       plan.LosesData,
		Bills:      plan.Free,
		Exposes:    plan.ExposesNothing,
	},
	"upcloud:index/managedObjectStorageUser:ManagedObjectStorageUser":     plan.Harmless("serviceUuid", "username"),
	"upcloud:index/managedObjectStoragePolicy:ManagedObjectStoragePolicy": plan.Harmless("serviceUuid", "name"),
	"upcloud:index/managedObjectStorageUserPolicy:ManagedObjectStorageUserPolicy": plan.Harmless(
		"serviceUuid", "username", "name",
	),
	"upcloud:index/managedObjectStorageUserAccessKey:ManagedObjectStorageUserAccessKey": {
		ReplacedBy: []string{"serviceUuid", "username"},
		Loss:       plan.LosesNothing,
		Bills:      plan.Free,
		Exposes:    plan.ExposesNothing,
		Outputs:    accessKeyOutputs,
	},
}

// attachedDisks skips a CD-ROM, such as a rescue image.
func attachedDisks(outputs map[string]any) ([]string, error) {
	type attachments struct {
		StorageDevices []struct{ Storage, Type string }
	}
	live, err := account.Decode[attachments](outputs)
	if err != nil {
		return nil, err
	}
	var disks []string
	for _, device := range live.StorageDevices {
		if device.Type != "cdrom" {
			disks = append(disks, device.Storage)
		}
	}
	return disks, nil
}

func checkUpgrade(before, after plan.Resource) error {
	type cluster struct{ Version string }
	return sdk.CheckUpgrade(plan.Inputs[cluster](before).Version, plan.Inputs[cluster](after).Version)
}
