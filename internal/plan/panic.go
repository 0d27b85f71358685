package plan

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

// Panic is the error of a program that panicked.
type Panic struct {
	// Cause is the text of the panic's value.
	Cause string
	// Function, File and Line are the innermost place that is neither in Go's runtime nor in Pulumi's SDK.
	Function, File string
	Line           int
}

func (p *Panic) Error() string {
	return fmt.Sprintf("panic in %s at %s:%d: %s", p.Function, p.File, p.Line, p.Cause)
}

// MayComeFromMocks is false for a panic that no made-up value can excuse: one in Slipway's own packages, which must
// cope with such values, and a write to a map that was never made.
func (p *Panic) MayComeFromMocks() bool {
	module := strings.TrimSuffix(reflect.TypeFor[Panic]().PkgPath(), "internal/plan")
	for _, folder := range []string{"components/", "config.", "internal/addon/", "internal/cloud/"} {
		if strings.HasPrefix(p.Function, module+folder) {
			return false
		}
	}
	return p.Cause != "assignment to entry in nil map"
}

// recovered describes a panic. The function that recovered it must call this, while the stack is still there.
func recovered(cause any) *Panic {
	const maxDepth = 64
	callers := make([]uintptr, maxDepth)
	// This skips runtime.Callers, this function and its caller.
	count := runtime.Callers(3, callers)
	frames := runtime.CallersFrames(callers[:count])
	for {
		frame, more := frames.Next()
		if !more || !isLibrary(frame.Function) {
			return &Panic{Cause: fmt.Sprint(cause), Function: frame.Function, File: frame.File, Line: frame.Line}
		}
	}
}

// isLibrary finds the functions that panic on behalf of their callers.
func isLibrary(function string) bool {
	for _, prefix := range []string{"runtime.", "internal/runtime/", "reflect.", "github.com/pulumi/pulumi/sdk/"} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}
