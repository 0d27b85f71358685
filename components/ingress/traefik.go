package ingress

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	traefikName = "traefik"
	// The chart's container ports.
	traefikHTTPPort, traefikHTTPSPort, traefikPingPort, traefikMetricsPort = 8000, 8443, 8080, 9100
)

// traefikSelector is a label of our own, which no override of the chart's names can change.
func traefikSelector() map[string]string { return map[string]string{"slipway/ingress": traefikName} }

func (b builder) traefik(parent pulumi.Resource) (pods, error) {
	s := b.Settings
	target := pods{selector: traefikSelector(), httpPort: "web", httpsPort: "websecure"}
	if _, err := b.ingressClass(s.ClassName, "traefik.io/ingress-controller", s.IsDefaultClass()); err != nil {
		return target, err
	}
	if s.Traefik.NginxAnnotations {
		if _, err := b.ingressClass("nginx", nginxController("nginx"), false); err != nil {
			return target, err
		}
	}
	release, err := chart.Install(b.Ctx, b.Name(traefikName), parent, b.Cluster.ChartTarget(), chart.Release{
		Pin: chart.Traefik, Override: s.Traefik.Chart, Name: traefikName, Namespace: b.Namespace, Timeout: s.Timeout, UpgradeCRDs: true,
		Values: chart.Merge(b.traefikPods(), b.traefikEntryPoints(), b.traefikProviders(), b.traefikGateway(), b.traefikRawPorts()),
	})
	target.ready = []pulumi.Resource{release}
	return target, err
}

func (b builder) traefikPods() chart.Values {
	s := b.Settings
	return chart.Merge(chart.Values{
		"global":                    chart.Values{"checkNewVersion": false, "sendAnonymousUsage": false},
		"deployment":                chart.Values{"replicas": s.Replicas, "podLabels": traefikSelector()},
		"podDisruptionBudget":       chart.Values{"enabled": b.Cluster.Nodes != 1, "maxUnavailable": 1},
		"topologySpreadConstraints": []any{chart.Spread(workload.HostKey, "ScheduleAnyway", traefikSelector())},
		"resources":                 chart.Resources(s.Resources),
		// Both are ours, so that they outlast a change of controller.
		"service":      chart.Values{"enabled": false},
		"ingressClass": chart.Values{"enabled": false},
	}, chart.Images(b.Cluster.Charts, map[string]string{"image.registry": "docker.io"}), b.officialImageName())
}

// officialImageName spells out what Docker Hub implies and a mirror does not.
func (b builder) officialImageName() chart.Values {
	if b.Cluster.Charts.Mirror == "" {
		return nil
	}
	return chart.At("image.repository", "library/traefik")
}

func (b builder) traefikEntryPoints() chart.Values {
	// asDefault keeps HTTP routes off the raw ports.
	both := chart.Values{"asDefault": true}
	if from := b.Settings.ProxyProtocolFrom; len(from) > 0 {
		both["proxyProtocol"] = chart.Values{"trustedIPs": texts(from)}
	}
	if b.trustsPods() {
		both["forwardedHeaders"] = chart.Values{"trustedIPs": []string{b.Cluster.PodCIDR.String()}}
	}
	web := both
	if b.Settings.Traefik.Redirects() {
		web = chart.Merge(both, chart.At("http.redirections.entryPoint", chart.Values{"to": "websecure", "scheme": "https", "permanent": true}))
	}
	return chart.Values{
		// exposedPort is where the redirect leads.
		"ports":    chart.Values{"web": web, "websecure": chart.Merge(both, chart.Values{"exposedPort": b.httpsPort()})},
		"tlsStore": chart.At("default.defaultCertificate.secretName", b.certificateSecret()),
	}
}

