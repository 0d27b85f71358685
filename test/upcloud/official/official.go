// Package official runs UpCloud's own Pulumi plugin against the fake of its API, and keeps it from the real one.
package official

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
	"github.com/slipway-platform/slipway/test/upcloud/fake"
)

// Start serves an empty account, and returns the environment that makes the engine run the plugin against it. Call
// it before making the project, whose stack is destroyed at the end. A later HTTPS_PROXY does not reach the plugin.
func Start(t testing.TB, options fake.Options) (*fake.API, []string) {
	t.Helper()
	plugin, err := Find()
	require.NoError(t, err)
	api := fake.New(t, options)
	sealed := []string{
		"UPCLOUD_DEBUG_API_BASE_URL=" + api.URL,
		"HTTPS_PROXY=" + tripwire(t),
		"NO_PROXY=127.0.0.1,localhost",
	}
	return api, append(sealed,
		"PATH="+launcher(t, plugin.Path, sealed)+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"UPCLOUD_TOKEN="+account.Token,
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	)
}

// tripwire is a proxy that passes nothing on, and fails the test when it is asked to. The plugin's client for object
// storage ends up here, since it ignores the base URL.
func tripwire(t testing.TB) (url string) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a program tried to reach %s, which no test may", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// launcher returns a folder for PATH, whose plugin is the official one with an environment that nothing overrides.
func launcher(t testing.TB, plugin string, env []string) string {
	t.Helper()
	script := "#!/bin/sh\nexec env"
	for _, variable := range env {
		script += " " + shellescape.Quote(variable)
	}
	script += fmt.Sprintf(" %s \"$@\"\n", shellescape.Quote(plugin))
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, executable), []byte(script), 0o700))
	return dir
}
