package downloads

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheListingHoldsOnlyWholeReleases(t *testing.T) {
	var lines strings.Builder
	for line := range strings.Lines(listing) {
		if !strings.HasPrefix(line, "#") {
			lines.WriteString(line)
		}
	}
	assert.Equal(t, pinned().String(), lines.String())
	seen := map[string]string{}
	for path, sum := range pinned() {
		assert.NotContains(t, seen, sum, "%s has the checksum of %s", path, seen[sum])
		seen[sum] = path
	}
}

func TestTheDefaultsArePinnedAndFitEveryMinor(t *testing.T) {
	for _, arch := range Architectures {
		for _, path := range Paths("1.35", arch) {
			assert.NotEmpty(t, Checksum(path), path)
		}
	}
	for _, minor := range KubernetesMinors {
		assert.True(t, minor.Recommends(Containerd.Patch(DefaultContainerd)), minor.Name)
	}
}

func TestReleasesNeedEveryFileButNoEarlierPatch(t *testing.T) {
	sums := Checksums{}
	for _, version := range []string{"1.35.12", "1.35.2", "1.35.13"} {
		for _, path := range Kubernetes.Files(version) {
			sums[path] = "sum"
		}
	}
	delete(sums, Kubernetes.Paths("1.35.13", "arm64")["kubelet"])
	found := sums.Releases(Kubernetes)
	require.Len(t, found, 2)
	assert.Equal(t, []string{"1.35.2", "1.35.12"}, []string{found[0].String(), found[1].String()})
	assert.Empty(t, sums.Releases(Runc))
}

func TestPatch(t *testing.T) {
	for version, want := range map[string]string{"1.33": "1.33.13", "1.33.4": "1.33.4", "1.3": "1.3.0", "1.99": "1.99.0"} {
		assert.Equal(t, want, Patch(version))
	}
}
