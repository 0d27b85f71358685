package ingress_test

import (
	"net/netip"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
)

func TestTraefikValues(t *testing.T) {
	network := netip.MustParsePrefix("10.1.0.0/16")
	withGateway := laptop
	withGateway.GatewayAPI = true
	entryAt := func(address string) cluster.Info {
		return cluster.Info{Entry: &cluster.Entry{Address: pulumi.String(address).ToStringOutput(), HTTPSPort: 443}}
	}
	for name, test := range map[string]struct {
		args ingress.Args
		want map[string]any
	}{
		"defaults": {
			want: map[string]any{
				"deployment.replicas":                                       2.0,
				"podDisruptionBudget.enabled":                               true,
				"ports.web.http.redirections.entryPoint.to":                 "websecure",
				"ports.websecure.exposedPort":                               443.0,
				"ports.web.forwardedHeaders":                                nil,
				"providers.kubernetesGateway":                               nil,
				"providers.kubernetesIngress.publishedService.pathOverride": "web/ingress",
			},
		},
		"laptop": {
			args: ingress.Args{Cluster: withGateway},
			want: map[string]any{
				"deployment.replicas":                              1.0,
				"podDisruptionBudget.enabled":                      false,
				"ports.websecure.exposedPort":                      8443.0,
				"providers.kubernetesIngress.ingressEndpoint.ip":   "127.0.0.1",
				"gateway.listeners.websecure.namespacePolicy.from": "All",
			},
		},
		"an entry that turns out to be an IP address": {
			args: ingress.Args{Cluster: entryAt("192.0.2.1")},
			want: map[string]any{"providers.kubernetesIngress.ingressEndpoint.ip": "192.0.2.1"},
		},
		"an entry that turns out to be a host name": {
			args: ingress.Args{Cluster: entryAt("lb.example.com")},
			want: map[string]any{"providers.kubernetesIngress.ingressEndpoint.hostname": "lb.example.com"},
		},
		"behind a load balancer that sends the PROXY header": {
			args: ingress.Args{Cluster: cluster.Info{ProxyProtocolFrom: []netip.Prefix{network}}},
			want: map[string]any{"ports.websecure.proxyProtocol.trustedIPs": []any{"10.1.0.0/16"}},
		},
		"behind the tunnel": {
			args: ingress.Args{BehindTunnel: true, Cluster: cluster.Info{PodCIDR: network, Nodes: 6}},
			want: map[string]any{
				"deployment.replicas":                         3.0,
				"ports.websecure.forwardedHeaders.trustedIPs": []any{"10.1.0.0/16"},
			},
		},
		"raw ports": {
			args: ingress.Args{Settings: config.Ingress{
				ProxyProtocolFrom: []netip.Prefix{network},
				TCP:               []config.RawPort{{Port: 22, Service: "git/ssh:2222"}, {Port: 8080, Service: "a/b:1"}},
				UDP:               []config.RawPort{{Port: 5353, Service: "dns/core:53"}},
			}},
			want: map[string]any{
				"ports.tcp-22.port":                     10029.0,
				"ports.tcp-8080.port":                   18087.0,
				"ports.udp-5353.port":                   5353.0,
				"ports.tcp-22.proxyProtocol.trustedIPs": []any{"10.1.0.0/16"},
				"ports.udp-5353.proxyProtocol":          nil,
				"providers.file.content.udp.services.udp-5353.loadBalancer.servers": []any{
					map[string]any{"address": "core.dns:53"},
				},
			},
		},
		"the user's values come last": {
			args: ingress.Args{Settings: config.Ingress{Traefik: &config.TraefikSettings{
				RedirectHTTPS: new(false),
				Chart:         config.Chart{Values: config.Values{"deployment": map[string]any{"replicas": 9}}},
			}}},
			want: map[string]any{
				"deployment.replicas":  9.0,
				"deployment.podLabels": map[string]any{"slipway/ingress": "traefik"},
				"ports.web.http":       nil,
			},
		},
	} {
		r := run(t, test.args, "web")
		for path, want := range test.want {
			assert.Equal(t, want, r.Value("web-traefik", path), "%s: %s", name, path)
		}
	}
}

func TestWildcardIsTheDefaultCertificate(t *testing.T) {
	r := run(t, ingress.Args{Issuer: pulumi.String("local-ca"), Settings: config.Ingress{Domain: "Example.com"}}, "web")
	r.AssertWellFormed()
	assert.Equal(t, []any{"*.example.com", "example.com"}, r.Spec("Certificate", "web-wildcard", "dnsNames"))
	secretName := r.Spec("Certificate", "web-wildcard", "secretName")
	assert.Equal(t, secretName, r.Value("web-traefik", "tlsStore.default.defaultCertificate.secretName"))

	r = run(t, ingress.Args{Cluster: cluster.Info{GatewayAPI: true}}, "web")
	assert.Contains(t, r.Warnings[0], "The Gateway serves HTTPS only once")
}
