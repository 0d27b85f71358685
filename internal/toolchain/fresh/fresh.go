// Package fresh keeps a binary that was built from other source from working on a stack. It would take whatever has
// been added to the program since for removed, and delete it.
//
// Times of files prove nothing after a checkout, or for a binary from a cache. Go's build ID does: it is a hash of all
// that went into a binary. Asking Go takes a second or more, so its answer is kept, with a digest of the source.
package fresh

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

const (
	// timeout is long enough for a build with an empty cache on two cores.
	timeout = 45 * time.Minute
	// quietTime is how long Go may take before the user is told why.
	quietTime = 10 * time.Second
)

// Options says which binary to check, and against what.
type Options struct {
	// Binary is the path of the executable.
	Binary string
	// Dir is the folder of the Pulumi program.
	Dir string
	Say toolchain.Say
}

// Replacement builds the source around Dir, unless Binary was built from that as it is, and returns the new binary's
// path. It returns "" if Binary will do or there is no such source, and also, with a warning, if nothing can tell.
func Replacement(ctx context.Context, options Options) (string, error) {
	built, err := inspect(options.Binary)
	if err != nil {
		options.Say(fmt.Sprintf("warning: it is not known what %s was built from: %s", options.Binary, err))
		return "", nil
	}
	module, found := built.moduleAround(options.Dir)
	if !found {
		if hasSource(options.Dir) {
			options.Say(fmt.Sprintf("warning: %s is the program %s, and takes no notice of the Go source in %s. "+
				"If that is this stack's program, build it and run that.", options.Binary, built.info.Path, options.Dir))
		}
		return "", nil
	}
	known := readStamp(built.id)
	if known != nil && known.fits(module) {
		return "", nil
	}

	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	sources, err := built.listSources(ctx, module)
	if err != nil && (known != nil || ctx.Err() != nil) {
		return "", errOutdated(options.Binary, module, err)
	}
	if err != nil {
		options.Say(fmt.Sprintf("warning: it is not known whether %s was built from the source in %s as it is. "+
			"If it was not, it may delete what was added since. Go could tell, but: %s", options.Binary, module, err))
		return "", nil
	}
	path, err := bringUpToDate(ctx, built, module, sources, options.Say)
	if err != nil {
		return "", errOutdated(options.Binary, module, err)
	}
	return path, nil
}

func errOutdated(binary, module string, cause error) error {
	return fmt.Errorf("%s was built from other source than that in %s, so it could delete what was added since. "+
		"Build it again; it could not do that by itself: %w", binary, module, cause)
}

// bringUpToDate returns "" if Go would build the same binary again, and otherwise the path of a new one.
func bringUpToDate(
	ctx context.Context, built *binary, module string, sources []source, say toolchain.Say,
) (string, error) {
	// The digest comes first, so that an edit during the build counts as a later one.
	current, err := newStamp(module, sources)
	if err != nil {
		return "", err
	}
	notice := time.AfterFunc(quietTime, func() {
		say("Compiling the source in " + module + ", to learn whether " + built.path + " was built from it.")
	})
	isCurrent, err := built.isBuiltFrom(ctx, module)
	notice.Stop()
	if err != nil {
		return "", err
	}
	if isCurrent {
		current.save(built.id)
		return "", nil
	}

	target, err := targetFor(built.path, module)
	if err != nil {
		return "", err
	}
	say(fmt.Sprintf("%s was not built from the source in %s as it is. Building %s from that.", built.path, module, target))
	if err := built.buildAgain(ctx, module, target); err != nil {
		return "", err
	}
	rebuilt, err := inspect(target)
	if err != nil {
		return "", err
	}
	current.save(rebuilt.id)
	if rebuilt.id == built.id {
		// Running it would start all this again.
		return "", nil
	}
	return target, nil
}

// targetFor replaces a binary only inside its module. One that lies elsewhere may serve other checkouts too.
func targetFor(binary, module string) (string, error) {
	resolved, err := filepath.EvalSymlinks(module)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(binary, resolved+string(filepath.Separator)) {
		return binary, nil
	}
	dir, err := buildsDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(resolved))
	return filepath.Join(dir, fmt.Sprintf("%x", sum[:6]), filepath.Base(binary)), nil
}

func hasSource(dir string) bool {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read shows no source.
	for _, entry := range entries {
		if (source{Extension: ".go"}).has(entry) {
			return true
		}
	}
	return false
}
