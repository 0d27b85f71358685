package plan_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/cloud"
)

// What these packages need to know about a cloud belongs in that cloud's table.
func TestNoFileNamesACloud(t *testing.T) {
	folder := os.DirFS(".")
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		if err != nil {
			return err
		}
		text := strings.ToLower(string(data))
		for _, table := range cloud.Tables() {
			// A name may also be an ordinary word or a part of one, so only whole words count.
			word := regexp.MustCompile(`\b` + regexp.QuoteMeta(table.Package) + `\b`)
			assert.False(t, word.MatchString(text), "%s names %s", path, table.Name)
		}
		return nil
	})
	require.NoError(t, err)
}
