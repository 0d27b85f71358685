package risk

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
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
	return !edit.IsSameRepository(before, after)
}

func prunes(r plan.Resource) bool {
	type kustomization struct {
		Spec struct{ Prune bool }
	}
	return r.Kind() == "Kustomization" && plan.Inputs[kustomization](r).Spec.Prune
}
