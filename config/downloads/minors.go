package downloads

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
)

// A KubernetesMinor is one that Slipway accepts.
type KubernetesMinor struct {
	Name string
	// End is the last day of its fixes, from kubernetes.io/releases.
	End time.Time
	// Pause is the tag of the sandbox image that its kubeadm pulls.
	Pause string
	// Containerd is the range of releases from 2.0 on that containerd's RELEASES.md recommends for it.
	Containerd string
}

// KubernetesMinors starts with the oldest.
var KubernetesMinors = []KubernetesMinor{
	{"1.33", day(2026, time.June, 28), "3.10", ">=2.0.4"},
	{"1.34", day(2026, time.October, 27), "3.10.1", "~2.0.6 || >=2.1.3"},
	{"1.35", day(2027, time.February, 28), "3.10.1", ">=2.1.5"},
	{"1.36", day(2027, time.June, 28), "3.10.2", ">=2.2.0"},
	{"1.37", day(2027, time.October, 28), "3.10.2", ">=2.3.0"},
}

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// FindMinor returns the minor of a Kubernetes version, and whether Slipway accepts it.
func FindMinor(version string) (KubernetesMinor, bool) {
	i := slices.IndexFunc(KubernetesMinors, func(m KubernetesMinor) bool { return m.Name == Minor(version) })
	if i < 0 {
		return KubernetesMinor{}, false
	}
	return KubernetesMinors[i], true
}

// Pause is the tag of the sandbox image that a minor's kubeadm pulls.
func Pause(minor string) string {
	found, _ := FindMinor(minor)
	return found.Pause
}

// Recommends tells whether containerd recommends one of its releases for this minor.
func (m KubernetesMinor) Recommends(containerd string) bool {
	recommended, rangeErr := semver.NewConstraint(m.Containerd)
	release, releaseErr := semver.NewVersion(containerd)
	return rangeErr == nil && releaseErr == nil && recommended.Check(release)
}

// noticeDays is how long before its end a minor is warned of.
const noticeDays = 90

// Ended tells whether the minor gets no more fixes.
func (m KubernetesMinor) Ended(today time.Time) bool { return today.After(m.End) }

// EndIsNear tells whether the minor has ended, or ends within 90 days.
func (m KubernetesMinor) EndIsNear(today time.Time) bool {
	return !today.AddDate(0, 0, noticeDays).Before(m.End)
}

// TodayVariable may name a date in today's place, so that a report reads the same on any day.
const TodayVariable = "SLIPWAY_TODAY"

// Today is the start of the day by which a minor's end is judged.
func Today() (time.Time, error) {
	text := os.Getenv(TodayVariable)
	if text == "" {
		return day(time.Now().UTC().Date()), nil
	}
	today, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return today, fmt.Errorf("%s: %q is not a date; write one such as 2026-09-01, or unset it", TodayVariable, text)
	}
	return today, nil
}
