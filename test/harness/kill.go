package harness

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// KillWhen starts a slipway command and, once ready returns nil, kills it with the engine and its plugins, as a
// power cut would.
func (p *Project) KillWhen(ready func(context.Context) error, args ...string) {
	p.t.Helper()
	cmd := p.command(p.t.Context(), p.Binary, append(args, "--stack", p.Stack))
	require.NoError(p.t, cmd.Start())
	Eventually(p.t, "the moment to kill the command", ready)
	p.killTree(cmd.Process.Pid)
	_ = cmd.Wait()
}

func (p *Project) killTree(root int) {
	out, err := exec.CommandContext(p.t.Context(), "ps", "-A", "-o", "ppid=,pid=").Output()
	require.NoError(p.t, err)
	children := map[int][]int{}
	for line := range strings.Lines(string(out)) {
		var parent, pid int
		if _, err := fmt.Sscan(line, &parent, &pid); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	// Every process is stopped first, so that none can see another die and shut down cleanly.
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range tree {
			_ = syscall.Kill(pid, signal)
		}
	}
}
