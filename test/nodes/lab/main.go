//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

// programsVariable carries the programs' paths into the namespaces. A process that has it knows that it is inside.
const programsVariable = "SLIPWAY_LAB_PROGRAMS"

// enclose is the first process of the tests' namespaces, and stays to reap orphans. When it ends, so do all other
// processes, the network and the temporary files, which are kept in memory for that reason.
const enclose = `set -e
[ $$ = 1 ]
mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs -o size=75% lab /dev/shm
ip link set lo up
TMPDIR=/dev/shm GOTMPDIR= "$@"
exit`

// Main is a TestMain: it gets the tools, then runs the tests in namespaces that have no way out. Each of
// fetch runs before that, for what else the tests need from the network.
func Main(m *testing.M, fetch ...func(context.Context) error) {
	if os.Geteuid() != 0 {
		os.Exit(m.Run()) // New skips each test
	}
	paths := os.Getenv(programsVariable)
	if paths == "" {
		exitOnError(runEnclosed(context.Background(), fetch))
		return
	}
	exitOnError(json.Unmarshal([]byte(paths), &programs))
	harness.Main(m)
}

func exitOnError(err error) {
	if err != nil {
		harness.Say(err.Error())
		os.Exit(1)
	}
}

func runEnclosed(ctx context.Context, fetch []func(context.Context) error) error {
	found, err := getPrograms(ctx)
	if err != nil {
		return err
	}
	for _, step := range fetch {
		if err := step(ctx); err != nil {
			return err
		}
	}
	paths, err := json.Marshal(found)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-c", enclose, "lab", self}, os.Args[1:]...)...)
	cmd.Env = append(harness.EnvWithoutProxies(),
		programsVariable+"="+string(paths),
		"SLIPWAY_OFFLINE=1",
		"GOPROXY=off",
	)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		Pdeathsig:  syscall.SIGKILL,
	}
	runtime.LockOSThread() // Pdeathsig is sent when the thread that started the process ends.
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("running the tests in their namespaces: %w", err)
	}
	return nil
}
