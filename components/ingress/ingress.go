// Package ingress is the Ingress component: an ingress controller and the Service that leads to it.
package ingress

import (
	"cmp"
	"fmt"

	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/kube"
)

// maxReplicas is as far as the default follows the cluster's size.
const maxReplicas = 3

// GatewayName is the Gateway, in the ingress's namespace, that HTTPRoutes attach to.
const GatewayName = "ingress"

// Args configures an Ingress.
type Args struct {
	// Settings may be empty. Its namespace and class name default to the component's name, so two ingresses do
	// not collide.
	Settings config.Ingress
	// Cluster describes where it runs. Only one ingress can use a cluster's Entry; clear it for another.
	Cluster cluster.Info
	// BehindTunnel trusts the client address that pods of this cluster, such as cloudflared, put in X-Forwarded-For.
	BehindTunnel bool
	// Issuer names the ClusterIssuer that signs a wildcard for Settings.Domain as the default certificate.
	Issuer pulumi.StringInput
}

// Ingress routes traffic from outside the cluster to Services. Turned off, it has no resources and empty outputs.
type Ingress struct {
	pulumi.ResourceState

	// Address is the IP address or host name that clients connect to. With plain node ports it is empty: any node will do.
	Address pulumi.StringOutput
	// URL is where the ingress answers HTTPS at that address.
	URL pulumi.StringOutput
	// InternalURL is where it answers HTTPS inside the cluster.
	InternalURL pulumi.StringOutput
	// ClassName is what an Ingress object names to be served.
	ClassName string

	facts pulumi.StringMap
}

// New registers an Ingress. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Ingress, error) {
	if args == nil {
		args = &Args{}
	}
	s := args.Settings
	s.Namespace, s.ClassName = cmp.Or(s.Namespace, name), cmp.Or(s.ClassName, name)
	s, err := config.Resolve("ingress", s)
	if err != nil {
		return nil, err
	}
	s.Replicas = cmp.Or(s.Replicas, args.Cluster.Replicas(maxReplicas))

	none := pulumi.String("").ToStringOutput()
	i := &Ingress{Address: none, URL: none, InternalURL: none}
	if err := ctx.RegisterComponentResource("slipway:index:Ingress", name, i, opts...); err != nil {
		return nil, err
	}
	if s.On() {
		if err := i.deploy(ctx, name, Args{Settings: s, Cluster: args.Cluster, BehindTunnel: args.BehindTunnel, Issuer: args.Issuer}); err != nil {
			return nil, fmt.Errorf("ingress %q: %w", name, err)
		}
	}
	return i, ctx.RegisterResourceOutputs(i, pulumi.Map{"address": i.Address, "url": i.URL})
}

// Facts returns the substitution variables that describe it.
func (i *Ingress) Facts() pulumi.StringMap { return i.facts }

// builder holds the resolved arguments while the children are registered.
type builder struct {
	*scope.Scope
	Args
}

func (i *Ingress) deploy(ctx *pulumi.Context, name string, args Args) error {
	s := args.Settings
	labels, controller := map[string]string{"app.kubernetes.io/part-of": traefikName}, builder.traefik
	if s.Controller == config.Nginx {
		labels, controller = nginxSelector(), builder.nginx
	}
	scope, err := scope.NewScope(ctx, name, i, scope.Namespace{Name: s.Namespace, Level: scope.Restricted, Labels: labels, Kubeconfig: args.Cluster.Kubeconfig})
	if err != nil {
		return err
	}
	b := builder{scope, args}
	if err := b.defaultCertificate(i); err != nil {
		return err
	}
	pods, err := controller(b, i)
	if err != nil {
		return err
	}
	if err := b.expose(i, pods); err != nil {
		return err
	}
	i.ClassName = s.ClassName
	i.facts = pulumi.StringMap{
		config.FactPrefix + "DOMAIN":            pulumi.String(s.Domain),
		config.FactPrefix + "INGRESS_CLASS":     pulumi.String(s.ClassName),
		config.FactPrefix + "INGRESS_NAMESPACE": pulumi.String(s.Namespace),
		config.FactPrefix + "INGRESS_ADDRESS":   i.Address,
	}
	return nil
}

// ingressClass is named after the class, since neither its name nor its controller can change in place.
func (b builder) ingressClass(name, controller string, isDefault bool) (*networkingv1.IngressClass, error) {
	meta, claim, err := b.Claim(kube.Ref{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass", Name: name},
		map[string]string{"ingressclass.kubernetes.io/is-default-class": fmt.Sprint(isDefault)})
	if err != nil {
		return nil, err
	}
	return networkingv1.NewIngressClass(b.Ctx, b.Name("class-"+name), &networkingv1.IngressClassArgs{
		Metadata: meta,
		Spec:     &networkingv1.IngressClassSpecArgs{Controller: pulumi.String(controller)},
	}, claim, pulumi.ReplaceOnChanges([]string{"spec.controller"}))
}
