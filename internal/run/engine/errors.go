package engine

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// commandError is a failure of the CLI, in the form of the Automation API's own.
type commandError struct {
	cause  error
	stderr string
}

func (e commandError) Error() string { return e.cause.Error() + "\ncode: 1\nstderr: " + e.stderr }

// explainUnreadable adds the way back to Pulumi's words for a damaged state, where Slipway cannot look at the file.
func explainUnreadable(cause string) string {
	if !strings.Contains(cause, "failed to load checkpoint") {
		return cause
	}
	return cause + "\nIf the state is damaged: it is under .pulumi/stacks in the backend. Copy the newest whole file " +
		"of this stack from .pulumi/backups over it, and then run `up --refresh`"
}

// Cause returns what the CLI wrote to stderr, without the copy of its whole output that the Automation API adds.
func Cause(err error) string {
	_, stderr, _ := strings.Cut(err.Error(), "\nstderr: ")
	stderr = strings.TrimSpace(stderr)
	if stderr != "" {
		return strings.TrimPrefix(stderr, "error: ")
	}
	summary, _, _ := strings.Cut(err.Error(), "\ncode: ")
	return summary
}

// Failed shortens an error of the engine, whose details were already shown as progress. It returns nil for nil.
func Failed(operation string, err error) error {
	if err == nil {
		return nil
	}
	if auto.IsConcurrentUpdateError(err) || strings.Contains(Cause(err), "the stack is currently locked") {
		return fmt.Errorf("%s failed: %s\nIf no other run is under way, one was killed: "+
			"run `slipway cancel` on this stack, then try again", operation, Cause(err))
	}
	return fmt.Errorf("%s failed: %s", operation, Cause(err))
}
