// Package tunnel is the Tunnel component: cloudflared, which publishes Services without an inbound port.
package tunnel

import (
	"cmp"
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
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
	// Token stands in for Settings.Token when another resource makes the token. It is always kept secret.
	Token pulumi.StringInput
	// Ingress is the HTTPS URL of the ingress inside the cluster, for routes that name no Service.
	Ingress pulumi.StringInput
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
	s, err := resolve(name, args)
	if err != nil {
		return nil, err
	}
	t := &Tunnel{Namespace: pulumi.String("").ToStringOutput()}
	if err := ctx.RegisterComponentResource("slipway:index:Tunnel", name, t, opts...); err != nil {
		return nil, err
	}
	if s.On() {
		if err := t.deploy(ctx, name, s, args); err != nil {
			return nil, fmt.Errorf("tunnel %q: %w", name, err)
		}
	}
	return t, ctx.RegisterResourceOutputs(t, pulumi.Map{"namespace": t.Namespace})
}

func resolve(name string, args *Args) (config.Tunnel, error) {
	s := args.Settings
	s.Namespace = cmp.Or(s.Namespace, name)
	if args.Token != nil {
		s.Token = config.Deferred
	}
	s, err := config.Resolve("tunnel", s)
	if err != nil {
		return s, err
	}
	for i, route := range s.Routes {
		if s.On() && route.Service == "" && args.Ingress == nil {
			return s, fmt.Errorf("tunnel.routes[%d].service: is not set and there is no ingress; name a Service or set Args.Ingress", i)
		}
	}
	return s, nil
}

func selector() map[string]string { return map[string]string{"app": appName} }

func (t *Tunnel) deploy(ctx *pulumi.Context, name string, s config.Tunnel, args *Args) error {
	scope, err := scope.NewScope(ctx, name, t, scope.Namespace{
		Name: s.Namespace, Level: scope.Restricted, Labels: map[string]string{"app": appName, "tier": s.Tier}, Kubeconfig: args.Cluster.Kubeconfig,
	})
	if err != nil {
		return err
	}
	t.Namespace = scope.Namespace

	var connection *connection
	if s.Credentials != "" {
		connection, err = connectWithCredentials(scope, s, args.Ingress)
	} else {
		connection, err = connectWithToken(scope, s, args.Token)
	}
	if err != nil {
		return err
	}
	s.Image = args.Cluster.Charts.Image(s.Image)
	if err := newDeployment(scope, s, connection); err != nil {
		return err
	}
	if s.TLSSecret != nil {
		if _, err := scope.TLSSecret(s.TLSSecret.Name, s.TLSSecret.KeyPair()); err != nil {
			return err
		}
	}
	if s.NetworkPolicy.On() {
		if err := newNetworkPolicy(scope, s.NetworkPolicy); err != nil {
			return err
		}
	}
	_, err = corev1.NewService(ctx, scope.Name(appName), &corev1.ServiceArgs{
		Metadata: scope.Meta(appName, workload.NoWait()),
		Spec: &corev1.ServiceSpecArgs{
			Selector: pulumi.ToStringMap(selector()),
			Ports: corev1.ServicePortArray{&corev1.ServicePortArgs{
				Name: pulumi.String("http"), Port: pulumi.Int(80), TargetPort: pulumi.String(metricsPortName), Protocol: pulumi.String("TCP"),
			}},
		},
	}, scope.Parent)
	if err != nil {
		return err
	}
	return scope.Budget(appName, selector(), args.Cluster.Nodes)
}
