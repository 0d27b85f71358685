package recovery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// settlePending deals with the steps that a killed run had begun, and returns the state after that.
func (r Recovery) settlePending(ctx context.Context, seen []apitype.OperationV2) (*engine.State, error) {
	if err := r.Stack.CheckIdle(ctx); err != nil {
		return nil, err
	}
	// The steps may have been those of a run that has ended since.
	state, err := r.Stack.State(ctx)
	if err != nil {
		return nil, err
	}
	var created, changed []apitype.ResourceV3
	for _, step := range state.Pending {
		if step.Type == apitype.OperationTypeCreating {
			created = append(created, step.Resource)
		}
	}
	for _, step := range seen {
		if step.Type == apitype.OperationTypeUpdating || step.Type == apitype.OperationTypeDeleting {
			changed = append(changed, step.Resource)
		}
	}
	if unfinished := slices.Concat(created, changed); len(unfinished) > 0 {
		r.Say("Carrying on from a run that was killed while it worked on " + describeAll(unfinished) + ".")
	}

	for _, cut := range changed {
		if i := indexOf(state, cut.URN); i >= 0 && isInCluster(cut) {
			markUnfinished(&state.Resources[i])
		}
	}
	if err := r.settleCreates(ctx, state, created); err != nil {
		return nil, err
	}
	if unchecked := slices.DeleteFunc(created, isFoundAgain); len(unchecked) > 0 {
		r.warnOfUnchecked(unchecked)
		return state, nil
	}
	state.Pending = nil
	return state, r.Stack.Save(ctx, state)
}

// settleCreates removes or records what the steps may have made. An object in a cluster of the stack's own needs
// neither: `up` adopts it, and it goes with the cluster.
func (r Recovery) settleCreates(ctx context.Context, state *engine.State, created []apitype.ResourceV3) error {
	cluster := clusterIn(state)
	for _, begun := range created {
		if indexOf(state, begun.URN) >= 0 {
			continue
		}
		if begun.Custom && packageOf(begun) == "slipway" {
			if err := r.Stack.Abandon(ctx, begun); err != nil {
				return fmt.Errorf("removing what a killed run left of %s: %w", describe(begun), err)
			}
		}
		if !cluster.holds(begun) || begun.DeletedWith != "" {
			continue
		}
		err := adopt(ctx, cluster, state, begun)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && r.Destroying {
			r.warn(describe(begun) + " may stay in the cluster: " + err.Error())
		}
	}
	return nil
}

// isFoundAgain tells whether the state can forget that a resource was being created, because whatever came of that
// costs nothing, or is looked for at its cloud before every run.
func isFoundAgain(begun apitype.ResourceV3) bool {
	if !begun.Custom || slices.Contains([]string{"slipway", "kubernetes", "pulumi"}, packageOf(begun)) {
		return true
	}
	// The search goes by the labels that Slipway's components give, in the account of the default provider.
	hasDefaultProvider := strings.Contains(begun.Provider, ":"+packageOf(begun)+"::default")
	return cloud.FindsOrphans(packageOf(begun)) && inOurComponent(begun) && hasDefaultProvider
}

func (r Recovery) warnOfUnchecked(unchecked []apitype.ResourceV3) {
	stack := shellescape.Quote(r.Stack.Name())
	r.warn(fmt.Sprintf("a killed run was creating %s. It may exist and be billed, and the state does not hold it. "+
		"Look for it at its cloud and delete it. Then end this warning with "+
		"`pulumi stack export --stack %[2]s | pulumi stack import --stack %[2]s`.", describeAll(unchecked), stack))
}

// markUnfinished makes the next `up` update a resource, even if its inputs are the same.
func markUnfinished(recorded *apitype.ResourceV3) {
	if len(recorded.InitErrors) == 0 {
		recorded.InitErrors = []string{engine.Unfinished}
	}
}

func indexOf(state *engine.State, urn resource.URN) int {
	return slices.IndexFunc(state.Resources, func(recorded apitype.ResourceV3) bool { return recorded.URN == urn })
}

func packageOf(recorded apitype.ResourceV3) string { return string(recorded.Type.Package()) }

func inOurComponent(recorded apitype.ResourceV3) bool {
	return strings.Contains(string(recorded.URN.QualifiedType()), "slipway:index:")
}

func describe(recorded apitype.ResourceV3) string {
	return string(recorded.Type.Name()) + " " + recorded.URN.Name()
}

func describeAll(resources []apitype.ResourceV3) string {
	var names []string
	for _, recorded := range resources {
		names = append(names, describe(recorded))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
