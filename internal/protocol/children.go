package protocol

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Collect adds each resource that is registered under a component to a list, for others to depend on. Depending on
// the component itself is a race: the SDK notes children in the background, and misses the latest.
func Collect(children *[]pulumi.Resource) pulumi.ResourceOption {
	return pulumi.Transformations([]pulumi.ResourceTransformation{func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if _, custom := args.Resource.(pulumi.CustomResource); custom {
			*children = append(*children, args.Resource)
		}
		return nil
	}})
}
