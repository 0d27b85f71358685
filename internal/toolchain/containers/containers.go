// Package containers runs the executable of a container engine, Docker or Podman.
package containers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Engine is the name of an engine's executable.
type Engine string

// The engines.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

const (
	probeTimeout   = 30 * time.Second // a healthy engine on a busy machine takes several
	commandTimeout = 2 * time.Minute
)

// Find returns the chosen engine, or for "auto" the first one, if it answers.
func Find(ctx context.Context, choice string) (Engine, error) {
	candidates := []Engine{Engine(choice)}
	if choice == "auto" {
		candidates = []Engine{Docker, Podman}
	}
	var seen []string
	for _, engine := range candidates {
		_, err := engine.run(ctx, probeTimeout, "info")
		switch {
		case err == nil && choice == "auto" && engine == Docker && !isDocker(ctx):
			seen = append(seen, "`docker` is another program under that name")
		case err == nil:
			return engine, nil
		case errors.Is(err, exec.ErrNotFound):
			seen = append(seen, string(engine)+" is not installed")
		default:
			seen = append(seen, "`"+string(engine)+" info` fails or hangs")
		}
	}
	return "", fmt.Errorf("kind needs a running container engine, but %s: start one, or use the sandbox, which needs none (`make sandbox`, or `up --stack sandbox`)",
		strings.Join(seen, " and "))
}

// isDocker is false for an alias such as podman-docker, which answers `info` in a form that kind misreads.
func isDocker(ctx context.Context) bool {
	version, err := Docker.run(ctx, probeTimeout, "--version")
	return err == nil && strings.HasPrefix(version, "Docker version")
}

// Run returns what a command prints.
func (e Engine) Run(ctx context.Context, args ...string) (string, error) {
	return e.run(ctx, commandTimeout, args...)
}

func (e Engine) run(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s (limit %s): %w: %s", e, args[0], limit, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
