package gitbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// commandTimeout is long enough for a build with an empty cache on two cores.
const commandTimeout = 30 * time.Minute

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	return run(ctx, dir, env, "git", args...)
}

// run returns what a program prints. If the program fails, the error has what it wrote to its standard error.
func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	tooSlow := fmt.Errorf("it did not end within %s", commandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, tooSlow)
	defer cancel()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(output), "\n"), nil
	}
	message := strings.TrimPrefix(strings.TrimSpace(stderr.String()), "error: ")
	if message != "" {
		err = errors.New(message)
	}
	return "", errors.Join(context.Cause(ctx), err)
}

// splitPaths splits a list that Git printed with -z.
func splitPaths(list string) []string {
	return strings.FieldsFunc(list, func(character rune) bool { return character == 0 })
}
