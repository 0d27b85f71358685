package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// SandboxProcess returns the ID of one of the sandbox's processes, such as kube-apiserver.
func (p *Project) SandboxProcess(component string) int {
	p.t.Helper()
	pid, err := strconv.Atoi(readFile(p.t, pidFile(p.SandboxDir(), component)))
	require.NoError(p.t, err)
	return pid
}

func pidFile(sandbox, component string) string {
	return filepath.Join(sandbox, "clusters", "sandbox", "pids", component+".pid")
}

// RestartAPIServer starts the sandbox's API server again without some of its flags.
func (p *Project) RestartAPIServer(without ...string) {
	p.t.Helper()
	dir := p.SandboxDir()
	components := filepath.Join(dir, "clusters", "sandbox", "kwok.yaml")
	text := readFile(p.t, components)
	for _, flag := range without {
		line := regexp.MustCompile(`(?m)^ *- --` + flag + `=.*\n`)
		require.Regexp(p.t, line, text, "the API server's arguments in %s", components)
		text = line.ReplaceAllString(text, "")
	}
	require.NoError(p.t, os.WriteFile(components, []byte(text), 0o600))

	require.NoError(p.t, syscall.Kill(p.SandboxProcess("kube-apiserver"), syscall.SIGKILL))
	require.NoError(p.t, os.Remove(pidFile(dir, "kube-apiserver")))
	cmd := exec.CommandContext(p.t.Context(), Sandbox.Kwokctl, "start", "cluster", "--name", "sandbox")
	cmd.Env = []string{"KWOK_WORKDIR=" + dir, "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, string(out))
	_, err = p.Objects().AwaitReady(p.t.Context(), 5*time.Minute)
	require.NoError(p.t, err)
}