func (b builder) traefikProviders() chart.Values {
	s := b.Settings
	service := chart.Values{"enabled": true, "pathOverride": s.Namespace + "/" + serviceName}
	ingresses := chart.Values{"ingressClass": s.ClassName, "publishedService": service}
	nginx := chart.Values{"enabled": true, "publishService": service}
	if entry := b.entry(); entry != nil {
		ingresses = chart.Merge(ingresses, chart.Values{"publishedService": chart.Values{"enabled": false}, "ingressEndpoint": b.entryAddress()})
		nginx = chart.Values{"enabled": true, "publishStatusAddress": entry.Address}
	}
	providers := chart.Values{
		"kubernetesIngress": ingresses,
		// Otherwise a TLSStore named default in any other namespace would cancel ours.
		"kubernetesCRD": chart.Values{"defaultTLSResourcesNamespace": s.Namespace},
	}
	if s.Traefik.NginxAnnotations {
		providers["kubernetesIngressNGINX"] = nginx
	}
	return chart.Values{"providers": providers}
}

func (b builder) entryAddress() chart.Values {
	if b.entry().IsHostname {
		return chart.Values{"hostname": b.entry().Address}
	}
	return chart.Values{"ip": b.entry().Address}
}

func (b builder) traefikGateway() chart.Values {
	if !b.Cluster.GatewayAPI {
		return nil
	}
	s := b.Settings
	anyNamespace := chart.Values{"from": "All"}
	// Each Traefik serves only the GatewayClass of its own release.
	provider := chart.Values{"enabled": true, "labelSelector": "slipway/ingress-class=" + s.ClassName}
	values := chart.Values{
		"gatewayClass": chart.Values{"name": s.ClassName, "labels": chart.Values{"slipway/ingress-class": s.ClassName}},
		"gateway": chart.Values{"name": GatewayName, "listeners": chart.Values{
			"web": chart.Values{"namespacePolicy": anyNamespace},
			"websecure": chart.Values{
				"port": traefikHTTPSPort, "protocol": "HTTPS", "namespacePolicy": anyNamespace,
				"certificateRefs": []any{chart.Values{"name": b.certificateSecret()}},
			},
		}},
	}
	if b.entry() != nil {
		provider["statusAddress"] = b.entryAddress()
	} else {
		// The chart writes these two only for a Service of its own.
		values["additionalArguments"] = []string{
			"--providers.kubernetesgateway.statusaddress.service.name=" + serviceName,
			"--providers.kubernetesgateway.statusaddress.service.namespace=" + s.Namespace,
		}
	}
	return chart.Merge(values, chart.At("providers.kubernetesGateway", provider))
}

// traefikRawPorts routes by Traefik's file provider. An IngressRouteTCP would have to be in the destination's
// namespace, which may not exist yet, or else every route would be allowed to cross namespaces.
func (b builder) traefikRawPorts() chart.Values {
	values := chart.Values{}
	taken := map[string]bool{}
	for _, port := range []int{traefikHTTPPort, traefikHTTPSPort, traefikPingPort, traefikMetricsPort} {
		taken[fmt.Sprint("TCP", port)], taken[fmt.Sprint("UDP", port)] = true, true
	}
	for _, p := range b.rawPorts() {
		listen := p.Port
		for listen < 1024 || taken[fmt.Sprint(p.protocol, listen)] {
			listen = (listen + 10007) % 65536 // the pod is unprivileged
		}
		taken[fmt.Sprint(p.protocol, listen)] = true

		port := chart.Values{"port": listen, "protocol": p.protocol}
		router := chart.Values{"entryPoints": []string{p.name()}, "service": p.name()}
		if p.protocol == "TCP" {
			router["rule"] = "HostSNI(`*`)"
			if from := b.Settings.ProxyProtocolFrom; len(from) > 0 {
				port["proxyProtocol"] = chart.Values{"trustedIPs": texts(from)}
			}
		}
		to, _ := config.ParseServiceAddress(p.Service) // checked with the settings
		servers := []any{chart.Values{"address": fmt.Sprintf("%s.%s:%d", to.Name, to.Namespace, to.Port)}}
		values = chart.Merge(values, chart.At("ports."+p.name(), port), chart.At("providers.file", chart.Values{
			"enabled": true,
			"content": chart.At(strings.ToLower(p.protocol), chart.Values{
				"routers":  chart.At(p.name(), router),
				"services": chart.At(p.name()+".loadBalancer.servers", servers),
			}),
		}))
	}
	return values
}
