package tunnel_test

import (
	"encoding/base64"
	"net/netip"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

const (
	tunnelID    = "00000000-0000-4000-8000-000000000001"
	credentials = `{"AccountTag":"account","TunnelID":"` + tunnelID + `","TunnelSecret":"cGxhbnRlZA=="}`
)

var token = base64.StdEncoding.EncodeToString([]byte(`{"a":"account","t":"` + tunnelID + `","s":"cGxhbnRlZA=="}`))

func program(args *tunnel.Args, names ...string) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		for _, name := range names {
			if _, err := tunnel.New(ctx, name, args, inside); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestDefaults(t *testing.T) {
	r := plantest.Run(t, program(&tunnel.Args{Settings: config.Tunnel{Token: config.Secret(token)}}, "edge"))
	r.AssertWellFormed()

	namespace := plantest.Inputs[corev1.Namespace](r, "Namespace", "edge")
	assert.Equal(t, "edge", namespace.Labels["tier"])
	assert.Equal(t, "restricted", namespace.Labels["pod-security.kubernetes.io/enforce"])

	deployment := plantest.Inputs[appsv1.Deployment](r, "Deployment", "edge-cloudflared")
	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]
	assert.EqualValues(t, 3, *deployment.Spec.Replicas)
	assert.Equal(t, "true", deployment.Annotations["reloader.stakater.com/search"])
	assert.Zero(t, deployment.Spec.Strategy.RollingUpdate.MaxUnavailable.IntValue())
	assert.Regexp(t, `^docker.io/cloudflare/cloudflared:\d`, container.Image)
	assert.Empty(t, container.Command)
	assert.Equal(t, []string{"tunnel", "--metrics", "0.0.0.0:2000", "run"}, container.Args)
	assert.Equal(t, "cloudflared-token", container.Env[0].ValueFrom.SecretKeyRef.Name)
	assert.Equal(t, "15m", container.Resources.Requests.Cpu().String())
	assert.Equal(t, "128Mi", container.Resources.Limits.Memory().String())
	assert.Greater(t, *pod.TerminationGracePeriodSeconds, int64(30))
	assert.Equal(t, "2", *pod.DNSConfig.Options[0].Value)
	assert.Equal(t, deployment.Spec.Selector, pod.TopologySpreadConstraints[0].LabelSelector)
	assert.Contains(t, r.Get("Deployment", "edge-cloudflared").Options.IgnoreChanges, "spec.template.spec.dnsConfig")

	require.Len(t, container.Ports, 1)
	assert.EqualValues(t, 2000, container.Ports[0].ContainerPort)
	service := plantest.Inputs[corev1.Service](r, "Service", "edge-cloudflared")
	for _, port := range []string{
		container.ReadinessProbe.HTTPGet.Port.StrVal,
		container.LivenessProbe.HTTPGet.Port.StrVal,
		service.Spec.Ports[0].TargetPort.StrVal,
	} {
		assert.Equal(t, container.Ports[0].Name, port)
	}
	budget := plantest.Inputs[policyv1.PodDisruptionBudget](r, "PodDisruptionBudget", "edge-cloudflared")
	assert.Equal(t, 1, budget.Spec.MaxUnavailable.IntValue())
	assert.Equal(t, deployment.Spec.Selector, budget.Spec.Selector)
}

func TestTwoInOneStack(t *testing.T) {
	args := &tunnel.Args{Settings: config.Tunnel{Token: config.Secret(token)}}
	r := plantest.Run(t, program(args, "one", "two"))
	r.AssertWellFormed()
	assert.Len(t, r.OfKind("Deployment"), 2)
	assert.Equal(t, config.Tunnel{Token: config.Secret(token)}, args.Settings)
}

func TestSecretsStaySecret(t *testing.T) {
	for name, args := range map[string]*tunnel.Args{
		"token":       {Settings: config.Tunnel{Token: config.Secret(token)}},
		"plain input": {Token: pulumi.String(token)},
		"credentials": {Settings: config.Tunnel{
			Credentials: credentials,
			Routes:      []config.Route{{Hostname: "a.io", Service: "a/b:80"}},
		}},
	} {
		r := plantest.Run(t, program(args, "edge"))
		assert.NotContains(t, r.JSON(), token, name)
		assert.NotContains(t, r.JSON(), "cGxhbnRlZA", name)
		assert.Equal(t, plan.Secret, r.OfKind("Secret")[0].Inputs["stringData"], name)
	}
}

func TestRoutes(t *testing.T) {
	run := func(routes ...config.Route) plantest.Result {
		return plantest.Run(t, program(&tunnel.Args{
			Settings: config.Tunnel{Credentials: credentials, Routes: routes},
			Ingress:  pulumi.String("https://ingress.ingress:443"),
		}, "edge"))
	}
	r := run(
		config.Route{Hostname: "api.example.com", Path: `^/v1: "x"`, Service: "shop/api:8080"},
		config.Route{Hostname: "git.example.com", Service: "ssh://git.tools:22"},
		config.Route{Hostname: "*.example.com"},
	)
	routes := plantest.Inputs[corev1.ConfigMap](r, "ConfigMap", "edge-routes")
	assert.YAMLEq(t, `ingress:
- {hostname: api.example.com, path: '^/v1: "x"', service: "http://api.shop:8080"}
- {hostname: git.example.com, service: "ssh://git.tools:22"}
- hostname: "*.example.com"
  service: "https://ingress.ingress:443"
  originRequest: {noTLSVerify: true, matchSNItoHost: true}
- {service: "http_status:404"}`, routes.Data["config.yaml"])

	template := func(r plantest.Result) corev1.PodTemplateSpec {
		return plantest.Inputs[appsv1.Deployment](r, "Deployment", "edge-cloudflared").Spec.Template
	}
	assert.Contains(t, template(r).Spec.Containers[0].Args, tunnelID)
	other := run(config.Route{Hostname: "a.io"})
	assert.NotEqual(t, template(r).Annotations["checksum/routes"], template(other).Annotations["checksum/routes"])
}

func TestNetworkPolicy(t *testing.T) {
	settings := config.Tunnel{Token: config.Secret(token)}
	settings.NetworkPolicy.AllowTo = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
	r := plantest.Run(t, program(&tunnel.Args{Settings: settings}, "edge"))
	policy := plantest.Inputs[networkingv1.NetworkPolicy](r, "NetworkPolicy", "edge-cloudflared")
	var open []string
	for _, port := range policy.Spec.Egress[0].Ports {
		open = append(open, string(*port.Protocol)+" "+port.Port.String())
	}
	assert.ElementsMatch(t, []string{"UDP 53", "TCP 53", "UDP 7844", "TCP 7844", "TCP 443"}, open)
	assert.NotNil(t, policy.Spec.Egress[1].To[0].NamespaceSelector)
	assert.Equal(t, "192.0.2.0/24", policy.Spec.Egress[1].To[1].IPBlock.CIDR)

	settings.NetworkPolicy.Enabled = new(false)
	assert.Empty(t, plantest.Run(t, program(&tunnel.Args{Settings: settings}, "edge")).OfKind("NetworkPolicy"))
}

func TestOff(t *testing.T) {
	settings := config.Tunnel{Enabled: new(false), Token: config.Secret(token)}
	r := plantest.Run(t, program(&tunnel.Args{Settings: settings}, "edge"))
	assert.Empty(t, r.OfKind("Namespace"))
}

func TestBadArgs(t *testing.T) {
	for message, args := range map[string]*tunnel.Args{
		"tunnel.token: is required":                     nil,
		"tunnel.token: the value is not a tunnel token": {Token: pulumi.String("planted")},
		"there is no ingress": {
			Settings: config.Tunnel{Credentials: credentials, Routes: []config.Route{{Hostname: "a.io"}}},
		},
		"tunnel.tlsSecret.certificate": {
			Settings: config.Tunnel{TLSSecret: &config.TLSSecret{Certificate: "x", Key: "planted"}},
		},
		"tunnel.routes[0].hostname: is required": {
			Settings: config.Tunnel{Credentials: credentials},
			Routes:   []tunnel.Route{{Service: "a/b:80"}},
		},
	} {
		_, err := plantest.Try(program(args, "edge"))
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "planted")
	}
}
