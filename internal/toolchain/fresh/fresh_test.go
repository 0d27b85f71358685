package fresh

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var program = map[string]string{
	"go.mod":        "module example.com/shop\n\ngo 1.24\n\n" + localLib,
	"main.go":       "package main\n\nimport \"example.com/shop/part\"\n\nfunc main() { print(part.Name()) }\n",
	"part/part.go":  "package part\n\nimport (\n_ \"embed\"\n\"example.com/lib\"\n)\n\n" + partBody,
	"part/name.txt": "old",
	"lib/go.mod":    "module example.com/lib\n\ngo 1.24\n",
	"lib/lib.go":    "package lib\n\n//go:noinline\nfunc Suffix() string { return \"\" }\n",
}

const localLib = "require example.com/lib v0.0.0\n\nreplace example.com/lib => ./lib\n"

const partBody = "//go:embed name.txt\nvar name string\n\nfunc Name() string { return name + lib.Suffix() }\n"

// checkout is a copy of the program with its binary.
type checkout struct {
	t           *testing.T
	dir, binary string
	said        []string
}

func newCheckout(t *testing.T) *checkout {
	t.Helper()
	t.Setenv("SLIPWAY_HOME", t.TempDir())
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	c := &checkout{t: t, dir: dir, binary: filepath.Join(dir, "bin", "shop")}
	c.write(program)
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-buildvcs=false", "-o", c.binary, ".")
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return c
}

func (c *checkout) write(files map[string]string) {
	for name, text := range files {
		path := filepath.Join(c.dir, name)
		require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(c.t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func (c *checkout) replacement() (string, error) {
	say := func(message string) { c.said = append(c.said, message) }
	return Replacement(c.t.Context(), Options{Binary: c.binary, Dir: c.dir, Say: say})
}

func (c *checkout) assertCurrent() {
	c.t.Helper()
	c.said = nil
	path, err := c.replacement()
	require.NoError(c.t, err)
	assert.Empty(c.t, path)
	assert.NotRegexp(c.t, "warning|Building", c.said)
}

func (c *checkout) assertRebuilt(want string) (path string) {
	c.t.Helper()
	path, err := c.replacement()
	require.NoError(c.t, err)
	require.NotEmpty(c.t, path)
	out, err := exec.CommandContext(c.t.Context(), path).CombinedOutput()
	require.NoError(c.t, err)
	assert.Equal(c.t, want, string(out))
	return path
}

func TestEachKindOfEditIsBuilt(t *testing.T) {
	c := newCheckout(t)
	for _, edit := range []struct{ file, text, want string }{
		{"part/name.txt", "new", "new"},
		{"lib/lib.go", strings.Replace(program["lib/lib.go"], `""`, `"er"`, 1), "newer"},
		{"added.go", "package main\n\nfunc init() { print(\"a \") }\n", "a newer"},
		{"main.go", "package main\n\nfunc main() { print(\"last\") }\n", "a last"},
	} {
		c.write(map[string]string{edit.file: edit.text})
		// A binary from a cache is younger than any file.
		later := time.Now().Add(time.Hour)
		require.NoError(t, os.Chtimes(c.binary, later, later))
		assert.Equal(t, c.binary, c.assertRebuilt(edit.want), edit.file)
		c.assertCurrent()
	}
}

func TestWhatIsAddedToAnEmbeddedFolderIsBuilt(t *testing.T) {
	c := newCheckout(t)
	c.write(map[string]string{
		"apps/shop/web.yaml": "",
		"main.go": "package main\n\nimport \"embed\"\n\n//go:embed apps\nvar apps embed.FS\n\n" +
			"func main() {\nfound, _ := apps.ReadDir(\"apps\")\nprint(len(found))\n}\n",
	})
	c.assertRebuilt("1")
	c.write(map[string]string{"apps/blog/web.yaml": ""})
	c.assertRebuilt("2")
}

func TestAFreshCloneKeepsItsBinary(t *testing.T) {
	c := newCheckout(t)
	c.dir = t.TempDir()
	c.write(program)
	c.assertCurrent()

	// What Go has said is kept, and holds through edits of what is not compiled.
	t.Setenv("PATH", "")
	c.write(map[string]string{"Pulumi.prod.yaml": "config: {}", "main_test.go": "package main"})
	c.assertCurrent()

	c.write(map[string]string{"part/name.txt": "new"})
	_, err := c.replacement()
	assert.ErrorContains(t, err, "was built from other source")
}

func TestABinaryOutsideTheCheckoutIsLeftAsItIs(t *testing.T) {
	c := newCheckout(t)
	c.dir = t.TempDir()
	c.assertCurrent()

	c.write(program)
	c.write(map[string]string{"part/name.txt": "new"})
	assert.NotEqual(t, c.binary, c.assertRebuilt("new"))
}

func TestSourceThatDoesNotCompileIsRefused(t *testing.T) {
	c := newCheckout(t)
	c.write(map[string]string{"added.go": "package main\n\nvar _ = missing\n"})
	_, err := c.replacement()
	assert.ErrorContains(t, err, "undefined: missing")
}

func TestWhatCannotBeToldIsSaid(t *testing.T) {
	c := newCheckout(t)
	t.Setenv("PATH", "")
	path, err := c.replacement()
	require.NoError(t, err)
	assert.Empty(t, path)

	c.write(map[string]string{"go.mod": "module example.com/other\n"})
	path, err = c.replacement()
	require.NoError(t, err)
	assert.Empty(t, path)

	require.Len(t, c.said, 2)
	assert.Contains(t, c.said[0], "it is not known whether")
	assert.Contains(t, c.said[1], "takes no notice of the Go source")
}
