package cloud

import "slices"

// FindsOrphans tells whether [BeforeUp] and [BeforeDestroy] search the account behind a Pulumi package for what is
// billed and not in the state.
func FindsOrphans(pulumiPackage string) bool {
	return slices.ContainsFunc(clouds, func(cloud entry) bool {
		return cloud.table.Package == pulumiPackage && cloud.api.BeforeUp != nil && cloud.api.BeforeDestroy != nil
	})
}
