package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
)

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "x\n```\n</details> <img src=x> [a](http://e.example) @team #1 | \"]; click a \x1b[2J"
	component := plan.Resource{URN: "c", Type: "slipway:index:Ingress", Name: hostile, Options: plan.Options{Component: true}}
	server := plan.Resource{
		URN: "s", Type: "upcloud:index/server:Server", Name: hostile, Inputs: map[string]any{"plan": hostile}, Options: plan.Options{Parent: "c"},
	}
	all := []plan.Resource{component, server}
	prices, err := cost.ReadTable("")
	require.NoError(t, err)
	r := New(hostile, &change.Set{
		Before: all, After: all, Warnings: []string{hostile}, Refusals: []string{hostile},
		Changes: []change.Change{{URN: "s", Action: change.Replace, Resource: server, Fields: []change.Field{{Path: []any{hostile}, After: hostile}}}},
	}, prices)

	assert.NotContains(t, r.text(), "\x1b")
	var prose, picture strings.Builder
	block := ""
	for line := range strings.Lines(r.markdown(MaxBytes)) {
		switch fence, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case isFence:
			require.NotEqual(t, block == "", fence == "", "a block opens with a language and closes without: %s", line)
			block = fence
		case block == "":
			prose.WriteString(line)
		case block == "mermaid":
			picture.WriteString(line)
		}
	}
	assert.Contains(t, prose.String(), "&lt;img src=x&gt;")
	assert.Equal(t, 1, strings.Count(prose.String(), "</details>"))
	assert.NotRegexp(t, `<img|[^\\]\]\(|http://|@team|[^&]#1|[^\\]\| "`, prose.String())
	assert.Regexp(t, `(?m)^  c1\["[^"<\x60]+"\]$`, picture.String())
}

func TestALargerPlanWithoutAPriceDoesNotShowAsCheaper(t *testing.T) {
	servers := func(size string) []plan.Resource {
		return []plan.Resource{
			{URN: "a", Type: "upcloud:index/server:Server", Inputs: map[string]any{"plan": "PREMIUM-2xCPU-4GB"}},
			{URN: "b", Type: "upcloud:index/server:Server", Inputs: map[string]any{"plan": size}},
		}
	}
	prices, err := cost.ReadTable("")
	require.NoError(t, err)
	r := New("prod", &change.Set{Before: servers("PREMIUM-4xCPU-8GB"), After: servers("PREMIUM-8xCPU-32GB")}, prices)
	assert.Equal(t, "Estimated cost: unknown, as unpriced items change.", r.costHeadline())
}
