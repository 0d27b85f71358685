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

// newEmptyProject is a project whose folder is still empty, in a place that has no checkout above it.
func newEmptyProject(t *testing.T) *harness.Project {
	project := harness.NewProject(t, "sandbox", "")
	require.NoError(t, os.Remove(filepath.Join(project.Dir, "Pulumi.yaml")))
	project.Dir = project.Mkdir("own")
	project.Env = append(project.Env, "PULUMI_BACKEND_URL=file://"+project.Dir)
	project.Binary = filepath.Join(project.Dir, "bin", "slipway")
	return project
}

// assertBringsUpTheSandbox also has the engine start our plugin from the project's provider folder.
func assertBringsUpTheSandbox(t *testing.T, project *harness.Project) {
	assert.Contains(t, project.Shell("bin/slipway plan --stack dev"), "create Ingress addons-hello/hello")
	project.Run("up")
	assert.True(t, project.Objects().Has("apps/v1", "Deployment", "cloudflared", "cloudflared"))
	assert.Contains(t, project.Pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes"), "unchanged")
	project.Run("destroy")
	assert.Empty(t, project.Shell("find .pulumi -type f -name 'sandbox*'"))
}

// idleHost stands in for Pulumi's Go language host, which a CLI built from source lacks, and `pulumi new` starts.
type idleHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
}

func (idleHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

func (idleHost) Handshake(
	context.Context, *pulumirpc.LanguageHandshakeRequest,
) (*pulumirpc.LanguageHandshakeResponse, error) {
	return &pulumirpc.LanguageHandshakeResponse{}, nil
}

// idleLanguageHost serves an idleHost, and returns the environment variable that makes the CLI use it.
func idleLanguageHost(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, idleHost{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return fmt.Sprint("PULUMI_DEBUG_LANGUAGES=go:", listener.Addr().(*net.TCPAddr).Port)
}

// serveOverHTTPS serves a checkout's repository, and returns its URL and the path of the server's certificate.
func serveOverHTTPS(t *testing.T, checkout *harness.Project) (url, authority string) {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	served := filepath.Join(checkout.Mkdir("tmp/served/owner"), "slipway.git")
	require.NoError(t, os.Symlink(filepath.Join(checkout.Dir, ".git"), served))
	server := httptest.NewTLSServer(&cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + checkout.Mkdir("tmp/served")},
	})
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server.URL + "/owner/slipway.git", checkout.WriteFile("tmp/ca.crt", string(certificate))
}

func TestANewProjectFromTheTemplate(t *testing.T) {
	t.Parallel()
	published := harness.NewCheckout(t, harness.BareSandbox)
	project := newEmptyProject(t)
	url, authority := serveOverHTTPS(t, published)
	project.Shell(`env "$4" SSL_CERT_FILE="$1" "$2" new "$3/template" --generate-only --name acme --yes`,
		authority, harness.Engine.Executable, url, idleLanguageHost(t))

	const module = "github.com/slipway-platform/slipway"
	project.Env = append(project.Env, "GOPRIVATE="+module, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+published.Dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	project.Shell("go get " + module + "@" + published.Shell("git rev-parse HEAD | tr -d '\n'") + " && go mod tidy")
	project.Shell("go build -ldflags '-w -s' -o bin/slipway .")
	project.Shell("go build -ldflags '-w -s' -o provider/pulumi-resource-slipway ./provider")
	project.Shell("rm provider/PulumiPlugin.yaml")
	assert.Contains(t, project.Shell("bin/slipway --version"), "v0.0.0-")
	assert.Contains(t, project.Shell("bin/slipway plan --stack prod --format json"), `"hostname": "acme-prod-apps-1"`)
	assertBringsUpTheSandbox(t, project)
}

func TestAReleaseArchiveBringsUpTheSandbox(t *testing.T) {
	t.Parallel()
	project, dist := newEmptyProject(t), t.TempDir()
	// With the machine's own cgo setting, nothing is compiled again.
	project.Shell(`CGO_ENABLED=$(go env CGO_ENABLED) make -C "$1" release VERSION=v9.9.9 PLATFORMS="$2" DIST="$3"`,
		harness.Root, runtime.GOOS+"-"+runtime.GOARCH, dist)
	project.Shell(`cd "$1" && $(command -v sha256sum || echo shasum -a 256) -c SHA256SUMS`, dist)
	project.Shell(`tar --strip-components 1 -xzf "$1"/*.tar.gz`, dist)
	assert.Equal(t, "slipway version v9.9.9\n", project.Shell("bin/slipway --version"))
	assert.Contains(t, project.Shell("bin/slipway completion bash"), "__start_slipway")
	assert.Contains(t, project.Shell("bin/slipway __complete up --stack ''"), "dev\nprod\nsandbox\n")
	assertBringsUpTheSandbox(t, project)
}
