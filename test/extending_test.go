package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/acme"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// overlay has the text of files that the compiler reads in place of the checkout's, by their path in it.
type overlay map[string]string

// insert puts text into a file, before the last place where anchor stands.
func (o overlay) insert(t *testing.T, path, anchor, text string) {
	t.Helper()
	if o[path] == "" {
		data, err := os.ReadFile(filepath.Join(harness.Root, path))
		require.NoError(t, err)
		o[path] = string(data)
	}
	at := strings.LastIndex(o[path], anchor)
	require.NotEqual(t, -1, at, "%s has no %q", path, anchor)
	o[path] = o[path][:at] + text + o[path][at:]
}

func (o overlay) addImport(t *testing.T, path, pkg string) {
	t.Helper()
	o.insert(t, path, "\t\""+modulePrefix, "\t\""+modulePrefix+pkg+"\"\n")
}

// build compiles the slipway command, and returns its path.
func (o overlay) build(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	harness.WriteFiles(t, dir, o)
	replace := map[string]string{}
	for path := range o {
		replace[filepath.Join(harness.Root, path)] = filepath.Join(dir, path)
	}
	listing, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	harness.WriteFiles(t, dir, map[string]string{"overlay.json": string(listing)})

	binary := filepath.Join(dir, "slipway")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags", "-w -s",
		"-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, ".")
	build.Dir = harness.Root
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return binary
}

var codeBlock = regexp.MustCompile("(?s)```\\w+\n(.*?)```")

// blockOf returns the first block of code on a page that starts with the given text.
func blockOf(t *testing.T, page, start string) string {
	t.Helper()
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if strings.HasPrefix(block[1], start) {
			return block[1]
		}
	}
	require.FailNow(t, "the page has no such block", start)
	return ""
}

const acmeFile = "components/acme/acme.go"

// withAcme follows the guide's steps for a cloud, up to its table.
func withAcme(t *testing.T, page string) overlay {
	t.Helper()
	files := overlay{acmeFile: blockOf(t, page, "// File: "+acmeFile)}
	files.addImport(t, "main.go", "components/acme")
	files.insert(t, "main.go", "\tkubernetes, err := cluster.New", blockOf(t, page, "if cfg.Cluster.Provider"))
	return files
}

func TestRebuildOfAnOwnCloud(t *testing.T) {
	t.Parallel()
	files := withAcme(t, readDoc(t, "extending.md"))
	// This is the mistake that the guide warns of.
	files[acmeFile] = strings.Replace(files[acmeFile], `pulumi.IgnoreChanges([]string{"image"}),`, "", 1)
	world := hosts.New(t)
	env := append(world.Proxy(t), acme.Start(t, world)...)
	p := harness.NewProject(t, "prod", "")
	p.Binary = files.build(t)
	p.Env = append(p.Env, env...)
	configure := func(servers string) {
		p.Configure(`slipway:cluster:
  provider: cloud
  cni: none
  kubeadm: {approver: false, timeout: 40s}
  pools: {control: {role: control-plane, count: 3}, apps: {count: 2}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
servers:acme: {unprotected: true, ` + servers + "}")
	}

	configure("")
	p.Run("up", "--yes")
	p.Run("up", "--yes").AssertEmpty(t)
	// From here on, the world fails the test if a server stops undrained, or too many are out of service.
	world.Expect(1, "control-1", "control-2", "control-3", "apps-1", "apps-2")

	configure("size: large")
	world.Log()
	p.Run("up", "--yes")
	assert.Len(t, only(world.Log(), " stop$"), 5)

	configure("size: large, image: ubuntu")
	assert.Contains(t, p.Fail("preview", "--fail-on", "refusal"), "would be replaced all at once")
	assert.Contains(t, p.Fail("up", "--yes"), "would be replaced all at once")
	assert.Empty(t, world.Log())

	configure("size: large, image: ubuntu, generation: 2")
	p.Run("up", "--yes")
	assert.Len(t, only(world.Log(), " join$"), 5)
	assert.Len(t, world.Voters(), 3)

	p.Run("destroy", "--yes")
	assert.Empty(t, p.State())
}

