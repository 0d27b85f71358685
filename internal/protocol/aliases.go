package protocol

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// These are other names of the types beside them.
type (
	Pinned  = HostOutputs
	Started = BootstrapOutputs
	Joined  = NodeOutputs
	Issued  = AdminKubeconfigOutputs
	Admin   = AdminKubeconfig
	Guarded = GuardedSetting
)

// Patience is LivenessTimeout.
func (r Connection) Patience() time.Duration { return r.LivenessTimeout() }

// GeneratedKey is a key that the state keeps.
type GeneratedKey struct {
	pulumi.CustomResourceState

	Private pulumi.StringOutput `pulumi:"private"`
	Public  pulumi.StringOutput `pulumi:"public"`
}

// NewKey registers a key of type SSHKeyType or AuthorityType, labelled with the project and stack.
func NewKey(ctx *pulumi.Context, token, name string, parent pulumi.ResourceOption) (*GeneratedKey, error) {
	key := &GeneratedKey{}
	inputs := pulumi.Map{"name": pulumi.String(ctx.Project() + "-" + ctx.Stack())}
	return key, ctx.RegisterResource(token, name, inputs, key, parent, pulumi.AdditionalSecretOutputs([]string{"private"}))
}

// Register registers a resource whose outputs nobody reads. later holds the inputs that are outputs of others.
func Register[T any](ctx *pulumi.Context, token, name string, in T, later pulumi.Map, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	var resource struct{ pulumi.CustomResourceState }
	return &resource, RegisterInto(ctx, token, name, in, later, &resource, opts...)
}

// RegisterInto is Register for a resource with outputs.
func RegisterInto[T any](ctx *pulumi.Context, token, name string, in T, later pulumi.Map, resource pulumi.Resource, opts ...pulumi.ResourceOption) error {
	inputs, err := Inputs(in)
	if err != nil {
		return err
	}
	maps.Copy(inputs, later)
	return ctx.RegisterResource(token, name, inputs, resource, opts...)
}

// In is the InCluster input.
func In(kubeconfig pulumi.StringInput) pulumi.Map {
	return pulumi.Map{"kubeconfig": pulumi.ToSecret(kubeconfig)}
}

// Inputs turns one of this package's structs into resource inputs.
func Inputs[T any](value T) (pulumi.Map, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain map[string]any
	err = json.Unmarshal(data, &plain)
	return pulumi.ToMap(plain), err
}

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

// UpRefuses ends a warning about what a preview lets pass.
const UpRefuses = ". `up` refuses it."
