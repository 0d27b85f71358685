package bindings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// Key is a key pair that the plugin generates once and the state keeps.
type Key struct {
	pulumi.CustomResourceState

	// Private is secret.
	Private pulumi.StringOutput `pulumi:"private"`
	Public  pulumi.StringOutput `pulumi:"public"`
}

// NewSSHKey registers an SSH key. Its public part is a line for authorized_keys.
func NewSSHKey(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*Key, error) {
	return newKey(ctx, protocol.SSHKeyType, name, opts)
}

// NewAuthority registers a self-signed certificate authority. Its public part is the certificate.
func NewAuthority(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*Key, error) {
	return newKey(ctx, protocol.AuthorityType, name, opts)
}

// NewIdentity registers the root keys of a cluster. Its public part is the certificate of the cluster's CA.
func NewIdentity(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*Key, error) {
	return newKey(ctx, protocol.IdentityType, name, opts)
}

// newKey labels the key with the project and the stack.
func newKey(ctx *pulumi.Context, token, name string, opts []pulumi.ResourceOption) (*Key, error) {
	args := protocol.Key{Name: ctx.Project() + "-" + ctx.Stack()}
	return register[Key](ctx, token, name, args, withSecretOutput("private", opts))
}
