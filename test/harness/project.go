package harness

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Project is a copy of the project's settings with one stack. The stack is destroyed when the test ends, and the
// test fails if the ambient kubeconfig was used or changed.
type Project struct {
	t testing.TB
	// Dir holds Pulumi.yaml and the state.
	Dir   string
	Stack string
	// Binary is the slipway command, unless a test has another program.
	Binary string
	// Timeout bounds each command.
	Timeout time.Duration
	// Env is added to each command's environment, and wins over it.
	Env []string
	// Transcript is all that the commands have printed.
	Transcript strings.Builder
}

// NewProject makes a project whose stack has the given config: YAML as it stands under `config:`.
func NewProject(t testing.TB, stack, config string) *Project {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	p := &Project{t: t, Dir: dir, Stack: stack, Binary: Binary, Timeout: 8 * time.Minute}
	for _, name := range []string{"Pulumi.yaml", "provider/PulumiPlugin.yaml"} {
		data, err := os.ReadFile(filepath.Join(Root, name))
		require.NoError(t, err)
		p.WriteFile(name, string(data))
	}
	p.Env = []string{
		"KUBECONFIG=" + p.decoyKubeconfig(),
		"PULUMI_BACKEND_URL=file://" + dir,
		"PULUMI_CONFIG_PASSPHRASE_FILE=" + p.WriteFile("passphrase", passphraseOf(stack)),
		"PULUMI_SKIP_UPDATE_CHECK=true",
		fixedDay,
		"TMPDIR=" + p.Mkdir("tmp"),
	}
	if Engine.PluginDir != "" {
		// Nothing is needed from the user's Pulumi folder, so its logs can be kept where tests read them.
		p.Env = append(p.Env, "PULUMI_HOME="+p.Mkdir("pulumi-home"))
	}
	p.Configure(config)
	t.Cleanup(func() { _, _ = p.Try("destroy", "--yes") })
	return p
}

// decoyKubeconfig writes a kubeconfig whose current context is a server that nobody should call.
func (p *Project) decoyKubeconfig() string {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusTeapot)
	}))
	text := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "decoy",
		"clusters": [{"name": "decoy", "cluster": {"server": %q}}],
		"contexts": [{"name": "decoy", "context": {"cluster": "decoy"}}]}`, server.URL)
	path := p.WriteFile("decoy.kubeconfig", text)
	p.t.Cleanup(func() {
		server.Close()
		assert.Zero(p.t, requests.Load(), "requests to the ambient KUBECONFIG")
		after, err := os.ReadFile(path)
		assert.NoError(p.t, err)
		assert.Equal(p.t, text, string(after), "the ambient KUBECONFIG was edited")
	})
	return path
}

// Mkdir makes a folder in the project and returns its path.
func (p *Project) Mkdir(name string) string {
	path := filepath.Join(p.Dir, name)
	require.NoError(p.t, os.MkdirAll(path, 0o700))
	return path
}

// WriteFile writes a file in the project and returns its path.
func (p *Project) WriteFile(name, text string) string {
	WriteFiles(p.t, p.Dir, map[string]string{name: text})
	return filepath.Join(p.Dir, name)
}

// Configure replaces the stack's config.
func (p *Project) Configure(config string) {
	passphrase := passphraseOf(p.Stack)
	salt := "v1:" + base64.StdEncoding.EncodeToString([]byte(saltBytes)) + ":" + encrypt(passphrase, "pulumi")
	config = reencrypt(config, passphrase)
	indented := strings.ReplaceAll(config, "\n", "\n  ")
	p.WriteFile("Pulumi."+p.Stack+".yaml", "encryptionsalt: "+salt+"\nconfig:\n  "+indented+"\n")
}

// Try runs a slipway command on the stack.
func (p *Project) Try(args ...string) (Output, error) {
	return p.Exec(p.Binary, append(args, "--stack", p.Stack)...)
}

// Run is Try for a command that must succeed.
func (p *Project) Run(args ...string) Output {
	p.t.Helper()
	out, err := p.Try(args...)
	require.NoError(p.t, err, "slipway %s:\n%s", strings.Join(args, " "), out)
	return out
}

// Fail is Try for a command that must fail.
func (p *Project) Fail(args ...string) Output {
	p.t.Helper()
	out, err := p.Try(args...)
	require.Error(p.t, err, "slipway %s:\n%s", strings.Join(args, " "), out)
	return out
}

// Stdout runs a slipway command, and returns only its standard output. On failure, the error holds standard error.
func (p *Project) Stdout(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	var stderr strings.Builder
	cmd := p.command(ctx, p.Binary, append(args, "--stack", p.Stack))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	p.Transcript.WriteString(stderr.String() + string(out))
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(out), err
}

// Pulumi runs the Pulumi CLI on the stack and returns its standard output.
func (p *Project) Pulumi(args ...string) string {
	p.t.Helper()
	var stderr strings.Builder
	cmd := p.command(context.Background(), Engine.Executable, append(args, "--non-interactive", "--stack", p.Stack))
	if Engine.PluginDir != "" {
		cmd.Env = append(cmd.Env,
			"PATH="+Engine.PluginDir+string(filepath.ListSeparator)+p.path(),
			"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		)
	}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(p.t, err, "pulumi %s: %s%s", strings.Join(args, " "), out, &stderr)
	return string(out)
}

// path is the PATH of the project's commands.
func (p *Project) path() string {
	for _, variable := range slices.Backward(p.Env) {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			return value
		}
	}
	return os.Getenv("PATH")
}

// Output returns one output of the stack, even a secret one.
func (p *Project) Output(name string) string {
	p.t.Helper()
	return strings.TrimSuffix(p.Pulumi("stack", "output", "--show-secrets", name), "\n")
}

// Exec runs any program in the project.
func (p *Project) Exec(program string, args ...string) (Output, error) {
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	out, err := p.command(ctx, program, args).CombinedOutput()
	p.Transcript.Write(out)
	return Output(out), err
}

func (p *Project) command(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), p.Env...)
	cmd.WaitDelay = 10 * time.Second
	return cmd
}
