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

// These are the engines that kind can use.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

const (
	// probeTimeout is long because a healthy engine on a busy machine takes several seconds to answer.
	probeTimeout   = 30 * time.Second
	commandTimeout = 2 * time.Minute
)

// Find returns the chosen engine if it answers. For "auto", it returns the first one that does.
func Find(ctx context.Context, choice string) (Engine, error) {
	candidates := []Engine{Engine(choice)}
	if choice == "auto" {
		candidates = []Engine{Docker, Podman}
	}
	var reasons []string
	for _, engine := range candidates {
		_, err := engine.run(ctx, probeTimeout, "info")
		if errors.Is(err, exec.ErrNotFound) {
			reasons = append(reasons, string(engine)+" is not installed")
			continue
		}
		if err != nil {
			reasons = append(reasons, "`"+string(engine)+" info` fails or hangs")
			continue
		}
		if choice != "auto" || engine != Docker {
			return engine, nil
		}
		if isDocker(ctx) {
			return Docker, nil
		}
		reasons = append(reasons, "`docker` is another program under that name")
	}
	return "", fmt.Errorf("kind needs a running container engine, but %s: start one, or use the sandbox, "+
		"which needs none (`make sandbox`, or `up --stack sandbox`)", strings.Join(reasons, " and "))
}

// isDocker is false for an alias such as podman-docker, which answers `info` in a form that kind misreads.
func isDocker(ctx context.Context) bool {
	version, err := Docker.run(ctx, probeTimeout, "--version")
	return err == nil && strings.HasPrefix(version, "Docker version")
}

// Run runs one of the engine's commands, and returns what it prints.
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
