package machines

import (
	"fmt"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud"
)

// registerUpdateCheck returns the option that refuses the updates which UpCloud's plugin would accept and not carry
// out. The guard refuses them earlier, but only a server's own state shows what an older Slipway, or a run that ended
// early, left behind.
func (b *builder) registerUpdateCheck() (pulumi.ResourceOption, error) {
	if b.ctx.RunningWithMocks() {
		return pulumi.Composite(), nil
	}
	inPreviewsToo := &pulumi.ResourceHookOptions{OnDryRun: true}
	hook, err := b.ctx.RegisterResourceHook(b.pulumiName("check-update"), checkUpdate, inPreviewsToo)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}), nil
}

// Restarts tells whether UpCloud stops a server for an update of its inputs, and gives the server's host name.
func Restarts(before, after resource.PropertyMap) (hostname string, restarts bool) {
	if name := after["hostname"]; name.IsString() {
		hostname = name.StringValue()
	}
	return hostname, anyChanged(before, after, upcloud.ServerRestartedBy...)
}

func anyChanged(before, after resource.PropertyMap, keys ...string) bool {
	for _, key := range keys {
		if !before[resource.PropertyKey(key)].DeepEquals(after[resource.PropertyKey(key)]) {
			return true
		}
	}
	return false
}

func checkUpdate(args *pulumi.ResourceHookArgs) error {
	if err := checkRelabelling(args); err != nil {
		return err
	}
	return checkLeavingPlan(args)
}

// checkRelabelling refuses a raised generation on a server whose state has no replacement trigger yet.
func checkRelabelling(args *pulumi.ResourceHookArgs) error {
	before, after := labelledGeneration(args.OldInputs), labelledGeneration(args.NewInputs)
	if before == 0 || after <= before {
		return nil
	}
	return fmt.Errorf("the server has the label %s=%d and would only be relabelled as %d; to replace it, run "+
		"`pulumi state taint '%s'`, then `up`; if the label was edited by hand, put it back and run `up --refresh`",
		generationLabel, before, after, args.URN)
}

// labelledGeneration is 0 for a label that is missing or is no number.
func labelledGeneration(inputs resource.PropertyMap) int {
	label, _ := resource.PropertyPath{"labels", generationLabel}.Get(resource.NewProperty(inputs))
	if !label.IsString() {
		return 0
	}
	generation, _ := strconv.Atoi(label.StringValue())
	return generation
}

// checkLeavingPlan refuses cores and memory for a server that has a plan. The plugin would send that plan again.
func checkLeavingPlan(args *pulumi.ResourceHookArgs) error {
	plan := args.OldOutputs["plan"]
	hasPlan := plan.IsString() && plan.StringValue() != "custom"
	resized := anyChanged(args.OldInputs, args.NewInputs, "cpu", "mem")
	if !hasPlan || !resized || args.NewInputs.HasValue("plan") {
		return nil
	}
	return fmt.Errorf("the server has the plan %s, and UpCloud's plugin cannot move it to cpu and memory; "+
		"set its pool's plan again and run `up`, then make the edit together with a raised generation of the pool",
		plan.StringValue())
}
