package ingress_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func TestNginx(t *testing.T) {
	r := run(t, ingress.Args{Settings: config.Ingress{
		Controller: config.Nginx,
		ClassName:  "nginx",
		TCP:        []config.RawPort{{Port: 53, Service: "dns/core:5353"}},
		UDP:        []config.RawPort{{Port: 53, Service: "dns/core:5353"}},
		Nginx:      &config.NginxSettings{Config: map[string]string{"proxy-body-size": "8m"}},
	}}, "web")
	r.AssertWellFormed()
	assert.Contains(t, r.Warnings[0], "retired")

	deployment := plantest.Inputs[appsv1.Deployment](r, "Deployment", "web-ingress-nginx")
	container := deployment.Spec.Template.Spec.Containers[0]
	class := plantest.Inputs[networkingv1.IngressClass](r, "IngressClass", "web-class-nginx")
	assert.Regexp(t, `controller:v[\d.]+@sha256:`, container.Image)
	assert.Equal(t, "k8s.io/ingress-nginx", class.Spec.Controller)
	assert.Contains(t, container.Args, "--controller-class="+class.Spec.Controller)
	assert.Contains(t, container.Args, "--publish-service=$(POD_NAMESPACE)/ingress")
	assert.Equal(t, "10254", deployment.Spec.Template.Annotations["prometheus.io/port"])
	assert.Len(t, r.OfKind("PodDisruptionBudget"), 1)

	for name, want := range map[string]map[string]string{
		"nginx-configuration": {"allow-snippet-annotations": "false", "proxy-body-size": "8m"},
		"tcp-services":        {"53": "dns/core:5353"},
		"udp-services":        {"53": "dns/core:5353"},
	} {
		assert.Equal(t, want, plantest.Inputs[corev1.ConfigMap](r, "ConfigMap", "web-"+name).Data)
	}

	service := plantest.Inputs[corev1.Service](r, "Service", "web-service")
	assert.Equal(t, deployment.Spec.Selector.MatchLabels, service.Spec.Selector)
	assert.Len(t, service.Spec.Ports, 4)
	for _, port := range service.Spec.Ports {
		target := corev1.ContainerPort{Name: port.TargetPort.StrVal, ContainerPort: port.Port, Protocol: port.Protocol}
		assert.Contains(t, container.Ports, target)
	}
}

func TestNginxReplicasFollowTheCluster(t *testing.T) {
	for nodes, want := range map[int]int32{0: 2, 1: 1, 2: 2, 6: 3} {
		settings := config.Ingress{Controller: config.Nginx}
		r := run(t, ingress.Args{Settings: settings, Cluster: cluster.Info{Nodes: nodes}}, "web")
		assert.Equal(t, want, *plantest.Inputs[appsv1.Deployment](r, "Deployment", "web-ingress-nginx").Spec.Replicas)
	}
}

func TestNginxClientAddress(t *testing.T) {
	network := netip.MustParsePrefix("10.1.0.0/16")
	data := func(args ingress.Args, name string) map[string]string {
		args.Settings.Controller = config.Nginx
		return plantest.Inputs[corev1.ConfigMap](run(t, args, "web"), "ConfigMap", "web-"+name).Data
	}
	proxied := ingress.Args{Settings: config.Ingress{
		ProxyProtocolFrom: []netip.Prefix{network},
		TCP:               []config.RawPort{{Port: 22, Service: "a/b:22"}},
	}}
	assert.Subset(t, data(proxied, "nginx-configuration"), map[string]string{
		"use-proxy-protocol": "true",
		"proxy-real-ip-cidr": "10.1.0.0/16",
	})
	assert.Equal(t, "a/b:22:PROXY", data(proxied, "tcp-services")["22"])

	tunnelled := ingress.Args{BehindTunnel: true, Cluster: cluster.Info{PodCIDR: network}}
	assert.Subset(t, data(tunnelled, "nginx-configuration"), map[string]string{
		"enable-real-ip":     "true",
		"proxy-real-ip-cidr": "10.1.0.0/16",
	})
}
