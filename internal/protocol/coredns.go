package protocol

import "github.com/slipway-platform/slipway/config"

// CoreDNSType is the resource that keeps kubeadm's DNS pods from all going at once.
const CoreDNSType = "slipway:kubernetes:CoreDNS"

// CoreDNS is the input of that resource.
type CoreDNS struct {
	InCluster
	// Redundant tells that at least two nodes can run the pods. With fewer, a disruption budget would block a drain.
	Redundant bool `json:"redundant"`
	// Wait is false while there is no network plugin, as the pods cannot start then.
	Wait bool `json:"wait"`
}

// RepelsCoreDNS tells whether a taint keeps kubeadm's DNS pods off a node.
func RepelsCoreDNS(taint config.Taint) bool {
	isControlPlaneTaint := taint.Key == config.ControlPlaneKey && taint.Effect == "NoSchedule"
	tolerated := isControlPlaneTaint || taint.Key == "CriticalAddonsOnly"
	return !tolerated && taint.Effect != "PreferNoSchedule"
}
