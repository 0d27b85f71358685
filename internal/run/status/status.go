// Package status checks a live cluster against a stack's state.
package status

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// limit leaves time to read the state within the 15 seconds that the command may take.
	limit = 9 * time.Second
	// grace is how long a check has, after the deadline, to say what it was waiting for.
	grace = 500 * time.Millisecond
)

// Line is one finding.
type Line struct {
	// Check names what was looked at.
	Check string `json:"check"`
	// Detail is what was seen. In a bad line it is the cause.
	Detail string `json:"detail"`
	// Next is what to do about a bad line.
	Next string `json:"next,omitempty"`
	OK   bool   `json:"ok"`
}

// Check looks at one thing. It returns no line if it has nothing to say.
type Check func(context.Context) []Line

func good(check, detail string) Line { return Line{Check: check, Detail: detail, OK: true} }

func bad(check, cause, next string) Line { return Line{Check: check, Detail: cause, Next: next} }

// Run runs all checks at once, for nine seconds or until the context ends, and leaves behind any that ignores its
// context. Lines come in the order of the checks, and equal ones only once.
func Run(ctx context.Context, checks ...Check) Report {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	abandoned := make(chan struct{})
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { close(abandoned) }) })

	answers := make([]chan []Line, len(checks))
	for i, check := range checks {
		answers[i] = make(chan []Line, 1)
		go func() { answers[i] <- check(ctx) }()
	}
	report, silent := Report{OK: true, Lines: []Line{}}, 0
	for _, answer := range answers {
		if len(answer) == 0 { // an answer that is there counts, however late it is read
			select {
			case lines := <-answer:
				report.add(lines...)
			case <-abandoned:
				silent++
			}
			continue
		}
		report.add(<-answer...)
	}
	if silent > 0 {
		report.add(bad("status", fmt.Sprintf("%d of %d checks did not end in time", silent, len(checks)),
			"Run `slipway status` again. If it stays so, check the network between here and the cluster."))
	}
	return report
}

func (r *Report) add(lines ...Line) {
	for _, line := range lines {
		if !slices.Contains(r.Lines, line) {
			r.Lines, r.OK = append(r.Lines, line), r.OK && line.OK
		}
	}
}
