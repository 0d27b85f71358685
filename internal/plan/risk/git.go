package risk

import (
	"net/url"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// findGitMoves leaves to the keys what they explain, since they know the repository, the branch and the path.
func (f *finder) findGitMoves() {
	if slices.ContainsFunc(f.Unexplained(), movesFluxSource) && slices.ContainsFunc(f.After, prunes) {
		f.add(Data, "Flux follows another place in Git, and deletes what it applied before and does not find there.")
	}
}

func movesFluxSource(c change.Change) bool {
	switch c.Resource.Kind() {
	case "GitRepository":
		return c.Touches("spec.ref") || slices.ContainsFunc(c.Fields, isOtherRepository)
	case "Kustomization":
		return c.Touches("spec.path")
	}
	return false
}

func isOtherRepository(field change.Field) bool {
	if field.Path.String() != "spec.url" {
		return false
	}
	before, _ := field.Before.(string)
	after, _ := field.After.(string)
	return repositoryOf(before) == "" || repositoryOf(before) != repositoryOf(after)
}

// repositoryOf returns what is the same in all URLs of a repository, or "" for a text that is no URL.
func repositoryOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	path := strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git")
	return strings.ToLower(parsed.Hostname()) + "/" + path
}

func prunes(r plan.Resource) bool {
	type kustomization struct {
		Spec struct{ Prune bool }
	}
	return r.Kind() == "Kustomization" && plan.Inputs[kustomization](r).Spec.Prune
}
