package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hangVariable makes the test binary the slipway command of a program that never ends.
const hangVariable = "SLIPWAY_TEST_HANG"

func TestMain(m *testing.M) {
	if os.Getenv(hangVariable) == "" {
		m.Run()
		return
	}
	Main(func(*pulumi.Context) error {
		fmt.Println("hanging")
		time.Sleep(time.Hour)
		return nil
	})
}

func TestASignalEndsACommandThatHangsOffline(t *testing.T) {
	binary, err := os.Executable()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "Pulumi.sandbox.yaml")
	require.NoError(t, os.WriteFile(file, []byte("config:\n  slipway:cluster: {provider: sandbox}\n"), 0o600))
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var stderr strings.Builder
			cmd := exec.CommandContext(ctx, binary, "validate", "--config-file", file)
			cmd.Dir = filepath.Dir(file)
			cmd.Env = append(os.Environ(), hangVariable+"=1")
			cmd.Stderr = &stderr
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)

			require.NoError(t, cmd.Process.Signal(signal))
			assert.EqualError(t, cmd.Wait(), "exit status 1")
			assert.Contains(t, stderr.String(), "interrupted")
		})
	}
}
