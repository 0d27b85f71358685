package sdk

// RestartedBy lists the inputs for whose change the plugin stops a server.
var RestartedBy = []string{"plan", "cpu", "mem", "networkInterfaces", "template"}

// ReplacedBy lists, by kind, the property paths whose change makes the plugin replace a resource.
var ReplacedBy = map[string][]string{
	"Network":                           {"zone", "ipNetwork.address"},
	"NetworkPeering":                    {"network", "peerNetwork"},
	"Server":                            {"zone", "userData", "login", "template.storage", "template.tier", "template.encrypt"},
	"Storage":                           {"zone", "tier", "encrypt"},
	"ServerFirewallRules":               {"serverId"},
	"Loadbalancer":                      {"zone", "network", "networks[*].type", "networks[*].family", "networks[*].network"},
	"LoadbalancerBackend":               {"loadbalancer", "name"},
	"LoadbalancerStaticBackendMember":   {"backend"},
	"LoadbalancerFrontend":              {"loadbalancer", "name", "defaultBackendName"},
	"LoadbalancerFrontendRule":          {"frontend", "name", "matchers", "actions"},
	"Gateway":                           {"zone", "features", "router"},
	"GatewayConnection":                 {"gateway", "name", "type"},
	"GatewayConnectionTunnel":           {"connectionId", "name"},
	"KubernetesCluster":                 {"name", "zone", "network", "plan", "privateNodeGroups"},
	"KubernetesNodeGroup":               {"name", "cluster", "plan", "antiAffinity", "storageEncryption", "sshKeys", "labels", "taints", "customPlan", "cloudNativePlan"},
	"ManagedObjectStorage":              {"region"},
	"ManagedObjectStorageBucket":        {"serviceUuid", "name"},
	"ManagedObjectStorageUser":          {"serviceUuid", "username"},
	"ManagedObjectStoragePolicy":        {"serviceUuid", "name"},
	"ManagedObjectStorageUserPolicy":    {"serviceUuid", "username", "name"},
	"ManagedObjectStorageUserAccessKey": {"serviceUuid", "username"},
}
