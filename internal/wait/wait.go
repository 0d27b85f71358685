// Package wait polls with a deadline and, when that passes, says what it waited for and what it last saw.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The pause between two probes is a tenth of the time waited so far, within these bounds.
const (
	shortestPause = 20 * time.Millisecond
	longestPause  = 2 * time.Second
)

// ErrDeadline is wrapped by the error of a wait that ran out of time. Its text starts that error's sentence.
var ErrDeadline = errors.New("waited")

type permanentError struct{ error }

// Stop marks a probe's error as permanent. [For] returns it at once, without trying again.
func Stop(err error) error { return permanentError{err} }

// For calls probe until it returns nil or limit has passed. In its error, what completes "waiting for".
func For(ctx context.Context, what string, limit time.Duration, probe func(context.Context) error) error {
	deadline, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	start := time.Now()
	for {
		err := probe(deadline)
		if err == nil {
			return nil
		}
		if permanent, ok := errors.AsType[permanentError](err); ok {
			return permanent.error
		}
		// A probe that the deadline interrupted only says so. The error before it tells the user more.
		if last == nil || deadline.Err() == nil {
			last = err
		}
		pause := min(max(time.Since(start)/10, shortestPause), longestPause)
		select {
		case <-time.After(pause):
		case <-deadline.Done():
			if ctx.Err() != nil {
				return fmt.Errorf("stopped waiting for %s: %w; last seen: %w", what, ctx.Err(), last)
			}
			return fmt.Errorf("%w %s for %s; last seen: %w", ErrDeadline, limit, what, last)
		}
	}
}

// Patiently is [For] with a probe that has its own deadline. The wait never interrupts it, so a slow answer is not
// taken for no answer.
func Patiently(ctx context.Context, what string, limit time.Duration, probe func() error) error {
	return For(ctx, what, limit, func(context.Context) error { return probe() })
}
