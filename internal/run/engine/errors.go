package engine

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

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
	if auto.IsConcurrentUpdateError(err) {
		return fmt.Errorf("%s failed: %s\nIf no other run is under way, one was killed: "+
			"run `slipway cancel` on this stack, then try again", operation, Cause(err))
	}
	return fmt.Errorf("%s failed: %s", operation, Cause(err))
}
