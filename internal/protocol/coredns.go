package protocol

import "github.com/slipway-platform/slipway/config"

// CoreDNSType is the resource that keeps kubeadm's DNS pods from all going at once.
const CoreDNSType = "slipway:kubernetes:CoreDNS"

// CoreDNS is its input.
type CoreDNS struct {
	InCluster
	// Redundant tells that at least two nodes can run the pods. With fewer, a disruption budget would block a drain.
	Redundant bool `json:"redundant"`
	// Wait is false while there is no network plugin, as the pods cannot start then.
	Wait bool `json:"wait"`
}

// RepelsCoreDNS tells whether a taint keeps kubeadm's DNS pods off a node.
func RepelsCoreDNS(taint config.Taint) bool {
	tolerated := taint.Key == "CriticalAddonsOnly" || taint.Key == config.ControlPlaneKey && taint.Effect == "NoSchedule"
	return !tolerated && taint.Effect != "PreferNoSchedule"
}
