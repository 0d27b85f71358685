package protocol

import "time"

// These are other names of the types beside them.
type (
	Pinned  = HostOutputs
	Started = BootstrapOutputs
	Joined  = NodeOutputs
	Issued  = AdminKubeconfigOutputs
	Admin   = AdminKubeconfig
	Guarded = GuardedSetting
)

// Patience is LivenessTimeout.
func (r Connection) Patience() time.Duration { return r.LivenessTimeout() }
