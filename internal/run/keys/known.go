package keys

import "strings"

// knownEntry declares some entries of a free-form key. A * at the start or end of a name stands for any text.
type knownEntry struct {
	names    []string
	declared declaration
	// isOtherwiseHarmless tells that a change without a declared effect is harmless, and not unknown.
	isOtherwiseHarmless bool
}

// knownEntries is searched in order.
type knownEntries []knownEntry

func known(declared declaration, names ...string) knownEntry {
	return knownEntry{names: names, declared: declared, isOtherwiseHarmless: len(declared) == 0}
}

// harmlessUnless declares entries that can do nothing but what is declared.
func harmlessUnless(declared declaration, names ...string) knownEntry {
	return knownEntry{names: names, declared: declared, isOtherwiseHarmless: true}
}

// wellKnown has, for each free-form key, the entries that are judged all the same.
var wellKnown = map[string]knownEntries{
	"cluster.kubeadm.apiServerArgs":         apiServerFlags,
	"cluster.kubeadm.controllerManagerArgs": controllerManagerFlags,
	"cluster.kubeadm.schedulerArgs":         schedulerFlags,
	"cluster.kubeadm.kubeletArgs":           kubeletFlags,

	"cluster.cilium.chart.values":        ciliumValues,
	"cluster.metallb.chart.values":       metalLBValues,
	"cluster.metricsServer.chart.values": metricsServerValues,
	"certManager.chart.values":           certManagerValues,
	"ingress.traefik.chart.values":       traefikValues,
	"gitops.chart.values":                fluxValues,

	"ingress.nginx.config":        nginxEntries,
	"ingress.service.annotations": serviceAnnotations,
}

// find returns the zero entry, which vouches for nothing, for a name that is not known.
func (entries knownEntries) find(name string) knownEntry {
	for _, entry := range entries {
		for _, pattern := range entry.names {
			if matchesName(pattern, name) {
				return entry
			}
		}
	}
	return knownEntry{}
}

func matchesName(pattern, name string) bool {
	rest, isOpenAtStart := strings.CutPrefix(pattern, "*")
	rest, isOpenAtEnd := strings.CutSuffix(rest, "*")
	switch {
	case isOpenAtStart && isOpenAtEnd:
		return strings.Contains(name, rest)
	case isOpenAtStart:
		return strings.HasSuffix(name, rest)
	case isOpenAtEnd:
		return strings.HasPrefix(name, rest)
	}
	return name == rest
}

// written is for an entry that gets a value, whether or not it had one.
const written = added | replaced

var (
	toTrue = to("true")
	// In Helm values, null removes what Slipway has set.
	toFalse = to("false", "null")
)

// mentions holds if the new value has one of some texts, and the old one does not.
func mentions(texts ...string) condition {
	return func(c change) bool {
		before, after := strings.ToLower(c.oldText()), strings.ToLower(c.newText())
		for _, text := range texts {
			text = strings.ToLower(text)
			if strings.Contains(after, text) && !strings.Contains(before, text) {
				return true
			}
		}
		return false
	}
}
