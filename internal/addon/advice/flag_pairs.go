package advice

import (
	"cmp"
	"maps"
	"slices"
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
	thresholds := pairsIn(flags["eviction-soft"], "<")
	gracePeriods := pairsIn(flags["eviction-soft-grace-period"], "=")
	for _, signal := range slices.Sorted(maps.Keys(thresholds)) {
		isIgnored := thresholds[signal] == "0%" || thresholds[signal] == "100%"
		if !isIgnored && gracePeriods[signal] == "" {
			w.addf(path+".eviction-soft", "%.80q has no grace period, so the kubelet does not start; "+
				"give it one in eviction-soft-grace-period", signal)
		}
	}
	hasCPU := flags["reserved-cpus"] != "" || reservesCPU(flags["kube-reserved"]) || reservesCPU(flags["system-reserved"])
	if flags["cpu-manager-policy"] == "static" && !hasCPU {
		w.addf(path+".cpu-manager-policy", "static needs a reserved CPU, or the kubelet does not start; set reserved-cpus")
	}
	for _, share := range []string{"kube-reserved", "system-reserved"} {
		isEnforced := lists(share, share+"-compressible")
		if isEnforced(flags["enforce-node-allocatable"]) && flags[share+"-cgroup"] == "" {
			w.addf(path+".enforce-node-allocatable",
				"%s needs a cgroup, or the kubelet does not start; set %[1]s-cgroup", share)
		}
	}
}

// pairsIn reads a flag that holds a map. As Kubernetes does, it ignores the spaces around keys and values.
func pairsIn(flag, separator string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(flag, ",") {
		if key, value, isPair := strings.Cut(pair, separator); isPair {
			pairs[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return pairs
}

func reservesCPU(reserved string) bool {
	return strings.ContainsAny(pairsIn(reserved, "=")["cpu"], "123456789")
}

// retryJitter is how much longer than its period a retry may wait.
const retryJitter = 1.2

func (w *Warnings) leaderElection(key string, flags map[string]string) {
	lease, leaseErr := time.ParseDuration(cmp.Or(flags["leader-elect-lease-duration"], "15s"))
	renewal, renewalErr := time.ParseDuration(cmp.Or(flags["leader-elect-renew-deadline"], "10s"))
	retry, retryErr := time.ParseDuration(cmp.Or(flags["leader-elect-retry-period"], "2s"))
	if cmp.Or(leaseErr, renewalErr, retryErr) != nil || isOff(flags["leader-elect"]) {
		return
	}
	if lease <= renewal {
		w.addf(kubeadmPath+key, "leader-elect-lease-duration %s is not above leader-elect-renew-deadline %s, "+
			"so the program does not start; set both", lease, renewal)
	}
	if renewal <= time.Duration(retryJitter*float64(retry)) {
		w.addf(kubeadmPath+key, "leader-elect-renew-deadline %s is not above %v times leader-elect-retry-period %s, "+
			"so the program does not start; set both", renewal, retryJitter, retry)
	}
}
