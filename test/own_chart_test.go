package test

import (
	"context"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/chart/charttest"
	"github.com/slipway-platform/slipway/test/harness"
)

// mirrorWithNotes serves a stand-in chart under the name and version that test/standin/ownchart asks for.
func mirrorWithNotes(t *testing.T) *charttest.Server {
	t.Helper()
	dir := t.TempDir()
	standIn := filepath.Join(harness.StandInCharts(t).Dir, chart.Traefik.Name)
	require.NoError(t, os.Rename(standIn, filepath.Join(dir, "notes")))
	harness.WriteFiles(t, dir, map[string]string{"notes/Chart.yaml": "{apiVersion: v2, name: notes, version: 1.0.0}"})
	mirror := charttest.NewServer(t)
	mirror.Publish("notes", "1.0.0", charttest.Pack(t, dir))
	return mirror
}

func TestAUsersChartGetsTheMirrorRecoveryAndExplainedTimeouts(t *testing.T) {
	t.Parallel()
	mirror := mirrorWithNotes(t)
	p := harness.NewProject(t, "sandbox", harness.BareSandbox+"\nslipway:charts: {mirror: "+mirror.Host+"/mirror}")
	// The program holds the planted secret, so it stays out of the folder that is searched for leaks.
	p.Binary = filepath.Join(t.TempDir(), "ownchart")
	require.NoError(t, harness.Build(t.Context(), "./test/standin/ownchart", p.Binary))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw})
	base := slices.Concat(p.Env, []string{
		"SLIPWAY_HOME=" + homeWithoutCharts(t),
		"SSL_CERT_FILE=" + p.WriteFile("ca.crt", string(authority)),
	})
	setEnv := func(variables ...string) { p.Env = slices.Concat(base, variables) }

	setEnv("OWN_TIMEOUT=5s", "OWN_UNSCHEDULABLE=1")
	assert.Regexp(t, `pod notes/notes-\S+ cannot be scheduled`, p.Fail("up"))
	mirror.Close()

	setEnv("OWN_TIMEOUT=5m", "OWN_UNSCHEDULABLE=1")
	cluster := p.Objects()
	p.KillWhen(func(ctx context.Context) error {
		pending := metav1.ListOptions{LabelSelector: "status in (pending-install, pending-upgrade)"}
		records, err := cluster.Secrets("notes").List(ctx, pending)
		if err != nil {
			return err
		}
		if len(records.Items) == 0 {
			return errors.New("Helm is not waiting yet")
		}
		return nil
	}, "up")

	setEnv("OWN_TIMEOUT=5m")
	p.Run("cancel")
	assert.Contains(t, p.Run("up"), "which an earlier run left as pending-")
	runningPods(t, p.Client(), "notes", 1)
	values := releaseValues(t, cluster, "notes")
	assert.Equal(t, mirror.Host+"/mirror/ghcr.io/example/notes", chart.Lookup(values, "image.repository"))
	assert.Regexp(t, `^https://127\.0\.0\.1:`, values["apiURL"])
	assert.Equal(t, "planted value", values["password"])
	p.AssertNoLeak("planted value")
}
