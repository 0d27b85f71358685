// Package scope names, labels and owns the Kubernetes objects of one add-on.
package scope

import (
	"maps"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	policyv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/policy/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/kube"
)

// The pod security levels that add-ons run under.
const (
	Restricted = "restricted"
	Privileged = "privileged"
)

// Scope is where one add-on puts its objects.
type Scope struct {
	Ctx *pulumi.Context
	// Parent makes a resource a child of the add-on.
	Parent pulumi.ResourceOption
	// Namespace is an output of the Namespace, so objects that use it are created after it.
	Namespace pulumi.StringOutput

	component   string
	labels      map[string]string
	annotations map[string]string
	kubeconfig  pulumi.StringInput
}

// Namespace describes the namespace of an add-on.
type Namespace struct {
	Name string
	// Level is the pod security level that it enforces.
	Level string
	// Labels go on every object.
	Labels map[string]string
	// Kubeconfig lets [Scope.Claim] check that a name is free. It may be nil.
	Kubeconfig pulumi.StringInput
}

// childOf makes an object a child of the add-on, and has a replacement delete the old object first. Objects here have
// fixed names. If a rename failed and was undone, a late delete of the old object would hit the new one.
func childOf(parent pulumi.Resource) pulumi.ResourceOption {
	return pulumi.Composite(pulumi.Parent(parent), pulumi.DeleteBeforeReplace(true))
}

// NewScope creates an add-on's namespace, and returns the scope of the objects in it.
func NewScope(ctx *pulumi.Context, component string, parent pulumi.Resource, namespace Namespace) (*Scope, error) {
	scope := &Scope{
		Ctx:        ctx,
		Parent:     childOf(parent),
		component:  component,
		labels:     namespace.Labels,
		kubeconfig: namespace.Kubeconfig,
		// The namespace is ours, so the stack file wins over a `kubectl scale` or edit, which would block every run.
		annotations: map[string]string{"pulumi.com/patchForce": "true"},
	}
	meta, claim, err := scope.Claim(kube.Ref{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name}, nil)
	if err != nil {
		return nil, err
	}
	meta.Labels = merged(scope.labels, map[string]string{"pod-security.kubernetes.io/enforce": namespace.Level})
	created, err := corev1.NewNamespace(ctx, component, &corev1.NamespaceArgs{Metadata: meta}, claim)
	if err != nil {
		return nil, err
	}
	scope.Namespace = created.Metadata.Name().Elem()
	return scope, nil
}

// After is the scope of objects in a namespace that another resource, such as a Helm release, makes and keeps.
// They are created after it and deleted before it.
func After(
	ctx *pulumi.Context, component string, parent pulumi.Resource, namespace string, first ...pulumi.Resource,
) *Scope {
	return &Scope{
		Ctx:       ctx,
		Parent:    pulumi.Composite(childOf(parent), pulumi.DependsOn(first)),
		Namespace: pulumi.String(namespace).ToStringOutput(),
		labels:    map[string]string{managedByLabel: "slipway"},
		component: component,
	}
}

// Name is the Pulumi name of a child. It starts with the component's name, since a URN holds only the parent's type.
func (s *Scope) Name(role string) string { return s.component + "-" + role }

// Meta names an object in the namespace. Of the annotations, later ones win.
func (s *Scope) Meta(name string, annotations ...map[string]string) *metav1.ObjectMetaArgs {
	meta := s.ClusterMeta(name)
	meta.Namespace = s.Namespace
	layers := append([]map[string]string{s.annotations}, annotations...)
	if all := merged(layers...); len(all) > 0 {
		meta.Annotations = all
	}
	return meta
}

// ClusterMeta names an object outside any namespace.
func (s *Scope) ClusterMeta(name string) *metav1.ObjectMetaArgs {
	return &metav1.ObjectMetaArgs{Name: pulumi.String(name), Labels: merged(s.labels)}
}

func merged(layers ...map[string]string) pulumi.StringMap {
	all := pulumi.StringMap{}
	for _, layer := range layers {
		maps.Copy(all, pulumi.ToStringMap(layer))
	}
	return all
}

// Budget lets one pod be evicted at a time. Unready pods do not count. On a cluster of one node there is none:
// an evicted pod has nowhere to go, so the budget would block the drain for good.
func (s *Scope) Budget(name string, selector map[string]string, nodes int) error {
	if nodes == 1 {
		return nil
	}
	_, err := policyv1.NewPodDisruptionBudget(s.Ctx, s.Name(name), &policyv1.PodDisruptionBudgetArgs{
		Metadata: s.Meta(name),
		Spec: &policyv1.PodDisruptionBudgetSpecArgs{
			MaxUnavailable:             pulumi.Int(1),
			Selector:                   workload.Selector(selector),
			UnhealthyPodEvictionPolicy: pulumi.String("AlwaysAllow"),
		},
	}, s.Parent)
	return err
}

// Custom creates a custom resource.
func (s *Scope) Custom(
	role, apiVersion, kind string, meta *metav1.ObjectMetaArgs, spec pulumi.Map, opts ...pulumi.ResourceOption,
) (*apiextensions.CustomResource, error) {
	return apiextensions.NewCustomResource(s.Ctx, s.Name(role), &apiextensions.CustomResourceArgs{
		ApiVersion:  pulumi.String(apiVersion),
		Kind:        pulumi.String(kind),
		Metadata:    meta,
		OtherFields: kubernetes.UntypedArgs{"spec": spec},
	}, append(opts, s.Parent)...)
}

// Secret creates a Secret, and returns its name as an output of it.
func (s *Scope) Secret(name string, data pulumi.StringMap) (pulumi.StringOutput, error) {
	secret, err := corev1.NewSecret(s.Ctx, s.Name(name), &corev1.SecretArgs{
		Metadata:   s.Meta(name),
		StringData: data,
	}, s.Parent)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return secret.Metadata.Name().Elem(), nil
}

// TLSSecret creates a Secret from a certificate and its key.
func (s *Scope) TLSSecret(name string, pair *config.KeyPair) (*corev1.Secret, error) {
	return corev1.NewSecret(s.Ctx, s.Name("tls"), &corev1.SecretArgs{
		Metadata:   s.Meta(name),
		Type:       pulumi.String("kubernetes.io/tls"),
		StringData: pulumi.StringMap{"tls.crt": pulumi.String(pair.Certificate), "tls.key": pair.Key.Output()},
	}, s.Parent)
}