func TestTheStepsOfTheGuideToExtending(t *testing.T) {
	t.Parallel()
	page := readDoc(t, "extending.md")
	files := withAcme(t, page)
	for _, path := range []string{"components/podinfo/podinfo.go", "internal/cloud/acme/table.go"} {
		files[path] = blockOf(t, page, "// File: "+path)
	}
	files.addImport(t, "main.go", "components/podinfo")
	files.insert(t, "main.go", "\treturn nil\n", blockOf(t, page, "_, err = podinfo.New"))
	files.addImport(t, "internal/cloud/cloud.go", "internal/cloud/acme")
	files.insert(t, "internal/cloud/cloud.go", "\t{table: ", blockOf(t, page, "{table: acme"))

	p := harness.NewProject(t, "acme", "")
	p.Binary = files.build(t)
	stack := blockOf(t, page, "config:")
	base := p.WriteFile("base.yaml", stack)
	p.WriteFile("Pulumi.acme.yaml", stack)
	report := p.Run("plan")
	assert.Contains(t, report, "podinfo-release")
	assert.Contains(t, report, "Estimated cost: 62.00 EUR a month")

	p.WriteFile("Pulumi.acme.yaml", strings.Replace(stack, "apps: {count: 2}", "apps: {count: 1}", 1))
	report = p.Run("plan", "--base-config-file", base)
	assert.Regexp(t, `\[data\].*apps-2`, report)
	assert.Contains(t, report, "a change of -10.00")
}

// The main.go of each release must make the same resources as today's, though it lacks the later arguments.
func TestTheProgramOfAReleaseStillWorks(t *testing.T) {
	t.Parallel()
	programs, err := filepath.Glob("testdata/releases/*/main.go")
	require.NoError(t, err)
	require.NotEmpty(t, programs)
	for _, program := range programs {
		source, err := os.ReadFile(program)
		require.NoError(t, err)
		released := overlay{"main.go": string(source)}.build(t)
		stacks, err := filepath.Glob(filepath.Join(harness.Root, "test", filepath.Dir(program), "Pulumi.*.yaml"))
		require.NoError(t, err)
		require.NotEmpty(t, stacks)
		for _, stack := range stacks {
			assert.JSONEq(t, snapshotBy(t, harness.Binary, stack), snapshotBy(t, released, stack), stack)
		}
	}
}

func snapshotBy(t *testing.T, binary, stackFile string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, "plan-snapshot", "prod", stackFile)
	cmd.Dir = harness.Root
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func TestAProgramThatPanicsStopsUpBeforeAStackIsMade(t *testing.T) {
	t.Parallel()
	files := overlay{}
	files.insert(t, "main.go", "\treturn nil\n", `panic("a mistake after the last component")`+"\n")
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Binary = files.build(t)
	assert.Contains(t, p.Fail("up"), "a mistake after the last component")
	assert.NoFileExists(t, filepath.Join(p.Dir, ".pulumi/stacks/slipway/sandbox.json"))
}

func TestAnEditOfAUsersChartIsDeployed(t *testing.T) {
	t.Parallel()
	files := overlay{}
	files.addImport(t, "main.go", "components/helmchart")
	files.insert(t, "main.go", "\treturn nil\n", `_, err = helmchart.New(ctx, "notes", &helmchart.Args{
		Cluster:   kubernetes.Info,
		Folder:    "charts/notes",
		Namespace: pulumi.String("default"),
	}, kubernetes.Inside())
	if err != nil {
		return err
	}
`)
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Binary = files.build(t)
	p.WriteFile("charts/notes/Chart.yaml", "{apiVersion: v2, name: notes, version: 0.1.0}")
	for _, name := range []string{"first", "second"} {
		p.WriteFile("charts/notes/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: "+name)
		p.Run("up")
		assert.True(t, p.Objects().Has("v1", "ConfigMap", "default", name), name)
	}
	p.Run("up").AssertEmpty(t)
}
