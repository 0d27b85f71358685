package scratch

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// clearVariable names the folder that this process was started to clear.
const clearVariable = "SLIPWAY_CLEAR_SCRATCH"

// watchdogScript waits for a line from the folder's owner. If the pipe closes without one, the owner has died, and
// the script starts the owner's binary to clear the folder. A shell costs far less than that binary while it waits.
const watchdogScript = `read -r line || exec "$0"`

// init takes over the process that the watchdog starts, because main is the user's and may do anything.
func init() {
	path := os.Getenv(clearVariable)
	if strings.HasPrefix(filepath.Base(path), prefix) {
		clearFolder(path)
		os.Exit(0)
	}
}

type watchdog struct {
	shell *exec.Cmd
	input io.WriteCloser
}

func startWatchdog(path string) (*watchdog, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	shell := exec.Command("/bin/sh", "-c", watchdogScript, binary) //nolint:noctx // It must outlast this process.
	shell.Env = []string{clearVariable + "=" + path}
	// In a session of its own, it gets no signal that is meant for the owner's process group.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &watchdog{shell: shell, input: input}, nil
}

// dismiss ignores errors, which only tell that the watchdog has ended already.
func (w *watchdog) dismiss() {
	_, _ = io.WriteString(w.input, "\n")
	_ = w.shell.Wait()
}
