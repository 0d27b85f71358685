package scratch

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// process is a running process of this user.
type process struct {
	id int
	// words are its executable, its arguments and its environment, in that order.
	words []string
}

// isPulumiIn leaves out what a plugin may have started for the user, such as a browser for a login.
func (p process) isPulumiIn(folder string) bool {
	return slices.Contains(p.words, "TMPDIR="+folder) && strings.HasPrefix(filepath.Base(p.words[0]), "pulumi")
}

// endPulumi finds the processes by their environment. Pulumi gives each plugin a process group of its own, and a
// recorded process ID may be another program's after a reboot.
func endPulumi(folder string) {
	// The engine may start a plugin between the listing and its own end, so this goes on until it finds nothing.
	const rounds, pause = 100, 20 * time.Millisecond
	for range rounds {
		found := slices.DeleteFunc(listProcesses(), func(p process) bool { return !p.isPulumiIn(folder) })
		if len(found) == 0 {
			return
		}
		for _, p := range found {
			_ = syscall.Kill(p.id, syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
}
