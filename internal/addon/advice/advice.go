// Package advice warns of valid settings that open the cluster, have no effect, or probably cannot work. What certainly
// cannot work is refused by package config.
//
// There is a function for each component. It takes resolved settings, and passes over a section that is not known.
package advice

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agext/levenshtein"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Warnings are sentences that each start with the path of a setting.
type Warnings []string

// mostLogged keeps a long list with one mistake in every entry from flooding a run.
const mostLogged = 100

// Log leaves the warnings in the run's output, in order of their paths.
func (w Warnings) Log(ctx *pulumi.Context, component pulumi.Resource) {
	sorted := slices.Compact(slices.Sorted(slices.Values(w)))
	if len(sorted) > mostLogged {
		sorted = append(sorted[:mostLogged], fmt.Sprintf("%d more warnings are left out.", len(sorted)-mostLogged))
	}
	for _, warning := range sorted {
		// A warning that cannot be delivered is no reason to fail the program.
		_ = ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: component})
	}
}

func (w *Warnings) addf(path, format string, args ...any) {
	*w = append(*w, path+": "+fmt.Sprintf(format, args...)+".")
}

// straySpace warns of spaces around a text that is passed on as it is, and tells whether it found any.
func (w *Warnings) straySpace(path, text string) bool {
	if text == strings.TrimSpace(text) {
		return false
	}
	w.addf(path, "%.80q starts or ends with a space or a line break, which counts as part of it; remove that", text)
	return true
}

// leastWait is about the time in which a small image is pulled and its pod starts.
const leastWait = 20 * time.Second

func (w *Warnings) shortWait(path string, limit time.Duration) {
	if limit < leastWait {
		w.addf(path, "%s is so short that `up` will probably give up; use some minutes", limit)
	}
}

// editCosts makes adding a letter cheap, since people shorten a name more often than they mistype it.
var editCosts = levenshtein.NewParams().InsCost(1).DelCost(5).SubCost(5)

// sameStartBonus is worth two wrong letters.
const sameStartBonus = 10

// nearest returns the known name that is most like the given one.
func nearest(name string, known []string) string {
	// No known name is longer, and measuring a long one is slow.
	const longest = 64
	name = strings.ToLower(name[:min(len(name), longest)])
	best, bestDistance := "", math.MaxInt
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.Distance(name, lower, editCosts)
		// A zone's first part is its country, and a plan's its family.
		if first, _, _ := strings.Cut(name, "-"); strings.HasPrefix(lower, first+"-") {
			distance -= sameStartBonus
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
