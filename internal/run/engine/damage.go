package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// checkpoint is a state as the file backend writes it, with its secrets encrypted.
type checkpoint struct {
	Checkpoint *struct {
		Latest struct{ Resources []apitype.ResourceV3 }
	}
}

// parseCheckpoint returns the resources in a state's file.
func parseCheckpoint(data []byte) ([]apitype.ResourceV3, error) {
	var file checkpoint
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	if file.Checkpoint == nil {
		return nil, errors.New("it has no checkpoint")
	}
	return file.Checkpoint.Latest.Resources, nil
}

// checkIntact names a state that is damaged or gone, and the way back. Pulumi names no file for the first, and takes
// the second for a new stack.
func (f *stateFiles) checkIntact() error {
	f.removeDamagedAttributes()
	if fileExists(f.state()+".gz") || fileExists(f.state()+".zst") {
		return nil
	}
	data, err := os.ReadFile(f.state())
	if errors.Is(err, fs.ErrNotExist) {
		return f.explainMissing()
	}
	if err != nil {
		return fmt.Errorf("reading the state of stack %q: %w", f.stack, err)
	}
	if _, err := parseCheckpoint(data); err != nil {
		return f.explainDamaged(len(data))
	}
	return nil
}

// removeDamagedAttributes mends what a kill or a full disk does to the file that Pulumi keeps beside each of its own.
// Pulumi writes it in place, refuses one that is cut short, and does without one that is missing.
func (f *stateFiles) removeDamagedAttributes() {
	paths := f.besideState(".attrs")
	for _, dir := range []string{f.root, f.locks(), f.history()} {
		paths = append(paths, filesIn(dir, "", ".attrs")...)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil && !json.Valid(data) {
			_ = os.Remove(path) // If it stays, Pulumi fails at it.
		}
	}
}

// explainMissing returns nil for a stack that is new, was removed on purpose, or held nothing.
func (f *stateFiles) explainMissing() error {
	// `pulumi stack rm` takes the history and the attributes along, and leaves the other copies.
	wasInUse := len(filesIn(f.history(), "", ".json")) > 0 || fileExists(f.state()+".attrs")
	if !wasInUse {
		return nil
	}
	newest, found := f.newestCopy()
	if !found || newest.resources == 0 {
		return nil
	}
	return fmt.Errorf("the state of stack %q is missing: there is no %s, though the stack has been deployed.\n%s\n"+
		"To start a new stack instead, and leave running what the old one made:\n\n  %s",
		f.stack, f.state(), f.wayBack(newest), f.removalCommand())
}

func (f *stateFiles) explainDamaged(size int) error {
	problem := "is cut short or damaged"
	if size == 0 {
		problem = "is empty"
	}
	summary := fmt.Sprintf("the state of stack %q cannot be read: %s %s. If its disk is full, make room first.",
		f.stack, f.state(), problem)
	if newest, found := f.newestCopy(); found {
		return fmt.Errorf("%s\n%s", summary, f.wayBack(newest))
	}
	return fmt.Errorf("%s\nNo whole copy is beside it. Remove it:\n\n  %s\n\n"+
		"Then `up` makes a sandbox or a kind cluster anew. For a cluster on servers do not run `up`, "+
		"but follow \"Lost state\" in docs/runbook.md", summary, f.removalCommand())
}

func (f *stateFiles) wayBack(newest stateCopy) string {
	return fmt.Sprintf("Put back the newest whole copy, of %s, and then run `up --refresh` or `destroy`:\n\n  %s\n",
		newest.written.Format(time.RFC1123), shellescape.QuoteCommand([]string{"cp", newest.path, f.state()}))
}

func (f *stateFiles) removalCommand() string {
	return shellescape.QuoteCommand([]string{"rm", "-rf", f.state(), f.state() + ".attrs", f.history()})
}

// stateCopy is a file that holds a whole state.
type stateCopy struct {
	path      string
	written   time.Time
	resources int
}

func (f *stateFiles) newestCopy() (newest stateCopy, found bool) {
	var copies []stateCopy
	for _, path := range f.copies() {
		if info, err := os.Stat(path); err == nil {
			copies = append(copies, stateCopy{path: path, written: info.ModTime()})
		}
	}
	// Of two with the same time, the one that is listed first is the later state.
	slices.SortStableFunc(copies, func(a, b stateCopy) int { return b.written.Compare(a.written) })
	for _, candidate := range copies {
		data, err := os.ReadFile(candidate.path)
		if err != nil {
			continue
		}
		resources, err := parseCheckpoint(data)
		if err == nil {
			candidate.resources = len(resources)
			return candidate, true
		}
	}
	return stateCopy{}, false
}
