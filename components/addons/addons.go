package addons

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

// Args configures an Addons.
type Args struct {
	// Settings holds the add-ons by name. It may be empty.
	Settings map[string]config.Addon
	// Cluster describes where they run. Its Kubeconfig is required.
	Cluster cluster.Info
	// Facts are more substitution variables, such as an Ingress's.
	Facts []pulumi.StringMap
	// Variables are the user's own substitution variables.
	Variables map[string]string
	// IngressURL is where an add-on's URL is requested. It is required if an add-on has one.
	IngressURL pulumi.StringInput
	// CACertificate is trusted for that request, beside this machine's authorities. It may be nil.
	CACertificate pulumi.StringInput
}

// Addons keeps the objects of some folders in a cluster. Without add-ons it registers nothing, not even itself.
type Addons struct {
	pulumi.ResourceState

	// URLs holds, by add-on, the URL that answered, with the ingress's port.
	URLs pulumi.StringMapOutput
}

// New registers an Addons. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Addons, error) {
	if args == nil {
		args = &Args{}
	}
	settings, err := args.Cluster.Related.ResolveAddons(args.Settings)
	if err != nil {
		return nil, err
	}
	component := &Addons{URLs: pulumi.StringMap{}.ToStringMapOutput()}
	if len(settings) == 0 {
		return component, nil
	}
	if args.Cluster.Kubeconfig == nil {
		return nil, errors.New("addons: they check names and wait for pods themselves; set Args.Cluster.Kubeconfig")
	}
	vars := splitVariables(args.Cluster.Variables(args.Facts, args.Variables))
	all, err := readAll(settings, vars)
	if err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResource("slipway:index:Addons", name, component, opts...); err != nil {
		return nil, err
	}
	b := &builder{
		ctx:         ctx,
		name:        name,
		component:   component,
		args:        args,
		foundations: map[identity]pulumi.Resource{},
	}
	if err := b.deploy(all); err != nil {
		return nil, fmt.Errorf("addons %q: %w", name, err)
	}
	if err := ctx.RegisterResourceOutputs(component, pulumi.Map{"urls": component.URLs}); err != nil {
		return nil, err
	}
	return component, nil
}

// builder holds the arguments while the children are registered.
type builder struct {
	ctx       *pulumi.Context
	name      string
	component *Addons
	args      *Args
	// claim is the hook that refuses to create an object over somebody else's.
	claim []*pulumi.ResourceHook
	// foundations holds the namespaces and CRDs of all add-ons, by what they provide.
	foundations map[identity]pulumi.Resource
}

func (b *builder) deploy(all []addon) error {
	if err := b.registerClaim(); err != nil {
		return err
	}
	// One add-on may use another's namespace or CRD.
	for _, addon := range all {
		if err := b.registerFoundations(addon); err != nil {
			return err
		}
	}
	urls := pulumi.StringMap{}
	for _, addon := range all {
		resources, err := b.registerObjects(addon)
		if err != nil {
			return err
		}
		resources, err = b.awaitPods(addon, resources)
		if err != nil {
			return err
		}
		answer, err := b.awaitURL(addon, resources)
		if err != nil {
			return err
		}
		if answer != nil {
			urls[addon.name] = answer.Answered
		}
	}
	b.component.URLs = urls.ToStringMapOutput()
	return nil
}
