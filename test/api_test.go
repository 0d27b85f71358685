package test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// exportedAPI has a line for each exported name, field and method that another module can import.
func exportedAPI(t *testing.T) []string {
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}",
		".", "./components/...")
	cmd.Dir = harness.Root
	out, err := cmd.Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", open)
	var lines []string
	for path := range exports {
		short, ours := strings.CutPrefix(path, "github.com/slipway-platform/slipway/")
		if !ours || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := compiled.Import(path)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			for _, line := range describe(pkg.Scope().Lookup(name)) {
				lines = append(lines, short+": "+line)
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// describe returns the lines for one name, which for a type include its methods and fields.
func describe(object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	byName := (*types.Package).Name
	if function, ok := object.(*types.Func); ok {
		// The names of parameters are left out, since no caller depends on them.
		s := function.Signature()
		bare := types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
		name := strings.ReplaceAll(function.FullName(), function.Pkg().Path(), function.Pkg().Name())
		return []string{name + " " + types.TypeString(bare, byName)}
	}
	named, isNamed := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return []string{types.ObjectString(object, byName)}
	}
	var lines []string
	for method := range named.Methods() {
		lines = append(lines, describe(method)...)
	}
	fields, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		return append(lines, types.ObjectString(object, byName))
	}
	for i := range fields.NumFields() {
		if field := fields.Field(i); field.Exported() {
			configKey := reflect.StructTag(fields.Tag(i)).Get("json")
			fieldType := types.TypeString(field.Type(), byName)
			line := fmt.Sprintf("field %s.%s %s %s", object.Name(), field.Name(), fieldType, configKey)
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return append(lines, "type "+object.Name()+" struct")
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var all []*types.Var
	for variable := range tuple.Variables() {
		all = append(all, types.NewParam(token.NoPos, nil, "", variable.Type()))
	}
	return types.NewTuple(all...)
}

func TestTheGoAPIOnlyGrows(t *testing.T) {
	t.Parallel()
	lines := exportedAPI(t)
	recorded, err := os.ReadFile("testdata/api.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(recorded)) {
		require.True(t, slices.Contains(lines, strings.TrimSpace(line)),
			"this is gone or has changed, which breaks programs that use it: %s", line)
	}
	assertGolden(t, "api.txt", strings.Join(lines, "\n")+"\n")
}
