package check

import (
	"context"
	"slices"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

const subAccountKey = "upcloud.clusterCredentials"

// subAccount logs in as the controllers in the cluster will. They turn ready even with a wrong password, so a new
// node would wait for them in silence. user is who makes the servers.
func (f *Findings) subAccount(ctx context.Context, client *api.Client, user string, stack Stack, buysNode bool) {
	given := stack.Settings.ClusterCredentials
	if given == nil {
		return // the config's own checks say where it is required
	}
	if given.Password.Sealed() {
		f.warn("%s could not be checked, as its password is not known yet", subAccountKey)
		return
	}
	sub := client.As(api.Credentials{Username: given.Username, Password: given.Password})
	name, err := sub.Username(ctx)
	switch {
	case api.IsWrongLogin(err):
		f.refuseIf(buysNode, "%s: %q cannot log in (%v), so no new node or volume would work; allow it API access in "+
			"UpCloud's control panel, and set its password with `pulumi config set --secret --path slipway:%[1]s.password`",
			subAccountKey, given.Username, err)
	case err != nil:
		f.unchecked(subAccountKey, err)
	case name == user:
		// An account has rights to what it makes itself.
		f.warn("%s: %q is also the account that runs `up`, so the cluster holds all of its rights; "+
			"make a sub-account for the cluster", subAccountKey, name)
	default:
		f.rights(ctx, sub, name, objectsOfState(stack.State), buysNode)
	}
}

// rights asks for wildcards, since no other permission can name what does not exist yet.
func (f *Findings) rights(ctx context.Context, sub *api.Client, name string, held []object, buysNode bool) {
	permissions, err := sub.Permissions(ctx)
	if err != nil {
		f.unchecked("the rights of "+subAccountKey, err)
		return
	}
	has := func(targetType, target string) bool {
		return slices.Contains(permissions, api.Permission{User: name, Type: targetType, Target: target})
	}
	const lacks = "%s: %q has no right to all %s, so %s; grant it that in UpCloud's control panel"
	if !has("server", api.Wildcard) {
		f.refuseIf(buysNode, lacks, subAccountKey, name, "servers", "a new node would never take pods")
	}
	if !has("storage", api.Wildcard) {
		f.warn(lacks, subAccountKey, name, "storage", "the cluster can use only the volumes that this sub-account made")
	}
	reachesNetwork := slices.ContainsFunc(held, func(o object) bool { return o.kind == api.Network && has("network", o.id) })
	if !has("network", api.Wildcard) && !reachesNetwork {
		f.warn(lacks, subAccountKey, name, "private networks", "your own LoadBalancer Services may get no address")
	}
}
