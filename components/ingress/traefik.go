package ingress

import (
	"fmt"
	"net"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const traefikName = "traefik"

// The chart's container ports.
const (
	traefikHTTPPort    = 8000
	traefikHTTPSPort   = 8443
	traefikPingPort    = 8080
	traefikMetricsPort = 9100
)

// traefikSelector is a label of our own, which no override of the chart's names can change.
func traefikSelector() map[string]string { return map[string]string{"slipway/ingress": traefikName} }

func (b builder) deployTraefik() (controllerPods, error) {
	settings := b.Settings
	_, err := b.ingressClass(settings.ClassName, "traefik.io/ingress-controller", settings.IsDefaultClass())
	if err != nil {
		return controllerPods{}, err
	}
	if settings.Traefik.NginxAnnotations {
		if _, err := b.ingressClass("nginx", nginxController("nginx"), false); err != nil {
			return controllerPods{}, err
		}
	}
	values := chart.Merge(
		b.traefikPods(),
		b.traefikImage(),
		b.traefikEntryPoints(),
		b.traefikProviders(),
		b.traefikGateway(),
		b.traefikRawPorts(),
	)
	release, err := chart.Install(b.Ctx, b.Name(traefikName), b.component, b.Cluster.ChartTarget(), chart.Release{
		Pin:         chart.Traefik,
		Override:    settings.Traefik.Chart,
		Values:      values,
		Name:        traefikName,
		Namespace:   b.Namespace,
		UpgradeCRDs: true,
		Timeout:     settings.Timeout,
	})
	if err != nil {
		return controllerPods{}, err
	}
	return controllerPods{
		selector:  traefikSelector(),
		httpPort:  "web",
		httpsPort: "websecure",
		ready:     []pulumi.Resource{release},
	}, nil
}

func (b builder) traefikPods() chart.Values {
	return chart.Values{
		"global":                    chart.Values{"checkNewVersion": false, "sendAnonymousUsage": false},
		"deployment":                chart.Values{"replicas": b.Settings.Replicas, "podLabels": traefikSelector()},
		"podDisruptionBudget":       chart.Values{"enabled": b.Cluster.Nodes != 1, "maxUnavailable": 1},
		"topologySpreadConstraints": []any{chart.Spread(workload.HostKey, "ScheduleAnyway", traefikSelector())},
		"resources":                 chart.Resources(b.Settings.Resources),
		// The component makes these two itself, so that they outlast a change of controller.
		"service":      chart.Values{"enabled": false},
		"ingressClass": chart.Values{"enabled": false},
	}
}

// traefikImage points the chart at the mirror, if there is one.
func (b builder) traefikImage() chart.Values {
	if b.Cluster.Charts.Mirror == "" {
		return nil
	}
	registry := chart.Images(b.Cluster.Charts, map[string]string{"image.registry": "docker.io"})
	// Docker Hub implies "library/" for its official images, and a mirror does not.
	return chart.Merge(registry, chart.At("image.repository", "library/traefik"))
}

func (b builder) traefikEntryPoints() chart.Values {
	// asDefault keeps HTTP routes off the raw ports.
	shared := chart.Values{"asDefault": true}
	if b.usesProxyProtocol() {
		shared["proxyProtocol"] = chart.Values{"trustedIPs": b.proxyNetworks()}
	}
	if b.trustsPods() {
		shared["forwardedHeaders"] = chart.Values{"trustedIPs": []string{b.Cluster.PodCIDR.String()}}
	}
	http := shared
	if b.Settings.Traefik.Redirects() {
		redirect := chart.Values{"to": "websecure", "scheme": "https", "permanent": true}
		http = chart.Merge(shared, chart.At("http.redirections.entryPoint", redirect))
	}
	// exposedPort is where the redirect leads.
	https := chart.Merge(shared, chart.Values{"exposedPort": b.httpsPort()})
	return chart.Values{
		"ports":    chart.Values{"web": http, "websecure": https},
		"tlsStore": chart.At("default.defaultCertificate.secretName", b.certificateSecret()),
	}
}

// traefikProviders says which objects Traefik serves, and which address it writes into their status.
func (b builder) traefikProviders() chart.Values {
	settings := b.Settings
	service := chart.Values{"enabled": true, "pathOverride": settings.Namespace + "/" + serviceName}
	ingresses := chart.Values{"ingressClass": settings.ClassName, "publishedService": service}
	nginxIngresses := chart.Values{"enabled": true, "publishService": service}
	if entry := b.entry(); entry != nil {
		ingresses = chart.Merge(ingresses, chart.Values{
			"publishedService": chart.Values{"enabled": false},
			"ingressEndpoint":  b.entryAddress(),
		})
		nginxIngresses = chart.Values{"enabled": true, "publishStatusAddress": entry.Address}
	}
	providers := chart.Values{
		"kubernetesIngress": ingresses,
		// Otherwise a TLSStore named default in any other namespace would cancel ours.
		"kubernetesCRD": chart.Values{"defaultTLSResourcesNamespace": settings.Namespace},
	}
	if settings.Traefik.NginxAnnotations {
		providers["kubernetesIngressNGINX"] = nginxIngresses
	}
	return chart.Values{"providers": providers}
}

// entryAddress is the address that Traefik writes into an object's status. The chart has one key for an IP address
// and another for a host name, and an address that comes from another resource may turn out to be either.
func (b builder) entryAddress() pulumi.StringMapInput {
	entry := b.entry()
	if entry.IsHostname {
		return pulumi.StringMap{"hostname": entry.Address}
	}
	if _, known := entry.Address.(pulumi.String); known {
		return pulumi.StringMap{"ip": entry.Address}
	}
	return entry.Address.ToStringOutput().ApplyT(func(address string) map[string]string {
		if net.ParseIP(address) == nil {
			return map[string]string{"hostname": address}
		}
		return map[string]string{"ip": address}
	}).(pulumi.StringMapOutput)
}

func (b builder) traefikGateway() chart.Values {
	if !b.Cluster.GatewayAPI {
		return nil
	}
	className := b.Settings.ClassName
	anyNamespace := chart.Values{"from": "All"}
	listeners := chart.Values{
		"web": chart.Values{"namespacePolicy": anyNamespace},
		"websecure": chart.Values{
			"port":            traefikHTTPSPort,
			"protocol":        "HTTPS",
			"namespacePolicy": anyNamespace,
			"certificateRefs": []any{chart.Values{"name": b.certificateSecret()}},
		},
	}
	values := chart.Values{
		"gatewayClass": chart.Values{"name": className, "labels": chart.Values{"slipway/ingress-class": className}},
		"gateway":      chart.Values{"name": GatewayName, "listeners": listeners},
	}
	// Each Traefik serves only the GatewayClass of its own release.
	provider := chart.Values{"enabled": true, "labelSelector": "slipway/ingress-class=" + className}
	if b.entry() != nil {
		provider["statusAddress"] = b.entryAddress()
	} else {
		// The chart writes these two only for a Service of its own.
		values["additionalArguments"] = []string{
			"--providers.kubernetesgateway.statusaddress.service.name=" + serviceName,
			"--providers.kubernetesgateway.statusaddress.service.namespace=" + b.Settings.Namespace,
		}
	}
	return chart.Merge(values, chart.At("providers.kubernetesGateway", provider))
}

// traefikRawPorts routes by Traefik's file provider. An IngressRouteTCP would have to be in the destination's
// namespace, which may not exist yet, or else every route would be allowed to cross namespaces.
func (b builder) traefikRawPorts() chart.Values {
	entryPoints := chart.Values{}
	routes := map[string]traefikRoutes{}
	taken := map[string]portSet{"TCP": traefikOwnPorts(), "UDP": traefikOwnPorts()}
	for _, raw := range b.rawPorts() {
		containerPort := taken[raw.protocol].freeFor(raw.Port)
		taken[raw.protocol][containerPort] = true

		entryPoint := chart.Values{"port": containerPort, "protocol": raw.protocol}
		if raw.protocol == "TCP" && b.usesProxyProtocol() {
			entryPoint["proxyProtocol"] = chart.Values{"trustedIPs": b.proxyNetworks()}
		}
		entryPoints[raw.name()] = entryPoint

		section := strings.ToLower(raw.protocol)
		if routes[section] == nil {
			routes[section] = traefikRoutes{"routers": {}, "services": {}}
		}
		routes[section].add(raw)
	}
	if len(entryPoints) == 0 {
		return nil
	}
	fileProvider := chart.Values{"enabled": true, "content": routes}
	return chart.Values{"ports": entryPoints, "providers": chart.Values{"file": fileProvider}}
}

// traefikRoutes holds the routers and the services of one protocol, each by name.
type traefikRoutes map[string]chart.Values

// add leads from a raw port's entry point to its destination.
func (r traefikRoutes) add(raw rawPort) {
	router := chart.Values{"entryPoints": []string{raw.name()}, "service": raw.name()}
	if raw.protocol == "TCP" {
		router["rule"] = "HostSNI(`*`)"
	}
	r["routers"][raw.name()] = router

	// The address was checked with the settings.
	to, _ := config.ParseServiceAddress(raw.Service)
	servers := []any{chart.Values{"address": fmt.Sprintf("%s.%s:%d", to.Name, to.Namespace, to.Port)}}
	r["services"][raw.name()] = chart.At("loadBalancer.servers", servers)
}

// portSet holds the container ports that are taken.
type portSet map[int]bool

func traefikOwnPorts() portSet {
	return portSet{traefikHTTPPort: true, traefikHTTPSPort: true, traefikPingPort: true, traefikMetricsPort: true}
}

// freeFor returns the port itself if the pod, which is unprivileged, can listen on it, and otherwise another.
func (taken portSet) freeFor(port int) int {
	// An odd step visits every port before it repeats.
	const step = 10007
	for port < 1024 || taken[port] {
		port = (port + step) % 65536
	}
	return port
}
