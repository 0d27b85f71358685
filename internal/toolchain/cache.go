// Package toolchain finds or gets the programs that Slipway runs. It prefers what is installed, then an official
// download, and compiles from the modules under tools/ only when neither is to be had.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Say reports progress to the user.
type Say func(message string)

// installTimeout bounds getting one tool, including the wait for another process that is getting it.
const installTimeout = 45 * time.Minute

// Home is the folder of downloaded tools and sandboxes: $SLIPWAY_HOME, or ~/.slipway.
func Home() (string, error) {
	if home := os.Getenv("SLIPWAY_HOME"); home != "" {
		return filepath.Abs(home)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, ".slipway"), nil
}

// isOffline tells that official downloads are not to be tried.
func isOffline() bool { return os.Getenv("SLIPWAY_OFFLINE") != "" }

// doneMarker is the file that a tool's folder gets last, so that a folder that was left half filled does not count.
const doneMarker = ".complete"

// installed returns the folder of a tool, and whether the tool is in it.
func installed(name string) (string, bool) {
	home, err := Home()
	if err != nil {
		return "", false
	}
	dir := filepath.Join(home, "tools", name)
	return dir, fileExists(filepath.Join(dir, doneMarker))
}

// install returns the folder of a tool, calling fill first unless an earlier call completed.
func install(ctx context.Context, name string, fill func(ctx context.Context, dir string) error) (string, error) {
	dir, done := installed(name)
	if done {
		return dir, nil
	}
	if dir == "" {
		return "", errors.New("there is no home folder for tools; set SLIPWAY_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another process to finish getting %s: %w", name, err)
	}
	defer lock.Close()
	// Another process may have got the tool while this one waited for the lock.
	if _, done := installed(name); done {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(ctx, dir); err != nil {
		return "", fmt.Errorf("getting %s: %w", name, errors.Join(err, ctx.Err()))
	}
	if err := os.WriteFile(filepath.Join(dir, doneMarker), nil, 0o600); err != nil {
		return "", err
	}
	return dir, nil
}
