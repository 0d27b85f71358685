package protocol

// GuardType is the resource that refuses edits.
const GuardType = "slipway:guard:Settings"

// Guard is the input of that resource.
type Guard struct {
	// Settings are keyed by a name that the user will recognise.
	Settings map[string]GuardedSetting `json:"settings"`
	// Servers are by node name. A release that could not replace servers left none in the state.
	Servers map[string]GuardedServer `json:"servers,omitempty"`
	// Groups are the node groups of a managed cluster, by pool name.
	Groups map[string]GuardedGroup `json:"groups,omitempty"`
	// Unprotected tells that extra disks may be deleted.
	Unprotected bool `json:"unprotected,omitempty"`
}

// GuardedSetting is one setting. Value cannot change, and Size cannot shrink.
type GuardedSetting struct {
	Value string `json:"value,omitempty"`
	Size  int    `json:"size,omitempty"`
	// Advice says why, and what to do instead.
	Advice string `json:"advice"`
}

// GuardedServer is what the settings ask of one server.
type GuardedServer struct {
	// Pool is empty for the bastion.
	Pool string `json:"pool,omitempty"`
	// Generation combines the node's own generation and its pool's.
	Generation int    `json:"generation"`
	Template   string `json:"template"`
	// HasPlan is false for a server that is sized by cores and memory.
	HasPlan bool `json:"hasPlan,omitempty"`
}

// GuardedGroup is what the settings ask of one node group.
type GuardedGroup struct {
	Generation int      `json:"generation"`
	SSHKeys    []string `json:"sshKeys,omitempty"`
}

// GenerationKey names the setting of a node's own generation.
func GenerationKey(node string) string { return "upcloud.generations." + node }

// PoolGenerationKey names the setting of a pool's generation.
func PoolGenerationKey(pool string) string { return "upcloud.pools." + pool + ".generation" }

// DiskKey names the setting of a node's extra disk.
func DiskKey(node, disk string) string { return "node " + node + " disk " + disk }
