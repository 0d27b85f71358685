// Package status checks a live cluster against a stack's state. It needs neither the stack file nor the program.
package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	// timeout leaves time to read the state within the 15 seconds that the command may take.
	timeout = 9 * time.Second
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

// always returns a check whose finding is known beforehand.
func always(line Line) Check { return func(context.Context) []Line { return []Line{line} } }

// Of runs every check that a state with decrypted secrets calls for. The report holds none of those secrets.
func Of(ctx context.Context, state []apitype.ResourceV3) (Report, error) {
	if _, found := engine.ClusterProvider(state); !found {
		if err := engine.WhyNoCluster(state); errors.Is(err, engine.ErrUnknownCluster) {
			return Report{}, err
		}
	}
	checks := append(Cluster(state), Servers(state)...)
	report := Run(ctx, checks...)
	if ctx.Err() != nil {
		// The lines would blame the cluster for the checks that were cut short.
		return Report{}, errors.New("interrupted")
	}
	return report.Without(engine.Secrets(state)), nil
}

// Run runs all checks at once, for nine seconds or until the context ends, and leaves behind any that ignores its
// context. Lines come in the order of the checks, and equal ones only once.
func Run(ctx context.Context, checks ...Check) Report {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	graceIsOver := make(chan struct{})
	context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { close(graceIsOver) })
	})

	answers := make([]chan []Line, len(checks))
	for i, check := range checks {
		answers[i] = make(chan []Line, 1)
		go func() { answers[i] <- check(ctx) }()
	}
	report := Report{OK: true, Lines: []Line{}}
	unanswered := 0
	for _, answer := range answers {
		lines, answered := await(answer, graceIsOver)
		report.add(lines...)
		if !answered {
			unanswered++
		}
	}
	if unanswered > 0 {
		report.add(bad("status", fmt.Sprintf("%d of %d checks did not end in time", unanswered, len(checks)),
			"Run `slipway status` again. If it stays so, check the network between here and the cluster."))
	}
	return report
}

// await waits for a check's answer. An answer that is there counts, however late it is read.
func await(answer <-chan []Line, giveUp <-chan struct{}) (lines []Line, answered bool) {
	if len(answer) > 0 {
		return <-answer, true
	}
	select {
	case lines = <-answer:
		return lines, true
	case <-giveUp:
		return nil, false
	}
}
