package tunnel

import (
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	appName = "cloudflared"
	// metricsPort is the only port: it serves the metrics, the probes and the Service.
	metricsPort     = 2000
	metricsPortName = "metrics"
)

// Args configures a Tunnel.
type Args struct {
	// Settings needs a token, or credentials and routes. Its namespace defaults to the component's name, so two
	// tunnels do not collide.
	Settings config.Tunnel
	// Cluster describes where it runs.
	Cluster cluster.Info
	// Token takes the place of Settings.Token when another resource makes the token. It is always kept secret.
	Token pulumi.StringInput
	// Credentials takes the place of Settings.Credentials in the same way. It is always kept secret.
	Credentials pulumi.StringInput
	// Routes takes the place of Settings.Routes when host names come from other resources.
	Routes []Route
	// Ingress is the HTTPS URL of the ingress inside the cluster, for routes that name no Service.
	Ingress pulumi.StringInput
}

// Route is a [config.Route] whose host name may come from another resource.
type Route struct {
	// Hostname is the public host name, or a wildcard such as *.example.com. It is required.
	Hostname pulumi.StringInput
	// Path is a regular expression that the request's path must match. It may be empty.
	Path string
	// Service is namespace/name:port, or an http, https, tcp, ssh or rdp URL. If it is empty, the route leads to the
	// ingress.
	Service string
}

// Tunnel runs the connectors of one Cloudflare Tunnel. Turned off, it has no resources.
type Tunnel struct {
	pulumi.ResourceState

	// Namespace holds the connectors. It is empty when the tunnel is off.
	Namespace pulumi.StringOutput
}

// New registers a Tunnel. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Tunnel, error) {
	if args == nil {
		args = &Args{Settings: config.Tunnel{Enabled: new(true)}}
	}
	resolved, err := resolve(name, *args)
	if err != nil {
		return nil, err
	}
	tunnel := &Tunnel{Namespace: pulumi.String("").ToStringOutput()}
	if err := ctx.RegisterComponentResource("slipway:index:Tunnel", name, tunnel, opts...); err != nil {
		return nil, err
	}
	for _, warning := range unusedArgs(*args, resolved.Settings) {
		_ = ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: tunnel})
	}
	advice.Tunnel(resolved.Settings, resolved.Cluster.Related).Log(ctx, tunnel)
	if resolved.Settings.On() {
		if err := tunnel.deploy(ctx, name, resolved); err != nil {
			return nil, fmt.Errorf("tunnel %q: %w", name, err)
		}
	}
	if err := ctx.RegisterResourceOutputs(tunnel, pulumi.Map{"namespace": tunnel.Namespace}); err != nil {
		return nil, err
	}
	return tunnel, nil
}

func selector() map[string]string { return map[string]string{"app": appName} }

func (t *Tunnel) deploy(ctx *pulumi.Context, name string, args Args) error {
	settings := args.Settings
	objects, err := scope.NewScope(ctx, name, t, scope.Namespace{
		Name:       settings.Namespace,
		Level:      scope.Restricted,
		Labels:     map[string]string{"app": appName, "tier": settings.Tier},
		Kubeconfig: args.Cluster.Kubeconfig,
	})
	if err != nil {
		return err
	}
	t.Namespace = objects.Namespace

	connection, err := newConnection(objects, args)
	if err != nil {
		return err
	}
	settings.Image = args.Cluster.Charts.Image(settings.Image)
	if err := newDeployment(objects, settings, connection); err != nil {
		return err
	}
	if settings.TLSSecret != nil {
		if _, err := objects.TLSSecret(settings.TLSSecret.Name, settings.TLSSecret.KeyPair()); err != nil {
			return err
		}
	}
	if settings.NetworkPolicy.On() {
		if err := newNetworkPolicy(objects, settings.NetworkPolicy); err != nil {
			return err
		}
	}
	if err := newMetricsService(objects); err != nil {
		return err
	}
	return objects.Budget(appName, selector(), args.Cluster.Nodes)
}

func newMetricsService(objects *scope.Scope) error {
	port := &corev1.ServicePortArgs{
		Name:       pulumi.String("http"),
		Port:       pulumi.Int(80),
		TargetPort: pulumi.String(metricsPortName),
		Protocol:   pulumi.String("TCP"),
	}
	_, err := corev1.NewService(objects.Ctx, objects.Name(appName), &corev1.ServiceArgs{
		Metadata: objects.Meta(appName, workload.NoWait()),
		Spec: &corev1.ServiceSpecArgs{
			Selector: pulumi.ToStringMap(selector()),
			Ports:    corev1.ServicePortArray{port},
		},
	}, objects.Parent)
	return err
}
