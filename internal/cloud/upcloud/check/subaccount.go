package check

import (
	"context"
	"slices"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

const subAccountKey = "upcloud.clusterCredentials"

// checkSubAccount logs in as the controllers in the cluster will. They turn ready even with a wrong password, so a new
// node would wait for them in silence. user is the account that makes the servers.
func (f *Findings) checkSubAccount(ctx context.Context, client *api.Client, user string, stack Stack, buysNode bool) {
	credentials := stack.Settings.ClusterCredentials
	if credentials == nil {
		// The config's own checks say where a sub-account is required.
		return
	}
	if credentials.Password.Sealed() {
		f.warn("%s could not be checked, as its password is not known yet", subAccountKey)
		return
	}
	subAccount := client.As(api.Credentials{Username: credentials.Username, Password: credentials.Password})
	name, err := subAccount.Username(ctx)
	switch {
	case api.IsWrongLogin(err):
		f.refuseOrWarn(buysNode, "%s: %q cannot log in (%v), so no new node or volume would work; "+
			"allow it API access in UpCloud's control panel, "+
			"and set its password with `pulumi config set --secret --path slipway:%[1]s.password`",
			subAccountKey, credentials.Username, err)
	case err != nil:
		f.unchecked(subAccountKey, err)
	case name == user:
		// An account has rights to what it makes itself, so its permissions need no check.
		f.warn("%s: %q is also the account that runs `up`, so the cluster holds all of its rights; "+
			"make a sub-account for the cluster", subAccountKey, name)
	default:
		f.checkPermissions(ctx, subAccount, name, objectsOfState(stack.State), buysNode)
	}
}

// checkPermissions asks for wildcards, since no other permission can name what does not exist yet.
func (f *Findings) checkPermissions(
	ctx context.Context, subAccount *api.Client, name string, recorded []object, buysNode bool,
) {
	permissions, err := subAccount.Permissions(ctx)
	if err != nil {
		f.unchecked("the rights of "+subAccountKey, err)
		return
	}
	mayUse := func(targetType, target string) bool {
		return slices.Contains(permissions, api.Permission{User: name, Type: targetType, Target: target})
	}
	const lacks = "%s: %q has no right to all %s, so %s; grant it that in UpCloud's control panel"
	if !mayUse("server", api.Wildcard) {
		f.refuseOrWarn(buysNode, lacks, subAccountKey, name, "servers", "a new node would never take pods")
	}
	if !mayUse("storage", api.Wildcard) {
		f.warn(lacks, subAccountKey, name, "storage", "the cluster can use only the volumes that this sub-account made")
	}
	mayUseStacksNetwork := slices.ContainsFunc(recorded, func(o object) bool {
		return o.kind == api.Network && mayUse("network", o.id)
	})
	if !mayUse("network", api.Wildcard) && !mayUseStacksNetwork {
		f.warn(lacks, subAccountKey, name, "private networks", "your own LoadBalancer Services may get no address")
	}
}
