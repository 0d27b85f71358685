package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestDependencyUpdatesCoverEveryPin(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(harness.Root, ".github", "renovate.json"))
	require.NoError(t, err)
	var settings struct {
		CustomManagers []struct{ ManagerFilePatterns, MatchStrings []string }
	}
	require.NoError(t, json.Unmarshal(data, &settings))
	covered := map[string]bool{}
	for _, manager := range settings.CustomManagers {
		pin := regexp.MustCompile(manager.MatchStrings[0])
		for _, pattern := range manager.ManagerFilePatterns {
			files, _ := filepath.Glob(filepath.Join(harness.Root, pattern))
			if strings.HasPrefix(pattern, "docs/") {
				continue // The docs only hold copies of the pins.
			}
			for _, file := range files {
				text, err := os.ReadFile(file)
				require.NoError(t, err)
				for _, m := range pin.FindAllStringSubmatch(string(text), -1) {
					covered[m[pin.SubexpIndex("depName")]+":"+m[pin.SubexpIndex("currentValue")]] = true
				}
			}
		}
	}
	for _, pin := range harness.Pins {
		assert.True(t, covered[pin.Name+":"+pin.Version], pin.Name)
	}
	image := regexp.MustCompile(`"(?:image|pinnedImage)":"([^"@]+:[^"@]+)`)
	seen := 0
	configs := []string{production, "slipway:cluster: {provider: kind}", chartless{token: tunnelToken("a")}.String()}
	for _, config := range configs {
		resources, err := json.Marshal(planOf(t, config).Resources)
		require.NoError(t, err)
		for _, m := range image.FindAllStringSubmatch(string(resources), -1) {
			seen++
			assert.True(t, covered[m[1]], m[1])
		}
	}
	assert.GreaterOrEqual(t, seen, 10)
}
