package compare

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/gitbase"
)

// unreadInput is a key that names files whose content is in no resource's inputs, so that no change shows an edit.
type unreadInput struct {
	key   string
	paths []string
}

func unreadInputs(settings *config.Stack, resources []plan.Resource) []unreadInput {
	if settings == nil {
		return nil
	}
	var inputs []unreadInput
	if folder := settings.GitOps.KustomizationPath; folder != "" && settings.GitOps.On() {
		inputs = append(inputs, unreadInput{key: "gitops.kustomizationPath", paths: []string{folder}})
	}
	if folder := settings.Charts.Dir; folder != "" {
		inputs = append(inputs, unreadInput{key: "charts.dir", paths: chartsIn(folder, resources)})
	}
	return inputs
}

// chartsIn lists the charts of a folder that the stack installs.
func chartsIn(folder string, resources []plan.Resource) []string {
	var charts []string
	for _, r := range resources {
		chart, _ := r.Inputs["chart"].(string)
		if r.Class() == "kubernetes:Release" && filepath.Dir(chart) == filepath.Clean(folder) {
			charts = append(charts, chart)
		}
	}
	return charts
}

// unreadEdits has an edit that is not judged for each input whose files differ from those of a revision.
func unreadEdits(ctx context.Context, tree *gitbase.Tree, inputs []unreadInput) ([]edit.Edit, error) {
	var edits []edit.Edit
	for _, input := range inputs {
		var files []string
		for _, path := range input.paths {
			changed, err := tree.ChangedIn(ctx, path)
			if err != nil {
				return nil, err
			}
			files = append(files, changed...)
		}
		if len(files) > 0 {
			reason := "Files differ in this folder, and a plan does not judge them: " + listFiles(files) + "."
			edits = append(edits, edit.Edit{Key: input.key, Verdict: edit.NotJudged, Unknown: reason})
		}
	}
	return edits, nil
}

func listFiles(files []string) string {
	const shown = 5
	if len(files) <= shown {
		return strings.Join(files, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(files[:shown], ", "), len(files)-shown)
}

// withUnread adds the edits of files, apart from those whose key is already listed as not judged.
func withUnread(edits, unread []edit.Edit) []edit.Edit {
	for _, ofFiles := range unread {
		isListed := func(e edit.Edit) bool { return e.Key == ofFiles.Key && e.Verdict == edit.NotJudged }
		if !slices.ContainsFunc(edits, isListed) {
			edits = append(edits, ofFiles)
		}
	}
	return edits
}
