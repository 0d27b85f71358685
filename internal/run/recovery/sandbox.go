package recovery

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// abandonUnrecordedSandboxes removes the sandbox that a Cluster without children may have begun. Our plugin dies with
// the command. If the engine notices that before it is ended too, it records a failed step and no pending one.
func (r Recovery) abandonUnrecordedSandboxes(ctx context.Context, resources []apitype.ResourceV3) error {
	for _, component := range resources {
		isChild := func(recorded apitype.ResourceV3) bool { return recorded.Parent == component.URN }
		if component.Type != engine.ClusterComponentType || slices.ContainsFunc(resources, isChild) {
			continue
		}
		if err := r.Stack.CheckIdle(ctx); err != nil {
			return err
		}
		parent := component.URN
		sandbox := apitype.ResourceV3{
			URN: resource.NewURN(
				parent.Stack(), parent.Project(), parent.QualifiedType(), protocol.SandboxCluster, parent.Name()),
			Inputs: map[string]any{},
		}
		if err := r.Stack.Abandon(ctx, sandbox); err != nil {
			return fmt.Errorf("removing what a killed run left of %s: %w", describe(component), err)
		}
	}
	return nil
}
