package harness

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"
)

// Running is a slipway command under way, in a process group of its own as a shell would start it.
type Running struct {
	project *Project
	cmd     *exec.Cmd
	// Ended is closed when the command has ended, and Err is set by then.
	Ended chan struct{}
	Err   error

	mu  sync.Mutex
	out strings.Builder
}

// Begin starts a slipway command on the stack, with more variables in its environment.
func (p *Project) Begin(env []string, args ...string) *Running {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), p.Timeout)
	cmd := p.command(ctx, p.Binary, append(args, "--stack", p.Stack))
	r := &Running{project: p, cmd: cmd, Ended: make(chan struct{})}
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdout = r
	cmd.Stderr = r
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(p.t, cmd.Start())
	go func() {
		defer cancel()
		r.Err = cmd.Wait()
		close(r.Ended)
	}()
	return r
}

func (r *Running) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.Write(data)
}

// Output is what the command has printed so far.
func (r *Running) Output() Output {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Output(r.out.String())
}

// Wait waits for the command's end.
func (r *Running) Wait() (Output, error) {
	<-r.Ended
	r.project.Transcript.WriteString(string(r.Output()))
	return r.Output(), r.Err
}

// Signal signals the command alone, unless it has ended.
func (r *Running) Signal(signal syscall.Signal) { _ = r.cmd.Process.Signal(signal) }

// SignalGroup signals the command's process group, as a terminal does.
func (r *Running) SignalGroup(signal syscall.Signal) { _ = syscall.Kill(-r.cmd.Process.Pid, signal) }

// KillAll kills the command with all that it has started, as a power cut would.
func (r *Running) KillAll() { r.project.killTree(r.cmd.Process.Pid) }

// Helpers lists the commands of the processes that have a temporary folder of the project's: engines, plugins and
// watchdogs.
func (p *Project) Helpers() []string {
	p.t.Helper()
	out, err := exec.CommandContext(p.t.Context(), "ps", "axeww", "-o", "command=").Output()
	require.NoError(p.t, err)
	var commands []string
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "="+p.Dir+"/tmp/") {
			// The rest of the line has the environment, which is not for a log.
			commands = append(commands, strings.Fields(line)[0])
		}
	}
	return commands
}
