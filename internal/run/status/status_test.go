package status

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

func TestRunLeavesBehindACheckThatIgnoresItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	deaf := func(context.Context) []Line {
		<-t.Context().Done()
		return nil
	}
	late := func(ctx context.Context) []Line {
		<-ctx.Done()
		return []Line{good("a", "late")}
	}
	twice := always(good("b", "twice"))

	report := Run(ctx, deaf, late, twice, twice)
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
	report, err := Of(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, Report{Lines: []Line{bad("API", "the stack has no cluster yet", "Run `slipway up`.")}}, report)
}

func TestAProgramWithoutAClusterGetsNoReport(t *testing.T) {
	_, err := Of(t.Context(), []apitype.ResourceV3{{Type: "cloud:index:Bucket", Custom: true}})
	assert.ErrorIs(t, err, engine.ErrUnknownCluster)
}

func TestKubeletVersionsAreListedOldestFirst(t *testing.T) {
	assert.Equal(t, "v1.35.9, v1.35.10", distinctVersions([]string{"v1.35.10", "v1.35.9", "v1.35.10"}))
}
