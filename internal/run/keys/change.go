package keys

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

// place is where a value is in the stack file.
type place struct {
	// key is the path as the user writes it, and pattern as the config reference does.
	key, pattern string
	// entry is the name of an entry of a map, or the path of a Helm value.
	entry string
	// names has the entry of each map on the way here, by the map's own key, such as "pools".
	names map[string]string
	// isOff tells that the value is in a section that is off before and after.
	isOff bool
	// isNew tells that the value is in a section that the edit turns on.
	isNew bool
}

func (p place) field(name string) place {
	p.key = strings.TrimPrefix(p.key+"."+name, ".")
	p.pattern = strings.TrimPrefix(p.pattern+"."+name, ".")
	p.entry = ""
	return p
}

// named returns the place of an entry of the map that is at p.
func (p place) named(name string) place {
	mapKey := p.pattern[strings.LastIndex(p.pattern, ".")+1:]
	names := map[string]string{}
	maps.Copy(names, p.names)
	names[mapKey] = name

	p.names = names
	p.key += "." + name
	p.entry = name
	return p
}

// value returns the place of a Helm value under p.
func (p place) value(name string) place {
	p.key += "." + name
	p.entry = strings.TrimPrefix(p.entry+"."+name, ".")
	return p
}

// change is one difference between two configs.
type change struct {
	place
	before, after *settings
	direction     direction
	// removed has the old value, or the entries that a list loses, as text. added has the new ones.
	removed, added []string
}

func (c change) oldText() string { return strings.Join(c.removed, ",") }
func (c change) newText() string { return strings.Join(c.added, ",") }

func not(holds condition) condition {
	return func(c change) bool { return !holds(c) }
}

func on(providers ...config.Provider) condition {
	return func(c change) bool { return slices.Contains(providers, c.after.Cluster.Provider) }
}

var (
	onKind    = on(config.ProviderKind)
	onUpCloud = on(config.ProviderUpCloud)
	onUKS     = on(config.ProviderUKS)
	// onThisMachine is for the clusters that are built anew where others refuse an edit.
	onThisMachine = on(config.ProviderKind, config.ProviderSandbox)
)

func withKubeadm(c change) bool { return c.after.Cluster.Provider.UsesKubeadm() }

// to holds if the new value is one of some texts.
func to(texts ...string) condition {
	return func(c change) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, c.newText()) })
	}
}

// from holds if the old value is one of some texts.
func from(texts ...string) condition {
	return func(c change) bool { return slices.Contains(texts, c.oldText()) }
}

// toAnyOf holds if the new value is a list, or a text with commas, that gains one of some words.
func toAnyOf(words ...string) condition {
	return func(c change) bool {
		oldWords := strings.Split(c.oldText(), ",")
		for word := range strings.SplitSeq(c.newText(), ",") {
			if slices.Contains(words, strings.TrimSpace(word)) && !slices.Contains(oldWords, word) {
				return true
			}
		}
		return false
	}
}

// toBelow holds if the new value is a number below a limit.
func toBelow(limit int) condition {
	return func(c change) bool {
		number, err := strconv.Atoi(c.newText())
		return err == nil && number < limit
	}
}

// toAbove holds if the new value is a number above a limit.
func toAbove(limit float64) condition {
	return func(c change) bool {
		number, err := strconv.ParseFloat(c.newText(), 64)
		return err == nil && number > limit
	}
}

// raisesNumber holds if both values are numbers, and the new one is the greater.
func raisesNumber(c change) bool {
	oldNumber, err := strconv.ParseFloat(c.oldText(), 64)
	return err == nil && toAbove(oldNumber)(c)
}

// addresses returns the addresses that a config has in some list.
type addresses func(*settings) []string

// gains holds if a list has addresses that it did not have, however they are written.
func gains(list addresses) condition {
	return func(c change) bool { return exceeds(list(c.after), list(c.before)) }
}

// loses holds if a list lacks addresses that it had.
func loses(list addresses) condition {
	return func(c change) bool { return exceeds(list(c.before), list(c.after)) }
}

// exceeds tells whether a list of networks has an address that another lacks.
func exceeds(list, other []string) bool {
	others := config.Peers(other)
	return slices.ContainsFunc(config.Peers(list).Ranges(), func(some netipx.IPRange) bool {
		return !others.ContainsRange(some)
	})
}

// parseVersions returns false unless both texts are versions.
func parseVersions(oldText, newText string) (oldVersion, newVersion *semver.Version, ok bool) {
	oldVersion, oldErr := semver.NewVersion(oldText)
	newVersion, newErr := semver.NewVersion(newText)
	return oldVersion, newVersion, oldErr == nil && newErr == nil
}
