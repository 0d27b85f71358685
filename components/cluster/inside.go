package cluster

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// Inside puts a resource, or a component with all its children, in this cluster once its networking is ready. Where
// the stack owns the cluster, destroy then skips the resource's own deletion, and so ends even if the cluster is dead.
func (c *Cluster) Inside() pulumi.ResourceOption {
	return pulumi.Composite(c.targeted(), pulumi.DependsOn(c.ready))
}

// targeted is Inside without the wait for the networking.
func (c *Cluster) targeted() pulumi.ResourceOption {
	transformations := pulumi.Transformations([]pulumi.ResourceTransformation{c.addOptions})
	return pulumi.Composite(pulumi.Providers(c.Provider), transformations)
}

// addOptions is one transformation, because the SDK keeps only the options that the last one returns.
func (c *Cluster) addOptions(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	var added []pulumi.ResourceOption
	if scope.CreatesObject(args) {
		added = append(added, c.adoptionGuard)
	}
	if c.deletedWith != nil && goesWithCluster(args) {
		added = append(added, pulumi.DeletedWith(c.deletedWith))
	}
	if len(added) == 0 {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: slices.Concat(args.Opts, added)}
}

// goesWithCluster tells whether a resource gets DeletedWith. That option also replaces the resource when the cluster
// is replaced, and children inherit it. Generated keys must outlast a rebuild, so neither they nor the components that
// may hold them get it.
func goesWithCluster(args *pulumi.ResourceTransformationArgs) bool {
	if _, isCustom := args.Resource.(pulumi.CustomResource); isCustom {
		return !strings.HasPrefix(args.Type, "slipway:keys:")
	}
	// A component that a plugin builds, such as a Helm v4 Chart, has children that no transformation sees. They get the
	// option only by inheriting it. Its inputs are the only sign of it here. A component of this program that is
	// registered with inputs, by RegisterComponentResourceV2, looks the same and gets the option too.
	return args.Props != nil
}
