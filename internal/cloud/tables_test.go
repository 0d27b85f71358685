package cloud

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
)

// These tests run for every cloud in the list, so a new cloud needs none of its own.

func TestEachRowAnswersEachQuestion(t *testing.T) {
	for _, table := range Tables() {
		assert.NoError(t, table.Check(), table.Name)
	}
}

// The test reads the source and runs no program, so it also finds a type that only a rare setting registers.
func TestEachRegisteredTypeHasARow(t *testing.T) {
	files := parseFolders(t, ".", "../../components")
	for _, table := range Tables() {
		hasRow := map[string]bool{}
		for typeToken := range table.Rows {
			hasRow[typeToken] = true
			hasRow[plan.Resource{Type: typeToken}.Kind()] = true
		}
		for name, file := range files {
			for _, registered := range registeredTypes(table.Package, name, file) {
				assert.True(t, hasRow[registered], "%s registers %s, which has no row in %s's table",
					name, registered, table.Name)
			}
		}
	}
}

// parseFolders returns the Go files in and under the folders, by path. It skips tests.
func parseFolders(t *testing.T, folders ...string) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	parse := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		files[filepath.ToSlash(name)] = file
		return err
	}
	for _, folder := range folders {
		require.NoError(t, filepath.WalkDir(folder, parse))
	}
	return files
}

// registeredTypes finds the three ways in which a file can register a type of a plugin. It returns a type token for a
// literal one. It returns a kind, such as Server, for a function NewServer in the cloud's sdk package, and for a call
// of NewServer in the plugin's official SDK.
func registeredTypes(plugin, name string, file *ast.File) []string {
	typeToken := regexp.MustCompile(`^"` + regexp.QuoteMeta(plugin) + `:[\w/.]+:[A-Z]\w*"$`)
	isBindings := path.Dir(name) == plugin+"/sdk"
	officialSDK := officialImports(plugin, file)

	var found []string
	addConstructor := func(function *ast.Ident) {
		kind, isConstructor := strings.CutPrefix(function.Name, "New")
		if isConstructor && kind != "Provider" {
			found = append(found, kind)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BasicLit:
			if typeToken.MatchString(node.Value) {
				found = append(found, strings.Trim(node.Value, `"`))
			}
		case *ast.FuncDecl:
			if isBindings {
				addConstructor(node.Name)
			}
		case *ast.SelectorExpr:
			if imported, isName := node.X.(*ast.Ident); isName && officialSDK[imported.Name] {
				addConstructor(node.Sel)
			}
		}
		return true
	})
	return found
}

// officialImports returns the names under which a file imports packages of a plugin's official SDK.
func officialImports(plugin string, file *ast.File) map[string]bool {
	names := map[string]bool{}
	for _, imported := range file.Imports {
		importPath, _ := strconv.Unquote(imported.Path.Value) // The parser has checked it.
		switch {
		case !strings.Contains(importPath, "/pulumi-"+plugin+"/"):
		case imported.Name != nil:
			names[imported.Name.Name] = true
		default:
			names[path.Base(importPath)] = true
		}
	}
	return names
}

func TestEachWayToRegisterATypeIsFound(t *testing.T) {
	const source = `package sdk
		import official "example.com/pulumi-ocean/sdk/v4/go/ocean"
		func NewDisk() {
			register("ocean:index/network:Network", "ocean:index/getImage:getImage", "other:index:Thing")
			official.NewDroplet(official.NewProvider(), errors.New("no"))
		}`
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	require.NoError(t, err)
	want := []string{"Disk", "ocean:index/network:Network", "Droplet"}
	assert.Equal(t, want, registeredTypes("ocean", "ocean/sdk/disk.go", file))
}
