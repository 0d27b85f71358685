package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/plan"
)

func TestARowMustAnswerEachQuestion(t *testing.T) {
	tests := map[string]func(row *plan.Row){
		"ReplacedBy is not set":       func(row *plan.Row) { row.ReplacedBy = nil },
		"Loss is not set":             func(row *plan.Row) { row.Loss = 0 },
		"Bills is not set":            func(row *plan.Row) { row.Bills = nil },
		"Exposes is not set":          func(row *plan.Row) { row.Exposes = nil },
		"Server.NameInput is not set": func(row *plan.Row) { row.Loss = plan.LosesServer },
		`"a[" is no property path`:    func(row *plan.Row) { row.RestartedBy = []string{"a["} },
	}
	for problem, spoil := range tests {
		row := plan.Harmless()
		table := plan.Table{Name: "Sample", Package: "sample", Rows: map[string]plan.Row{"sample:index:Thing": row}}
		assert.NoError(t, table.Check())

		spoil(&row)
		table.Rows["sample:index:Thing"] = row
		assert.ErrorContains(t, table.Check(), "sample:index:Thing: "+problem)
	}
}
