package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func reportOf(t *testing.T, stack string, set *change.Set) *Report {
	t.Helper()
	prices, err := cost.ReadTable("")
	require.NoError(t, err)
	set.Tables = plan.Tables{plantest.Sample}
	return New(stack, set, prices)
}

func component(typeToken, name string) plan.Resource {
	return plan.Resource{URN: name, Type: typeToken, Name: name, Options: plan.Options{Component: true}}
}

func childOf(parent plan.Resource, typeToken string) plan.Resource {
	child := plantest.Resource(typeToken, parent.Name, "")
	child.Options.Parent = parent.URN
	return child
}

// splitMarkdown returns the text outside of code blocks, and the picture.
func splitMarkdown(t *testing.T, markdown string) (string, string) {
	t.Helper()
	var prose, picture strings.Builder
	openBlock := ""
	for line := range strings.Lines(markdown) {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence:
			require.NotEqual(t, openBlock == "", language == "", "only an opening fence has a language: %s", line)
			openBlock = language
		case openBlock == "":
			prose.WriteString(line)
		case openBlock == "mermaid":
			picture.WriteString(line)
		}
	}
	return prose.String(), picture.String()
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = "x\n```\n</details> <img src=x> [a](http://e.example) @team #1 | \"]; click a \x1b[2J"
	parent := component("slipway:index:Ingress", markup)
	server := childOf(parent, plantest.SampleServer)
	server.Inputs = map[string]any{"size": markup}
	field := change.Field{Path: []any{markup}, After: markup}
	report := reportOf(t, markup, &change.Set{
		Before:   []plan.Resource{parent, server},
		After:    []plan.Resource{parent, server},
		Changes:  []change.Change{{URN: server.URN, Action: change.Replace, Resource: server, Fields: []change.Field{field}}},
		Warnings: []string{markup},
		Refusals: []string{markup},
	})

	assert.NotContains(t, report.text(), "\x1b")
	prose, picture := splitMarkdown(t, report.markdown(MaxBytes))
	assert.Contains(t, prose, "&lt;img src=x&gt;")
	assert.Equal(t, 1, strings.Count(prose, "</details>"))
	assert.NotRegexp(t, `<img|[^\\]\]\(|http://|@team|[^&]#1|[^\\]\| "`, prose)
	assert.Regexp(t, `(?m)^  c1\["[^"<\x60]+"\]$`, picture)
}

func TestALargerPlanWithoutAPriceDoesNotShowAsCheaper(t *testing.T) {
	servers := func(size string) []plan.Resource {
		return []plan.Resource{
			plantest.Resource(plantest.SampleServer, "a", "size: small"),
			plantest.Resource(plantest.SampleServer, "b", "size: "+size),
		}
	}
	report := reportOf(t, "prod", &change.Set{Before: servers("large"), After: servers("huge")})
	assert.Equal(t, "Estimated cost: unknown, as unpriced items change.", report.costHeadline())
}

func TestAnUnknownTypeIsNeitherFreeNorFine(t *testing.T) {
	network := plantest.Resource(plantest.SampleNetwork, "n", "")
	droplet := plantest.Resource(plantest.ForeignServer, "a", "")
	set := change.New(&plan.Plan{Resources: []plan.Resource{droplet}})
	text := reportOf(t, "prod", set).text()
	assert.Contains(t, text, "Estimated cost: unknown, as these resources are not priced.")
	assert.Contains(t, text, "Not judged:\n  Slipway does not know the types of these: Droplet a.")

	set.Before = []plan.Resource{network}
	assert.NotContains(t, reportOf(t, "prod", set).markdown(MaxBytes), "No risk found.")
}

func TestAnyCloudsServersAreDrawnOutsideOfKubernetes(t *testing.T) {
	servers := component("acme:index:Servers", "servers")
	cluster := component("slipway:index:Cluster", "cluster")
	resources := []plan.Resource{
		servers, childOf(servers, plantest.SampleServer),
		cluster, childOf(cluster, "kubernetes:core/v1:Namespace"),
	}
	const want = `flowchart LR
  c1["servers"]
  subgraph Kubernetes
  c2["cluster"]
  end
  c1 -->|run| c2
`
	assert.Equal(t, want, reportOf(t, "prod", &change.Set{After: resources}).picture())
}

func TestTheVerdictAndTheFolding(t *testing.T) {
	ingress := component("slipway:index:Ingress", "ingress")
	pods := childOf(ingress, "kubernetes:apps/v1:Deployment")
	pods.URN = "slipway:index:Ingress$" + pods.URN
	wait := childOf(ingress, protocol.RolloutType)
	resources := []plan.Resource{ingress, pods, wait}
	updating := func(fields ...change.Field) *change.Set {
		return &change.Set{Before: resources, After: resources, Changes: []change.Change{
			{URN: pods.URN, Action: change.Update, Resource: pods, Fields: fields},
			{URN: wait.URN, Action: change.Update, Resource: wait},
		}}
	}
	replicas := change.Field{Path: []any{"replicas"}, Before: 2, After: 3}
	keys := change.Keys{
		Edits:  []edit.Edit{{Key: "ingress.replicas", Before: "2", After: "3", Verdict: edit.Harmless}},
		Effect: updating(replicas),
	}

	set := updating(replicas)
	set.Keys = keys
	routine := reportOf(t, "prod", set)
	assert.Empty(t, routine.Meets([]string{"not-judged"}))
	assert.Regexp(t, `(?s)^Edits:\n  ingress.replicas: 2 -> 3\n.*No risk found\.`, routine.text())
	assert.NotRegexp(t, `Rollout| replicas:`, routine.text())
	routine.Details = true
	assert.Regexp(t, `(?s) replicas: 2 -> 3.*Rollout`, routine.text())

	image := change.Field{Path: []any{"image"}, Before: "a", After: "b"}
	checksum := change.Field{Path: []any{"checksum/secret"}, Before: "0f0f", After: "1e1e"}
	set = updating(replicas, image, checksum)
	set.Keys = keys
	mixed := reportOf(t, "prod", set)
	assert.Equal(t, []string{"not-judged"}, mixed.Meets([]string{"not-judged"}))
	assert.Contains(t, mixed.text(), `image: "a" -> "b"`)
	assert.NotContains(t, mixed.text(), "1e1e")
	for _, format := range Formats {
		text, err := mixed.Render(format, MinBytes)
		require.NoError(t, err)
		assert.Contains(t, text, "key explains these changes: Deployment ingress.", format)
		assert.NotContains(t, text, "No risk found", format)
	}
}
