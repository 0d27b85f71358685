package chart_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

func TestALookThatFailsIsNotTakenForNoRelease(t *testing.T) {
	const ofFlux = `{"items": [{"metadata": {"labels": {"version": "2", "status": "deployed"}}}]}`
	for name, test := range map[string]struct {
		status, failures int
		preview          bool
		wantErr          string
	}{
		"an API server that restarts is waited for": {
			status:   http.StatusServiceUnavailable,
			failures: 2,
		},
		"a refusal is an error": {
			status:   http.StatusForbidden,
			failures: 1,
			wantErr:  "history of release cilium",
		},
		"a preview asks once": {
			status:   http.StatusServiceUnavailable,
			failures: 1,
			preview:  true,
			wantErr:  "history",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				count := int(requests.Add(1))
				if count <= test.failures {
					w.WriteHeader(test.status)
					return
				}
				fmt.Fprint(w, ofFlux)
			}))
			defer api.Close()
			kubeconfig := fmt.Sprintf(`{"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": %q}}],
				"contexts": [{"name": "c", "context": {"cluster": "c"}}]}`, api.URL)
			ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{DryRun: test.preview})
			require.NoError(t, err)

			live, err := chart.Look(ctx, chart.Target{Kubeconfig: pulumi.String(kubeconfig)}, "kube-system", "cilium")
			if test.wantErr != "" {
				assert.ErrorContains(t, err, test.wantErr)
				return
			}
			require.NoError(t, err)
			assert.True(t, live.TakenOver)
		})
	}
}
