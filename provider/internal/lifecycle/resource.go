// Package lifecycle serves typed resources over Pulumi's provider protocol.
//
// A resource type implements [Resource], usually by embedding [Passive]. [Handle] adapts it to the protocol, and
// [NewServer] routes the engine's requests by type token. A Resource sees only plain, known values: this package deals
// with secrets and with the unknown values of a preview.
package lifecycle

import "context"

// Instance is one resource as the stack's state holds it.
type Instance[In, Out any] struct {
	ID      string
	Inputs  In
	Outputs Out
}

// Schema names the properties, by JSON name, that need care.
type Schema struct {
	// Immutable inputs cannot change without replacing the resource. The old one is deleted first.
	Immutable []string
	// Secret outputs are always encrypted.
	Secret []string
	// DerivedFrom gives, by output, the input whose value it repeats. The output is secret if that input is.
	DerivedFrom map[string]string
	// UncheckedWarning, if set, is shown when unknown inputs keep Inspect from checking an edit.
	UncheckedWarning string
}

// Change is an update or a replacement that the live resource needs even if its inputs are the same.
type Change struct {
	// Property is what the preview names as the cause. It is empty when nothing needs to be done.
	Property string
	Replace  bool
}

// Resource is one resource type. In and Out are structs with JSON tags that share no name.
type Resource[In, Out any] interface {
	Schema() Schema
	// Preflight changes nothing and fails if Create would. It runs in previews, and before a replacement deletes.
	Preflight(ctx context.Context, in In) error
	Create(ctx context.Context, urn string, in In) (id string, out Out, err error)
	// Read reports the live resource.
	Read(ctx context.Context, current Instance[In, Out]) (Out, error)
	// Inspect compares the live resource with next, and changes nothing. Its error refuses the edit. A preview skips
	// it while any input is unknown, but `up` always calls it before Update or a replacement.
	Inspect(ctx context.Context, current Instance[In, Out], next In) (Change, error)
	Update(ctx context.Context, current Instance[In, Out], next In) (Out, error)
	Delete(ctx context.Context, current Instance[In, Out]) error
}

// Abandoner is a [Resource] whose Create leaves something behind if it is killed.
type Abandoner[In any] interface {
	// Abandon removes that. It is also called if Create was killed before it had made anything.
	Abandon(ctx context.Context, urn string, in In) error
}

type unfinished struct{ error }

// Unfinished marks the error of a Create or Update that has done part of its work. The state keeps the resource with
// the returned outputs, and the next run updates it even if the edit was undone. Unfinished(nil) is nil.
func Unfinished(err error) error {
	if err == nil {
		return nil
	}
	return unfinished{err}
}
