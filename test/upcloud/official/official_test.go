package official

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// complaints keeps errors in place of failing the test.
type complaints struct {
	testing.TB
	heard chan string
}

func (c complaints) Errorf(format string, args ...any) { c.heard <- fmt.Sprintf(format, args...) }

func TestTheTripwireRefusesAndFailsTheTest(t *testing.T) {
	watched := complaints{t, make(chan string, 1)}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodConnect, tripwire(watched), nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusForbidden, reply.StatusCode)
	require.Len(t, watched.heard, 1)
	assert.Contains(t, <-watched.heard, "tried to reach "+request.Host)
}

func TestTheLaunchersEnvironmentWins(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "it's a plugin")
	require.NoError(t, os.WriteFile(plugin, []byte("#!/bin/sh\necho \"$HTTPS_PROXY $1\"\n"), 0o700))
	dir := launcher(t, plugin, []string{"HTTPS_PROXY=ours"})
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, executable), "an argument")
	cmd.Env = append(os.Environ(), "HTTPS_PROXY=another")
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "ours an argument\n", string(out))
}

func TestAnotherVersionThanThePinnedOneIsNamed(t *testing.T) {
	dir := t.TempDir()
	assert.Empty(t, newest(dir))
	for _, version := range []string{"0.9.0", "0.10.0", "unfinished"} {
		require.NoError(t, os.MkdirAll(installed(dir, version), 0o700))
	}
	found := Plugin{Version: newest(dir)}
	assert.Equal(t, "UpCloud's plugin 0.10.0, which is NOT the "+sdk.Version+" that Slipway pins", found.String())
	assert.NotContains(t, Plugin{Version: sdk.Version}.String(), "NOT")
}
