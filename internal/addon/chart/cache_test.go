package chart

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart/charttest"
)

const publishedVersion = "1.2.3+ours"

// published is one chart on a server that this process trusts, and an empty cache.
type published struct {
	*charttest.Server
	archive           []byte
	indexed, registry source
}

func publish(t *testing.T) published {
	t.Helper()
	for _, name := range []string{"SLIPWAY_HOME", "HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	server := charttest.NewServer(t)
	transport := http.DefaultTransport
	http.DefaultTransport = server.Client().Transport
	t.Cleanup(func() { http.DefaultTransport = transport })
	archive := charttest.Pack(t, "charttest")
	server.Publish("notes", publishedVersion, archive)
	return published{
		Server:   server,
		archive:  archive,
		indexed:  source{chart: "notes", repository: server.URL + "/notes", version: publishedVersion},
		registry: source{chart: "oci://" + server.Host + "/mirror/charts/notes", version: publishedVersion},
	}
}

func loadChart(t *testing.T, from source) ([]byte, error) {
	t.Helper()
	name, err := from.fileName()
	require.NoError(t, err)
	return load(t.Context(), from, name)
}

func (p published) assertLoads(t *testing.T, sources ...source) {
	t.Helper()
	for _, from := range sources {
		archive, err := loadChart(t, from)
		require.NoError(t, err)
		assert.Equal(t, p.archive, archive)
	}
}

func cachedFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(os.Getenv("SLIPWAY_HOME"), "charts", "*", "*"))
	require.NoError(t, err)
	return files
}

func TestAChartIsDownloadedOnceUnlessItsCopyIsDamaged(t *testing.T) {
	p := publish(t)
	p.assertLoads(t, p.indexed, p.registry)
	require.Len(t, cachedFiles(t), 2)
	for _, file := range cachedFiles(t) {
		require.NoError(t, os.Truncate(file, int64(len(p.archive)-1)))
	}
	p.assertLoads(t, p.indexed, p.registry)
	p.Close()
	p.assertLoads(t, p.indexed, p.registry)
}

func TestAFailedDownloadNamesTheURLAndTheCauseAndKeepsNothing(t *testing.T) {
	const file, index = "/notes/notes-" + publishedVersion + ".tgz", "/notes/index.yaml"
	const reference = "/mirror/charts/notes:" + publishedVersion
	const manifest = "/v2/mirror/charts/notes/manifests/1.2.3_ours"
	cutShort := func(p published, path string) {
		p.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(p.archive)))
			_, _ = w.Write(p.archive[:len(p.archive)/2])
		})
	}
	blob := func(p published) string {
		return "/v2/mirror/charts/notes/blobs/" + digest.FromBytes(p.archive).String()
	}
	page := []byte("<html>Sign in to this network</html>")
	for name, test := range map[string]struct {
		breakage    func(published)
		path, cause string
	}{
		"a stopped repository": {published.Close, index, "connection refused"},
		"no index":             {func(p published) { p.Handle(index, http.NotFound) }, index, "404 Not Found"},
		"a page for an index":  {func(p published) { p.Serve(index, "", page) }, index, "not the index"},
		"another version":      {func(p published) { p.Publish("notes", "1.2.3", nil) }, index, "does not list notes at"},
		"a cut archive":        {func(p published) { cutShort(p, file) }, file, "unexpected EOF"},
		"another archive":      {func(p published) { p.Serve(file, "", page) }, file, "and the index says"},
		"no archive":           {func(p published) { p.Publish("notes", publishedVersion, page) }, file, "not a whole"},
		"a stopped registry":   {published.Close, reference, "connection refused"},
		"no tag":               {func(p published) { p.Handle(manifest, http.NotFound) }, reference, "not found"},
		"an image":             {func(p published) { p.Serve(manifest, "a/b", []byte("{}")) }, reference, "not a Helm chart"},
		"a cut layer":          {func(p published) { cutShort(p, blob(p)) }, reference, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			p := publish(t)
			test.breakage(p)
			from := p.indexed
			if test.path == reference {
				from = p.registry
			}
			_, err := loadChart(t, from)
			require.ErrorContains(t, err, "://"+p.Host+test.path+": ")
			require.ErrorContains(t, err, test.cause)
			assert.Empty(t, cachedFiles(t))
		})
	}
}

func TestAnIndexMayPointElsewhere(t *testing.T) {
	for name, address := range map[string]string{
		"a server":   "https://%s/notes/notes-" + publishedVersion + ".tgz",
		"a registry": "oci://%s/mirror/charts/notes:" + publishedVersion,
	} {
		t.Run(name, func(t *testing.T) {
			p := publish(t)
			index := fmt.Sprintf("entries: {notes: [{version: v%s, urls: ['"+address+"']}]}", publishedVersion, p.Host)
			p.Serve("/other/index.yaml", "", []byte(index))
			p.assertLoads(t, source{chart: "notes", repository: p.URL + "/other/", version: publishedVersion})
		})
	}
}

func TestAPrivateRegistryGetsTheLoginOfHelmOrDocker(t *testing.T) {
	for variable, file := range map[string]string{
		"HELM_CONFIG_HOME": "registry/config.json",
		"DOCKER_CONFIG":    "config.json",
	} {
		t.Run(variable, func(t *testing.T) {
			p := publish(t)
			login := base64.StdEncoding.EncodeToString([]byte("ci:password"))
			var manifest http.HandlerFunc
			manifest = p.Handle("/v2/mirror/charts/notes/manifests/1.2.3_ours", func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") == "Basic "+login {
					manifest(w, r)
					return
				}
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				w.WriteHeader(http.StatusUnauthorized)
			})
			_, err := loadChart(t, p.registry)
			require.ErrorContains(t, err, "credential not found")

			logins := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, p.Host, login)
			require.NoError(t, writeWhole(filepath.Join(os.Getenv(variable), file), logins))
			p.assertLoads(t, p.registry)
		})
	}
}

// Deployed stacks hold these names, so another would upgrade their releases.
func TestFileNames(t *testing.T) {
	const cilium = "helm.cilium.io-dc0335a21dfe/cilium-1.20.0.tgz"
	const escaped = "helm.cilium.io-dc0335a21dfe/..%2Fup-1.0.0.tgz"
	for from, want := range map[source]string{
		{chart: "cilium", repository: "https://helm.cilium.io", version: "1.20.0"}:           cilium,
		{chart: "cilium", repository: "https://me:word@helm.cilium.io/", version: "v1.20.0"}: cilium,
		{chart: "../up", repository: "https://helm.cilium.io", version: "1.0.0"}:             escaped,

		{chart: "oci://ghcr.io/traefik/helm/traefik", version: "41.3.0"}: "ghcr.io-df9b52c2a6e8/traefik-41.3.0.tgz",
		{chart: "oci://ghcr.io/fork/helm/traefik", version: "41.3.0"}:    "ghcr.io-ecd7d6777482/traefik-41.3.0.tgz",
	} {
		name, err := from.fileName()
		require.NoError(t, err)
		assert.Equal(t, want, name)
	}
}

func TestATokenInTheQueryIsSentAndNeverShown(t *testing.T) {
	p := publish(t)
	p.indexed.repository += "?token=planted"
	const file = "/notes/notes-" + publishedVersion + ".tgz"
	serve := p.Handle(file, http.NotFound)
	_, err := loadChart(t, p.indexed)
	require.ErrorContains(t, err, file)
	assert.NotContains(t, err.Error(), "planted")

	p.Handle(file, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "token=planted", r.URL.RawQuery)
		serve(w, r)
	})
	p.assertLoads(t, p.indexed)
}
