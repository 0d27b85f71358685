package dnshosts

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// checkEditing fails unless entries can be set, replaced and removed, and every other byte stays.
func checkEditing(t *testing.T, corefile, imported string) (edited bool) {
	t.Helper()
	edit := func(text string, hosts map[string]string) (string, error) {
		files := map[string]map[string]string{customConfigMap: {"a.override": imported}}
		return withHosts(text, hosts, &imports{files: files})
	}
	first, err := edit(corefile, map[string]string{"a.example": "192.0.2.1"})
	if err != nil {
		return false
	}
	require.Contains(t, first, "192.0.2.1 a.example\n")

	hosts := map[string]string{"b.example": "192.0.2.2"}
	second, err := edit(first, hosts)
	require.NoError(t, err)
	direct, err := edit(corefile, hosts)
	require.NoError(t, err)
	require.Equal(t, direct, second)

	restored, err := edit(second, nil)
	require.NoError(t, err)
	require.Equal(t, corefile, restored)
	return true
}

func TestAnyCorefileIsEditedWithoutLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	lines := []string{
		".:53 {", ". { # all", "dns://.:5353 {", "a.example:53 {", "}", "}", "\terrors", "  hosts {", "# hosts {",
		"(a) {", "import a", "import custom/*.override", "forward . 192.0.2.53 {", "", "  ",
	}
	edited := 0
	for range 1000 {
		var corefile strings.Builder
		for range random.IntN(10) {
			corefile.WriteString(lines[random.IntN(len(lines))] + []string{"\n", "\r\n"}[random.IntN(2)])
		}
		if checkEditing(t, corefile.String(), lines[random.IntN(len(lines))]) {
			edited++
		}
	}
	require.Greater(t, edited, 300)
}

func FuzzCorefile(f *testing.F) {
	f.Add("(a) {\n  log\n}\n.:53 {\n  import a\n  import custom/*.override\n  forward . b {\n  }\n}\n", "import a")
	f.Fuzz(func(t *testing.T, corefile, imported string) {
		// A ConfigMap holds only UTF-8, and the marks are Slipway's own.
		if utf8.ValidString(corefile) && utf8.ValidString(imported) && !strings.Contains(corefile, begin) {
			checkEditing(t, corefile, imported)
		}
	})
}
