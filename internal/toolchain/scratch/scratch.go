// Package scratch makes temporary folders for credentials, which do not outlast their process even if it is killed.
//
// A watchdog clears a folder as soon as its owner dies. If the watchdog dies too, as in a power cut, the next folder
// that anyone makes clears it. Clearing also ends the Pulumi engine and the plugins whose TMPDIR is that folder.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	prefix = "slipway-scratch-"
	// lockedMarker is written once the owner has the folder's lock. Without it, the owner may be about to take it.
	lockedMarker = ".locked"
)

// Folder is a temporary folder that only its user can read. The caller must remove it.
type Folder struct {
	Path string
	// lock is the open folder. The system releases its lock when this process ends.
	lock     *os.File
	watchdog *watchdog
}

// New makes a folder, and clears those whose owners have died.
func New() (*Folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	clearAbandoned(parent)
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	folder := &Folder{Path: path}
	folder.lock, err = lock(path, syscall.LOCK_EX)
	// A file system without locks leaves all to the watchdog.
	if err == nil {
		if err := os.WriteFile(filepath.Join(path, lockedMarker), nil, 0o600); err != nil {
			return nil, errors.Join(err, folder.Remove())
		}
	}
	// A machine without a shell leaves all to the next run.
	folder.watchdog, _ = startWatchdog(path)
	return folder, nil
}

// Remove deletes the folder with all that it holds.
func (f *Folder) Remove() error {
	err := os.RemoveAll(f.Path)
	if f.watchdog != nil {
		f.watchdog.dismiss()
	}
	if f.lock != nil {
		_ = f.lock.Close()
	}
	return err
}

// EndPulumi kills the engine and the plugins whose TMPDIR is the folder.
func (f *Folder) EndPulumi() { endPulumi(f.Path) }

// lock fails at once if another process is in the way.
func lock(path string, mode int) (*os.File, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), mode|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// clearAbandoned reports nothing, since another run's leftovers must not stop this one.
func clearAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if strings.HasPrefix(entry.Name(), prefix) && isAbandoned(path) {
			clearFolder(path)
		}
	}
}

func isAbandoned(path string) bool {
	marker, err := os.Lstat(filepath.Join(path, lockedMarker))
	if err != nil {
		return false
	}
	owner, known := marker.Sys().(*syscall.Stat_t)
	if !known || int(owner.Uid) != os.Geteuid() {
		return false
	}
	held, err := lock(path, syscall.LOCK_SH)
	if err != nil {
		return false
	}
	_ = held.Close()
	return true
}

// clearFolder ends the processes first, since they would write to the folder again.
func clearFolder(path string) {
	endPulumi(path)
	_ = os.RemoveAll(path)
}
