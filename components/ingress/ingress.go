package ingress

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/addon/lenient"
	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// maxReplicas caps the default number of pods, which otherwise grows with the cluster.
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
	// Domain takes the place of Settings.Domain when another resource, such as a DNS zone, supplies the domain.
	// Give the same value to the CertManager.
	Domain pulumi.StringInput
	// BehindTunnel trusts the client address that pods of this cluster, such as cloudflared, put in X-Forwarded-For.
	BehindTunnel bool
	// Issuer names the ClusterIssuer that signs a wildcard for the domain as the default certificate.
	Issuer pulumi.StringInput
}

// Ingress routes traffic from outside the cluster to Services. Turned off, it has no resources and empty outputs.
type Ingress struct {
	pulumi.ResourceState

	// Address is the IP address or host name that clients connect to. With plain node ports it is empty, since any
	// node will do.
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
	resolved, err := resolve(ctx, name, *args)
	if err != nil {
		return nil, err
	}
	empty := pulumi.String("").ToStringOutput()
	ingress := &Ingress{Address: empty, URL: empty, InternalURL: empty}
	if err := ctx.RegisterComponentResource("slipway:index:Ingress", name, ingress, opts...); err != nil {
		return nil, err
	}
	advice.Ingress(resolved.Settings, resolved.Cluster.Related, resolved.BehindTunnel).Log(ctx, ingress)
	if resolved.Settings.On() {
		if err := ingress.deploy(ctx, name, resolved); err != nil {
			return nil, fmt.Errorf("ingress %q: %w", name, err)
		}
	}
	outputs := pulumi.Map{"address": ingress.Address, "url": ingress.URL}
	if err := ctx.RegisterResourceOutputs(ingress, outputs); err != nil {
		return nil, err
	}
	return ingress, nil
}

// Facts returns the substitution variables that describe the ingress, for a GitOps or an Addons.
func (i *Ingress) Facts() pulumi.StringMap { return i.facts }

// resolve checks the arguments and fills in their defaults. In the result, Domain is always set.
func resolve(ctx *pulumi.Context, name string, args Args) (Args, error) {
	settings := args.Settings
	settings.Namespace = cmp.Or(settings.Namespace, name)
	settings.ClassName = cmp.Or(settings.ClassName, name)
	settings.Service.Type = cmp.Or(settings.Service.Type, args.Cluster.IngressServiceType)
	if len(settings.ProxyProtocolFrom) == 0 {
		settings.ProxyProtocolFrom = args.Cluster.ProxyProtocolFrom
	}
	related := args.Cluster.Related
	related.Tunnel = args.BehindTunnel
	related.NoEntry = args.Cluster.Entry == nil
	settings, err := related.ResolveIngress(settings)
	// A program that did not tell its cluster about the ingress may install another load balancer than MetalLB.
	if related.Ingress == nil && related.UpCloud == nil && settings.Service.Type == "LoadBalancer" {
		err = lenient.OnlyWarn(ctx, err, "ingress.service.type")
	}
	if err != nil {
		return Args{}, err
	}
	settings.Replicas = cmp.Or(settings.Replicas, args.Cluster.Replicas(maxReplicas))
	args.Settings = settings

	args.Cluster.Charts, err = config.Resolve("charts", args.Cluster.Charts)
	if err != nil {
		return Args{}, err
	}
	args.Domain, err = late.Domain(settings, args.Domain)
	return args, err
}

// builder holds the resolved arguments while the children are registered.
type builder struct {
	*scope.Scope
	Args

	component *Ingress
}

func (i *Ingress) deploy(ctx *pulumi.Context, name string, args Args) error {
	settings := args.Settings
	labels := map[string]string{"app.kubernetes.io/part-of": traefikName}
	if settings.Controller == config.Nginx {
		labels = nginxSelector()
	}
	objects, err := scope.NewScope(ctx, name, i, scope.Namespace{
		Name:       settings.Namespace,
		Level:      scope.Restricted,
		Labels:     labels,
		Kubeconfig: args.Cluster.Kubeconfig,
	})
	if err != nil {
		return err
	}
	b := builder{Scope: objects, Args: args, component: i}
	if err := b.defaultCertificate(); err != nil {
		return err
	}
	controller, err := b.deployController()
	if err != nil {
		return err
	}
	if err := b.expose(controller); err != nil {
		return err
	}
	i.ClassName = settings.ClassName
	i.facts = pulumi.StringMap{
		config.FactPrefix + "DOMAIN":            args.Domain,
		config.FactPrefix + "INGRESS_CLASS":     pulumi.String(settings.ClassName),
		config.FactPrefix + "INGRESS_NAMESPACE": pulumi.String(settings.Namespace),
		config.FactPrefix + "INGRESS_ADDRESS":   i.Address,
	}
	return nil
}

func (b builder) deployController() (controllerPods, error) {
	if b.Settings.Controller == config.Nginx {
		return b.deployNginx()
	}
	return b.deployTraefik()
}

func (b builder) warn(message string) {
	_ = b.Ctx.Log.Warn(message, &pulumi.LogArgs{Resource: b.component})
}
