package config

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// Controller is the program that serves the ingress.
type Controller string

// The ingress controllers.
const (
	Traefik Controller = "traefik"
	Nginx   Controller = "nginx"
)

// Ingress configures the ingress controller.
type Ingress struct {
	// Turns the ingress on or off.
	Enabled *bool `json:"enabled" default:"true"`
	// The controller. ingress-nginx is retired upstream and gets no security fixes.
	Controller Controller `json:"controller" default:"traefik" enum:"traefik,nginx"`
	// The namespace, which the add-on creates and deletes.
	Namespace string `json:"namespace" default:"ingress" format:"namespace"`
	// The name of the IngressClass. By default the controller's name.
	ClassName string `json:"className" format:"name"`
	// Serves Ingresses that name no class.
	DefaultClass *bool `json:"defaultClass" default:"true"`
	// The domain under which apps are served. The default certificate is a wildcard for it.
	Domain string `json:"domain" default:"slipway.localhost" format:"domain"`
	// A default certificate of your own, in place of cert-manager's wildcard.
	Certificate *KeyPair `json:"certificate"`
	// How many pods run. By default one for each node that can run them, up to three.
	Replicas int `json:"replicas" min:"1" max:"100"`
	// The CPU and memory of each pod. By default each requests 100m of CPU and 128Mi of memory.
	Resources Resources `json:"resources"`
	// The Service in front of the pods.
	Service IngressService `json:"service"`
	// TCP ports to pass to Services.
	TCP []RawPort `json:"tcp" order:"any"`
	// UDP ports to pass to Services.
	UDP []RawPort `json:"udp" order:"any"`
	// The networks of the load balancers that send the PROXY protocol header. Setting this turns the protocol on. Behind
	// the stack's own load balancer at UpCloud, it defaults to upcloud.networkCIDR.
	ProxyProtocolFrom []netip.Prefix `json:"proxyProtocolFrom" order:"any"`
	// Settings of the Traefik controller.
	Traefik *TraefikSettings `json:"traefik"`
	// Settings of the nginx controller.
	Nginx *NginxSettings `json:"nginx"`
	// How long to wait for the pods and the address.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// IngressService configures how traffic reaches the controller.
type IngressService struct {
	// The type of the Service. By default NodePort where traffic arrives at fixed node ports: on kind, on upcloud, and on
	// hosts without MetalLB. ClusterIP is the default when upcloud.loadBalancer.ingress is off, and LoadBalancer
	// elsewhere.
	Type string `json:"type" enum:"LoadBalancer,NodePort,ClusterIP"`
	// Local keeps the client's address, and is the default. Where all traffic may enter through one node, as on kind, the
	// default is Cluster.
	ExternalTrafficPolicy string `json:"externalTrafficPolicy" enum:"Local,Cluster"`
	// Annotations, such as a cloud's load balancer settings.
	Annotations map[string]string `json:"annotations" keys:"labelKey"`
}

// RawPort passes one port of the ingress to a Service.
type RawPort struct {
	// The port on the ingress.
	Port int `json:"port" min:"1" max:"65535" required:"a port, such as 5432"`
	// The destination, as namespace/name:port.
	Service string `json:"service" format:"service" required:"namespace/name:port"`
	// A fixed node port, for a kind port mapping or UpCloud's load balancer to forward to.
	NodePort int `json:"nodePort" min:"30000" max:"32767"`
}

// TraefikSettings configures Traefik.
type TraefikSettings struct {
	// Answers HTTP with a redirect to HTTPS.
	RedirectHTTPS *bool `json:"redirectHTTPS" default:"true"`
	// Also serves Ingresses of the class nginx, and follows their annotations. ingress-nginx must not run in the same
	// cluster.
	NginxAnnotations bool `json:"nginxAnnotations"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
}

// Redirects tells whether resolved settings redirect HTTP to HTTPS.
func (t TraefikSettings) Redirects() bool { return isOn(t.RedirectHTTPS) }

func (t *TraefikSettings) check(r report) {
	if _, set := t.Chart.Values["service"]; set {
		r.at("chart").at("values").at("service").addf(
			"has no effect, as the Service is Slipway's own; use ingress.service, ingress.tcp and ingress.udp")
	}
}

// NginxSettings configures ingress-nginx.
type NginxSettings struct {
	// The controller image.
	Image string `json:"image" default:"registry.k8s.io/ingress-nginx/controller:v1.15.1@sha256:594ceea76b01c592858f803f9ff4d2cb40542cae2060410b2c95f75907d659e1" format:"image"`
	// Entries of the controller's ConfigMap, such as proxy-body-size. They override Slipway's own.
	Config map[string]string `json:"config" keys:"configKey"`
}

// On tells whether the ingress is enabled. The settings need not be resolved.
func (i Ingress) On() bool { return i.Enabled == nil || *i.Enabled }

// IsDefaultClass tells whether a resolved ingress serves Ingresses without a class.
func (i Ingress) IsDefaultClass() bool { return isOn(i.DefaultClass) }

func (i *Ingress) defaults() {
	if i.Controller == Nginx {
		i.Nginx = cmp.Or(i.Nginx, &NginxSettings{})
	} else {
		i.Traefik = cmp.Or(i.Traefik, &TraefikSettings{})
	}
	i.Resources.Requests.CPU = cmp.Or(i.Resources.Requests.CPU, "100m")
	i.Resources.Requests.Memory = cmp.Or(i.Resources.Requests.Memory, "128Mi")
}

// nginxPorts are the ports that ingress-nginx listens on itself. It refuses them for UDP too.
var nginxPorts = []int{80, 443, 442, 8181, 10245, 10246, 10247, 10254}

func (i *Ingress) check(r report) {
	// This default waits until here, where the controller has its own.
	i.ClassName = cmp.Or(i.ClassName, string(i.Controller))
	if !r.at("controller").failed() {
		i.checkController(r)
	}
	if i.Service.Type == "ClusterIP" && i.Service.ExternalTrafficPolicy != "" {
		r.at("service").at("externalTrafficPolicy").addf(
			"%q does not apply to a ClusterIP Service; remove it", i.Service.ExternalTrafficPolicy)
	}
	if i.Controller == Nginx {
		i.checkRawPorts(r.at("tcp"), i.TCP, nginxPorts)
		i.checkRawPorts(r.at("udp"), i.UDP, nginxPorts)
	} else {
		i.checkRawPorts(r.at("tcp"), i.TCP, []int{80, 443})
		i.checkRawPorts(r.at("udp"), i.UDP, nil)
	}
}

func (i *Ingress) checkController(r report) {
	const wrongController = "does not apply to controller %q; remove it or change ingress.controller"
	if i.Controller == Nginx {
		if i.Traefik != nil {
			r.at("traefik").addf(wrongController, i.Controller)
		}
		return
	}
	if i.Nginx != nil {
		r.at("nginx").addf(wrongController, i.Controller)
	} else if i.Traefik.NginxAnnotations && i.ClassName == string(Nginx) {
		r.at("className").addf("%q is the class that nginxAnnotations adds; choose another name", i.ClassName)
	}
}

// checkRawPorts checks the entries of one protocol. reserved are the ports that the controller uses itself.
func (i *Ingress) checkRawPorts(r report, list []RawPort, reserved []int) {
	usedPorts := map[int]bool{}
	usedNodePorts := map[int]bool{HTTPNodePort: true, HTTPSNodePort: true}
	for index, raw := range entries(list) {
		at := r.index(index)
		if usedPorts[raw.Port] || slices.Contains(reserved, raw.Port) {
			at.at("port").addf("%d is already used by the controller or another entry; choose another port", raw.Port)
		}
		usedPorts[raw.Port] = true
		if raw.NodePort == 0 {
			continue
		}
		if i.Service.Type == "ClusterIP" {
			at.at("nodePort").addf("%d does not apply to a ClusterIP Service; remove it", raw.NodePort)
		} else if usedNodePorts[raw.NodePort] {
			at.at("nodePort").addf("%d is already used by HTTP, HTTPS or another entry; choose another port", raw.NodePort)
		}
		usedNodePorts[raw.NodePort] = true
	}
}
