// Package keys declares what a change to each key of the stack file can do, and judges the edits between two configs.
package keys

import (
	"reflect"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// Judge lists the edits that lead from one config to another, in the order of the config reference. Both configs must
// have their defaults filled in.
func Judge(_, _ string, before, after *config.Stack) []edit.Edit {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return []edit.Edit{{Key: config.Namespace, Verdict: edit.NotJudged}}
}
