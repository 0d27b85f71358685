package downloads

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
)

// A KubernetesMinor is a minor release of Kubernetes that Slipway accepts.
type KubernetesMinor struct {
	// Name is the version without a patch number, such as "1.35".
	Name string
	// End is the last day on which it gets fixes, from kubernetes.io/releases.
	End time.Time
	// Pause is the tag of the sandbox image that its kubeadm pulls.
	Pause string
	// Containerd is the range of releases from 2.0 on that containerd's RELEASES.md recommends for it.
	Containerd string
}

// KubernetesMinors lists the accepted minors, from the oldest.
var KubernetesMinors = []KubernetesMinor{
	{Name: "1.33", End: day(2026, time.June, 28), Pause: "3.10", Containerd: ">=2.0.4"},
	{Name: "1.34", End: day(2026, time.October, 27), Pause: "3.10.1", Containerd: "~2.0.6 || >=2.1.3"},
	{Name: "1.35", End: day(2027, time.February, 28), Pause: "3.10.1", Containerd: ">=2.1.5"},
	{Name: "1.36", End: day(2027, time.June, 28), Pause: "3.10.2", Containerd: ">=2.2.0"},
	{Name: "1.37", End: day(2027, time.October, 28), Pause: "3.10.2", Containerd: ">=2.3.0"},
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

// Pause returns the tag of the sandbox image that a minor's kubeadm pulls, or "" for a minor that is not accepted.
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

// noticeDays is how many days before a minor's end the warnings start.
const noticeDays = 90

// Ended tells whether the minor gets no more fixes.
func (m KubernetesMinor) Ended(today time.Time) bool { return today.After(m.End) }

// EndIsNear tells whether the minor has ended, or ends within 90 days.
func (m KubernetesMinor) EndIsNear(today time.Time) bool {
	return !today.AddDate(0, 0, noticeDays).Before(m.End)
}

// TodayVariable is the environment variable that overrides today's date, so that a report reads the same on any day.
const TodayVariable = "SLIPWAY_TODAY"

// Today returns the start of the current day in UTC, or of the day in [TodayVariable].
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
