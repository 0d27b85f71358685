package scratch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startAs starts a process that only waits, under a name and with a TMPDIR.
func startAs(t *testing.T, name, tempDir string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", "echo; read line")
	cmd.Args[0] = name
	cmd.Env = []string{"TMPDIR=" + tempDir}
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	started, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = started.Read(make([]byte, 1))
	require.NoError(t, err)
	return cmd
}

func endedBy(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	_ = cmd.Process.Signal(os.Interrupt)
	return cmd.Wait().Error()
}

func TestAFolderGoesWithItsOwner(t *testing.T) {
	for name, die := range map[string]func(*testing.T, *Folder){
		"the watchdog clears it": func(t *testing.T, folder *Folder) {
			require.NoError(t, folder.watchdog.input.Close())
			require.NoError(t, folder.watchdog.shell.Wait())
		},
		"the next folder clears it": func(t *testing.T, folder *Folder) {
			folder.watchdog.dismiss()
			require.NoError(t, folder.lock.Close())
			next, err := New()
			require.NoError(t, err)
			require.NoError(t, next.Remove())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			living, err := New()
			require.NoError(t, err)
			dying, err := New()
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dying.Path, "kubeconfig"), nil, 0o600))
			plugin := startAs(t, "pulumi-resource-test", dying.Path)
			browser := startAs(t, "browser", dying.Path)
			otherPlugin := startAs(t, "pulumi-resource-test", living.Path)

			die(t, dying)

			assert.NoDirExists(t, dying.Path)
			assert.DirExists(t, living.Path)
			assert.Equal(t, "signal: killed", endedBy(t, plugin))
			assert.NotEqual(t, "signal: killed", endedBy(t, browser))
			assert.NotEqual(t, "signal: killed", endedBy(t, otherPlugin))
			assert.NoError(t, living.Remove())
		})
	}
}
