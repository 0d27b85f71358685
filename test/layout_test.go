package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

const modulePrefix = "github.com/slipway-platform/slipway/"

func readDoc(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(harness.Root, "docs", name))
	require.NoError(t, err)
	return string(page)
}

var folderRow = regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|")

func TestImportsFollowTheArchitecture(t *testing.T) {
	t.Parallel()
	var folders []string
	for _, row := range folderRow.FindAllStringSubmatch(readDoc(t, "architecture.md"), -1) {
		folders = append(folders, row[1])
	}
	rowOf := func(pkg string) int {
		return slices.IndexFunc(folders, func(folder string) bool {
			return strings.HasPrefix(pkg+"/", modulePrefix+folder+"/")
		})
	}

	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"./cli/...", "./components/...", "./config/...", "./internal/...", "./provider/...")
	list.Dir = harness.Root
	out, err := list.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg, imports := fields[0], fields[1:]
		// Only tests import this helper, which gives them the table of every cloud.
		if pkg == modulePrefix+"internal/plan/plantest" {
			continue
		}
		require.NotEqual(t, -1, rowOf(pkg), "docs/architecture.md has no row for %s", pkg)
		for _, imported := range imports {
			if strings.HasPrefix(imported, modulePrefix) {
				assert.GreaterOrEqual(t, rowOf(imported), rowOf(pkg), "%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}
