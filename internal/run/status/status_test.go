package status

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunLeavesBehindACheckThatIgnoresItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	deaf := func(context.Context) []Line { <-t.Context().Done(); return nil }
	late := func(ctx context.Context) []Line { <-ctx.Done(); return []Line{good("a", "late")} }
	report := Run(ctx, deaf, late, saying(good("b", "twice")), saying(good("b", "twice")))
	assert.False(t, report.OK)
	require.Len(t, report.Lines, 3)
	assert.Equal(t, []Line{good("a", "late"), good("b", "twice")}, report.Lines[:2])
	assert.Equal(t, "1 of 4 checks did not end in time", report.Lines[2].Detail)
}

func TestTableMasksSecretsAndKeepsItsRows(t *testing.T) {
	report := Report{Lines: []Line{good("API", "ready"), bad("Flux", "git refused\n\tpassword-and-more", "Mend it.")}}
	var text strings.Builder
	require.NoError(t, report.Without([]string{"git", "password", "password-and-more\n"}).WriteText(&text))
	assert.Equal(t, `CHECK  STATE  DETAIL
API    ok     ready
Flux   BAD    git refused [secret]
              Next: Mend it.
`, text.String())
}

func TestAStackWithoutAClusterIsBad(t *testing.T) {
	assert.Equal(t, Report{Lines: []Line{bad("API", "the stack has no cluster yet", "Run `slipway up`.")}}, Run(t.Context(), Cluster(nil)...))
}
