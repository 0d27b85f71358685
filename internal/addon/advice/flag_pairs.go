package advice

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// This file looks at the flags that must suit another flag, or its default.

func (w *Warnings) kubeletPairs(flags map[string]string) {
	const path = kubeadmPath + "kubeletArgs"
	high, highErr := strconv.Atoi(cmp.Or(flags["image-gc-high-threshold"], "85"))
	low, lowErr := strconv.Atoi(cmp.Or(flags["image-gc-low-threshold"], "80"))
	if highErr == nil && lowErr == nil && low >= high {
		w.addf(path, "image-gc-high-threshold %d is not above image-gc-low-threshold %d, so the kubelet does not start; "+
			"set both", high, low)
	}
	for threshold := range strings.SplitSeq(flags["eviction-soft"], ",") {
		signal, _, isThreshold := strings.Cut(threshold, "<")
		if isThreshold && !strings.Contains(flags["eviction-soft-grace-period"], signal+"=") {
			w.addf(path+".eviction-soft", "%.80q has no grace period, so the kubelet does not start; "+
				"give it one in eviction-soft-grace-period", signal)
		}
	}
	reserved := flags["kube-reserved"] + flags["system-reserved"]
	if flags["cpu-manager-policy"] == "static" && flags["reserved-cpus"] == "" && !strings.Contains(reserved, "cpu=") {
		w.addf(path+".cpu-manager-policy", "static needs a reserved CPU, or the kubelet does not start; set reserved-cpus")
	}
	for _, share := range []string{"kube-reserved", "system-reserved"} {
		if lists(share)(flags["enforce-node-allocatable"]) && flags[share+"-cgroup"] == "" {
			w.addf(path+".enforce-node-allocatable",
				"%s needs a cgroup, or the kubelet does not start; set %[1]s-cgroup", share)
		}
	}
}

func (w *Warnings) leaderElection(key string, flags map[string]string) {
	lease, leaseErr := time.ParseDuration(cmp.Or(flags["leader-elect-lease-duration"], "15s"))
	renewal, renewalErr := time.ParseDuration(cmp.Or(flags["leader-elect-renew-deadline"], "10s"))
	if leaseErr == nil && renewalErr == nil && lease <= renewal && !isOff(flags["leader-elect"]) {
		w.addf(kubeadmPath+key, "leader-elect-lease-duration %s is not above leader-elect-renew-deadline %s, "+
			"so the program does not start; set both", lease, renewal)
	}
}
