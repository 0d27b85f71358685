package check

import (
	"fmt"
	"os"
	"sync"

	"github.com/slipway-platform/slipway/internal/cloud/account"
)

// Findings are what the checks have to say. The checks are its methods, and each adds to it.
type Findings account.Findings

const wholeAccount = "the account at UpCloud"

// Unchecked returns the findings about an account that cannot be asked at all.
func Unchecked(cause error) Findings {
	var f Findings
	f.unchecked(wholeAccount, cause)
	return f
}

func (f *Findings) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

func (f *Findings) refuse(format string, args ...any) {
	if os.Getenv(account.Override) != "" {
		f.warn(format, args...)
		return
	}
	f.Refusals = append(f.Refusals, fmt.Sprintf(format, args...))
}

// refuseOrWarn refuses a problem that concerns what the run buys, and only warns of any other.
func (f *Findings) refuseOrWarn(concernsPurchase bool, format string, args ...any) {
	if concernsPurchase {
		f.refuse(format, args...)
		return
	}
	f.warn(format, args...)
}

// unchecked warns that a check could not be made, so that its silence is not taken for a pass.
func (f *Findings) unchecked(what string, cause error) {
	f.warn("%s could not be checked: %v", what, cause)
}

// runConcurrently runs checks at once, and adds their refusals and warnings in the order of the checks.
func (f *Findings) runConcurrently(checks []func(*Findings)) {
	results := make([]Findings, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { check(&results[i]) })
	}
	running.Wait()
	for _, result := range results {
		f.Refusals = append(f.Refusals, result.Refusals...)
		f.Warnings = append(f.Warnings, result.Warnings...)
	}
}
