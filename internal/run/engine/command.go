package engine

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
)

const (
	// noExitCode is the Automation API's code for a command that did not run.
	noExitCode = -2
	// pipeDelay is how long the CLI's output may stay open once the CLI has ended.
	pipeDelay = 10 * time.Second
)

// skipOutputsKey marks the context of a run whose outputs nobody reads.
type skipOutputsKey struct{}

// command runs the Pulumi CLI. The Automation API's own way kills the engine ten seconds after an interrupt, and so
// loses the record of each step that takes longer to end.
type command struct {
	// PulumiCommand only tells the version.
	auto.PulumiCommand
	executable string
	scratch    *scratch.Folder
	// private keeps other users from reading the files that the CLI writes.
	private bool
	// configFile, if set, stands in for the stack file.
	configFile string
}

// Run implements [auto.PulumiCommand]. When ctx ends, it interrupts the CLI and waits for as long as that takes.
func (c *command) Run(
	ctx context.Context, dir string, stdin io.Reader, stdout, stderr []io.Writer, env []string, args ...string,
) (string, string, int, error) {
	if answer, isNeedless := answerIfNeedless(ctx, args); isNeedless {
		return answer, "", 0, nil
	}
	if err := ctx.Err(); err != nil {
		return "", "", noExitCode, err
	}

	var out, errOut bytes.Buffer
	line := c.commandLine(args)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), line[0], line[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), env, []string{"PULUMI_AUTOMATION_API=true"})
	cmd.Stdin = stdin
	cmd.Stdout = io.MultiWriter(append(stdout, &out)...)
	cmd.Stderr = io.MultiWriter(append(stderr, &errOut)...)
	cmd.WaitDelay = pipeDelay
	// In the terminal's process group it would get each Ctrl-C twice, and take the second for an order to stop at once.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return "", "", noExitCode, err
	}
	stopForwarding := context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })
	defer stopForwarding()

	// The engine reports success if the interrupt comes during its deletes, though it leaves out the rest of them.
	err := cmp.Or(cmd.Wait(), ctx.Err())
	if err != nil && (ctx.Err() != nil || !cmd.ProcessState.Exited()) {
		// An engine that was killed, or interrupted while it started a plugin, leaves that plugin running.
		c.scratch.EndPulumi()
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode(), err
}

func (c *command) commandLine(args []string) []string {
	line := append([]string{c.executable, "--non-interactive"}, args...)
	if c.configFile != "" && (args[0] == "destroy" || args[0] == "refresh") {
		line = append(line, "--config-file", c.configFile)
	}
	if c.private {
		// Go cannot set the umask of a child alone.
		line = append([]string{"/bin/sh", "-c", `umask 077; exec "$0" "$@"`}, line...)
	}
	return line
}

// answerIfNeedless stands in for the commands with which the Automation API ends each run. Together they take as
// long as a run that changes nothing.
func answerIfNeedless(ctx context.Context, args []string) (answer string, isNeedless bool) {
	name := args[:min(len(args), 2)]
	if slices.Equal(name, []string{"stack", "history"}) && ctx.Value(readHistoryKey{}) == nil {
		return "[]", true
	}
	if slices.Equal(name, []string{"stack", "output"}) && ctx.Value(skipOutputsKey{}) != nil {
		return "{}", true
	}
	return "", false
}

// run runs a command of the CLI that the Automation API lacks, on the stack.
func (s *Stack) run(ctx context.Context, stdin io.Reader, args ...string) error {
	var env []string
	for name, value := range s.Workspace().GetEnvVars() {
		env = append(env, name+"="+value)
	}
	args = append(args, "--stack", s.Name())
	_, stderr, _, err := s.command.Run(ctx, s.options.Dir, stdin, nil, nil, env, args...)
	if err != nil {
		return commandError{cause: err, stderr: stderr}
	}
	return nil
}
