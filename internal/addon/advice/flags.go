package advice

import (
	"cmp"
	"embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/config"
)

// flagLists has a file for each program. A line holds a flag that a supported minor has, and its kind of value.
//
//go:embed flags/*.txt
var flagLists embed.FS

// program is a part of Kubernetes that takes flags.
type program struct {
	name, path string
	flags      map[string]string
	rules      []rule
}

func (w *Warnings) flags(c config.Cluster) {
	settings := c.Kubeadm
	for _, p := range []program{
		{"kube-apiserver", "apiServerArgs", settings.APIServerArgs, apiServerRules(*settings)},
		{"kube-controller-manager", "controllerManagerArgs", settings.ControllerManagerArgs, controllerManagerRules(c)},
		{"kube-scheduler", "schedulerArgs", settings.SchedulerArgs, schedulerRules(c)},
		{"kubelet", "kubeletArgs", settings.KubeletArgs, kubeletRules(c)},
	} {
		w.unparsedFlags(p)
		w.apply(kubeadmPath+p.path, slices.Concat(commonFlagRules, p.rules), func(name string) (string, bool) {
			value, isSet := p.flags[name]
			return value, isSet
		})
	}
	w.roomForPods(*settings)
	w.kubeletPairs(settings.KubeletArgs)
	w.leaderElection("controllerManagerArgs", settings.ControllerManagerArgs)
	w.leaderElection("schedulerArgs", settings.SchedulerArgs)
}

// knownFlags returns the kind of value that each flag of a program takes.
func knownFlags(program string) map[string]string {
	list, _ := flagLists.ReadFile("flags/" + program + ".txt") // Each program has its file.
	kinds := map[string]string{}
	for line := range strings.Lines(string(list)) {
		name, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		kinds[name] = kind
	}
	return kinds
}

// unparsedFlags warns of the flags that a program would refuse to start with.
func (w *Warnings) unparsedFlags(p program) {
	kinds := knownFlags(p.name)
	known := slices.Sorted(maps.Keys(kinds))
	for i, name := range slices.Sorted(maps.Keys(p.flags)) {
		path, value := kubeadmPath+p.path+"."+name, p.flags[name]
		kind, isKnown := kinds[name]
		switch {
		case !isKnown && i > mostLogged:
			w.addf(path, "is no flag of %s that this Slipway knows", p.name) // Finding the nearest is slow.
		case !isKnown:
			w.addf(path, "is no flag of %s that this Slipway knows, and with an unknown one it does not start; "+
				"the nearest is %q", p.name, nearest(name, known))
		case w.straySpace(path, value):
		case !parsesAs(kind, value):
			w.addf(path, "%.80q is no %s, so %s does not start; write one such as %s", value, kind, p.name, examples[kind])
		}
	}
}

// examples has a value of each kind that is checked.
var examples = map[string]string{"switch": "true", "integer": "100", "duration": "90s or 4h"}

func parsesAs(kind, value string) bool {
	var err error
	switch kind {
	case "switch":
		_, err = strconv.ParseBool(value)
	case "integer":
		_, err = strconv.ParseInt(value, 0, 64)
	case "duration":
		_, err = time.ParseDuration(value)
	}
	return err == nil
}

// roomForPods warns of a limit of pods that a node has too few addresses for.
func (w *Warnings) roomForPods(settings config.Kubeadm) {
	flags := settings.ControllerManagerArgs
	mask, maskErr := strconv.Atoi(cmp.Or(flags["node-cidr-mask-size"], flags["node-cidr-mask-size-ipv4"], "24"))
	pods, podsErr := strconv.Atoi(settings.KubeletArgs["max-pods"])
	if maskErr != nil || podsErr != nil || mask < 8 || mask > 32 {
		return
	}
	if addresses := 1 << (32 - mask); pods > addresses {
		w.addf(kubeadmPath+"kubeletArgs.max-pods", "%d is more than the %d addresses that a node has for pods; "+
			"lower it, or controllerManagerArgs.node-cidr-mask-size", pods, addresses)
	}
}
