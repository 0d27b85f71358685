//go:build release

package release

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway-platform/slipway/test/harness"
)

// elsewhere is a project whose folder is still empty, in a place that has no checkout above it.
func elsewhere(t *testing.T) *harness.Project {
	p := harness.NewProject(t, "sandbox", "")
	require.NoError(t, os.Remove(filepath.Join(p.Dir, "Pulumi.yaml")))
	p.Dir = p.Mkdir("own")
	p.Env = append(p.Env, "PULUMI_BACKEND_URL=file://"+p.Dir)
	p.Binary = filepath.Join(p.Dir, "bin", "slipway")
	return p
}

// assertBringsUpTheSandbox also has the engine start our plugin from the project's provider folder.
func assertBringsUpTheSandbox(t *testing.T, c *harness.Project) {
	assert.Contains(t, c.Shell("bin/slipway plan --stack dev"), "create Ingress addons-hello/hello")
	c.Run("up")
	assert.True(t, c.Objects().Has("apps/v1", "Deployment", "cloudflared", "cloudflared"))
	assert.Contains(t, c.Pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes"), "unchanged")
	c.Run("destroy")
	assert.Empty(t, c.Shell("find .pulumi -type f -name 'sandbox*'"))
}

// idleHost stands in for Pulumi's Go language host, which a CLI built from source lacks, and `pulumi new` starts.
type idleHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
}

func (idleHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

func (idleHost) Handshake(context.Context, *pulumirpc.LanguageHandshakeRequest) (*pulumirpc.LanguageHandshakeResponse, error) {
	return &pulumirpc.LanguageHandshakeResponse{}, nil
}

// idleLanguageHost returns the variable that makes the CLI use it.
func idleLanguageHost(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, idleHost{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return fmt.Sprint("PULUMI_DEBUG_LANGUAGES=go:", listener.Addr().(*net.TCPAddr).Port)
}

func TestANewProjectFromTheTemplate(t *testing.T) {
	t.Parallel()
	published, c := harness.NewCheckout(t, harness.BareSandbox), elsewhere(t)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(filepath.Join(published.Dir, ".git"), filepath.Join(published.Mkdir("tmp/served/owner"), "slipway.git")))
	server := httptest.NewTLSServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + published.Mkdir("tmp/served")},
	})
	defer server.Close()
	url := server.URL + "/owner/slipway.git"
	authority := published.WriteFile("tmp/ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	c.Shell(`env "$4" SSL_CERT_FILE="$1" "$2" new "$3/template" --generate-only --name acme --yes`, authority, harness.Engine.Executable, url, idleLanguageHost(t))

	const module = "github.com/slipway-platform/slipway"
	c.Env = append(c.Env, "GOPRIVATE="+module, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+published.Dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	c.Shell("go get " + module + "@" + published.Shell("git rev-parse HEAD | tr -d '\n'") + " && go mod tidy")
	c.Shell("go build -ldflags '-w -s' -o bin/slipway . && go build -ldflags '-w -s' -o provider/pulumi-resource-slipway ./provider && rm provider/PulumiPlugin.yaml")
	assert.Contains(t, c.Shell("bin/slipway --version"), "v0.0.0-")
	assert.Contains(t, c.Shell("bin/slipway plan --stack prod --format json"), `"hostname": "acme-prod-apps-1"`)
	assertBringsUpTheSandbox(t, c)
}

func TestAReleaseArchiveBringsUpTheSandbox(t *testing.T) {
	t.Parallel()
	c, dist := elsewhere(t), t.TempDir()
	// With the machine's own cgo setting, nothing is compiled again.
	c.Shell(`CGO_ENABLED=$(go env CGO_ENABLED) make -C "$1" release VERSION=v9.9.9 PLATFORMS="$2" DIST="$3"`, harness.Root, runtime.GOOS+"-"+runtime.GOARCH, dist)
	c.Shell(`(cd "$1" && $(command -v sha256sum || echo shasum -a 256) -c SHA256SUMS) && tar --strip-components 1 -xzf "$1"/*.tar.gz`, dist)
	assert.Equal(t, "slipway version v9.9.9\n", c.Shell("bin/slipway --version"))
	assert.Contains(t, c.Shell("bin/slipway completion bash"), "__start_slipway")
	assert.Contains(t, c.Shell("bin/slipway __complete up --stack ''"), "dev\nprod\nsandbox\n")
	assertBringsUpTheSandbox(t, c)
}
