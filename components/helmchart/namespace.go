package helmchart

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// NamespaceArgs configures a Namespace.
type NamespaceArgs struct {
	// Cluster describes where the namespace goes. Without its Kubeconfig, nothing checks that the name is free.
	Cluster cluster.Info
	// Name is the namespace's name. By default it is the component's name.
	Name string
	// PodSecurity is the Pod Security Standard that the namespace enforces: restricted, baseline or privileged.
	// By default it is baseline, which most charts meet.
	PodSecurity string
	// Labels go on the namespace.
	Labels map[string]string
}

// Namespace is a namespace that the stack owns, and deletes with everything in it when the component is removed.
// That is why it is never created over a namespace that somebody else made. One that an interrupted run of this
// stack left behind is adopted.
type Namespace struct {
	pulumi.ResourceState

	// Name is the namespace's name. A resource that uses it comes after the namespace.
	Name pulumi.StringOutput
}

// namespaceSettings gives the arguments the checks that a stack file has for an add-on's namespace.
type namespaceSettings struct {
	Name        string            `json:"Name" format:"namespace"`
	PodSecurity string            `json:"PodSecurity" default:"baseline" enum:"restricted,baseline,privileged"`
	Labels      map[string]string `json:"Labels" keys:"labelKey" format:"labelValue"`
}

// NewNamespace registers a Namespace. Choose its cluster as for [New]. The component's name is part of the mark by
// which the stack knows the namespace as its own, so no two Namespaces in a stack may have the same name.
func NewNamespace(
	ctx *pulumi.Context, name string, args *NamespaceArgs, opts ...pulumi.ResourceOption,
) (*Namespace, error) {
	if args == nil {
		args = &NamespaceArgs{}
	}
	settings, err := config.Resolve("NamespaceArgs", namespaceSettings{
		Name:        cmp.Or(args.Name, name),
		PodSecurity: args.PodSecurity,
		Labels:      args.Labels,
	})
	if err != nil {
		return nil, fmt.Errorf("namespace %q: %w", name, err)
	}
	namespace := &Namespace{}
	if err := ctx.RegisterComponentResource("slipway:index:AddonNamespace", name, namespace, opts...); err != nil {
		return nil, err
	}
	objects, err := scope.NewScope(ctx, name+"-namespace", namespace, scope.Namespace{
		Name:       settings.Name,
		Level:      settings.PodSecurity,
		Labels:     settings.Labels,
		Kubeconfig: args.Cluster.Kubeconfig,
	})
	if err != nil {
		return nil, fmt.Errorf("namespace %q: %w", name, err)
	}
	namespace.Name = objects.Namespace
	if err := ctx.RegisterResourceOutputs(namespace, pulumi.Map{"name": namespace.Name}); err != nil {
		return nil, err
	}
	return namespace, nil
}
