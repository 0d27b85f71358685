package test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestTheTemplateFollowsTheProject(t *testing.T) {
	t.Parallel()
	read := func(path ...string) string {
		data, err := os.ReadFile(filepath.Join(append([]string{harness.Root}, path...)...))
		require.NoError(t, err)
		return strings.Replace(string(data), "https://raw.githubusercontent.com/slipway-platform/slipway/main/", "", 1)
	}
	copies := []string{"main.go", "provider/main.go", "Pulumi.dev.yaml", "Pulumi.prod.yaml", "Pulumi.sandbox.yaml"}
	for _, name := range copies {
		assert.Equal(t, read(name), read("template", name), name)
	}
	assert.Equal(t, harness.ReadFiles(t, filepath.Join(harness.Root, "examples/hello/*.yaml")),
		harness.ReadFiles(t, filepath.Join(harness.Root, "template/examples/hello/*.yaml")))
	_, settings, _ := strings.Cut(read("Pulumi.yaml"), "runtime:")
	assert.Contains(t, read("template", "Pulumi.yaml"), settings)
	_, sdk, _ := strings.Cut(read("template", "go.mod"), "require ")
	assert.Contains(t, read("go.mod"), sdk)
}

func TestUpNamesAllThatIsMissing(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	const noRealAPI = "UPCLOUD_DEBUG_API_BASE_URL=http://127.0.0.1:0" // it also keeps the keyring out
	for stack, c := range map[string]struct {
		config string
		want   []string
	}{
		"dev": {
			config: fmt.Sprintf("slipway:cluster: {provider: kind, kind: {httpPort: %d}}", port),
			want: []string{
				"needs a running container engine",
				fmt.Sprint("port ", port, " of this machine is in use"),
			},
		},
		"sandbox": {
			config: harness.BareSandbox,
			want:   []string{"the go command", "the ps command"},
		},
		"prod": {
			config: cloudStack{api: "203.0.113.0/24"}.String(),
			want: []string{
				"UPCLOUD_TOKEN is not set",
				"no backend",
				"PULUMI_CONFIG_PASSPHRASE is not set",
				"is an example address",
			},
		},
	} {
		p := harness.NewProject(t, stack, c.config)
		out, err := p.Exec("env", "-i", "HOME="+p.Mkdir("home"), "PATH="+p.Mkdir("empty"), noRealAPI,
			p.Binary, "up", "--stack", stack)
		require.Error(t, err)
		for _, want := range c.want {
			assert.Contains(t, out, want)
		}
	}
}
