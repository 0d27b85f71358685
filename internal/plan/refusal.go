package plan

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Refusal is a problem that a preview lets pass and `up` does not.
type Refusal struct {
	// Reason names the setting and what is wrong with it.
	Reason string
}

// Warning is the text by which a preview tells of the refusal.
func (r Refusal) Warning() string { return r.Reason + ". `up` refuses it." }

// WarnOfRefusal lets a component warn of a problem that `up` will refuse. An offline plan also records the [Refusal].
func WarnOfRefusal(ctx *pulumi.Context, component pulumi.Resource, reason string) {
	refusal := Refusal{Reason: reason}
	if log, isOffline := ctx.Log.(recordingLog); isOffline {
		log.recorder.addRefusal(refusal)
	}
	// A warning that cannot be delivered is no reason to fail the program.
	_ = ctx.Log.Warn(refusal.Warning(), &pulumi.LogArgs{Resource: component})
}
