package ingress

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// serviceName is the same for every controller. Changing the controller then only changes the Service's
// selector, and its address and node ports stay.
const serviceName = "ingress"

// The types of a Service.
const (
	clusterIP    = "ClusterIP"
	nodePort     = "NodePort"
	loadBalancer = "LoadBalancer"
)

// balancerStartup is the extra time for a cloud to build and start the Service's load balancer.
const balancerStartup = 15 * time.Minute

// controllerPods tells the Service how to find a controller.
type controllerPods struct {
	selector map[string]string
	// httpPort and httpsPort are names of container ports. Raw ports are named by rawPort.name.
	httpPort, httpsPort string
	// ready is what to wait for before sending the pods traffic. It is empty for nginx, which does not start
	// without the Service.
	ready []pulumi.Resource
}

// rawPort is a configured TCP or UDP port.
type rawPort struct {
	config.RawPort
	protocol string
}

func (p rawPort) name() string { return fmt.Sprintf("%s-%d", strings.ToLower(p.protocol), p.Port) }

func (b builder) rawPorts() []rawPort {
	var ports []rawPort
	for _, port := range b.Settings.TCP {
		ports = append(ports, rawPort{RawPort: port, protocol: "TCP"})
	}
	for _, port := range b.Settings.UDP {
		ports = append(ports, rawPort{RawPort: port, protocol: "UDP"})
	}
	return ports
}

// serviceType is the one that the settings name, or else the one that fits the cluster.
func (b builder) serviceType() string {
	switch {
	case b.Settings.Service.Type != "":
		return b.Settings.Service.Type
	case b.Cluster.Entry != nil:
		return nodePort
	default:
		return loadBalancer
	}
}

// entry returns the cluster's Entry, or nil if there is none or the Service has a type that does not use it.
func (b builder) entry() *cluster.Entry {
	if b.serviceType() != nodePort {
		return nil
	}
	return b.Cluster.Entry
}

// httpsPort is the port that clients use for HTTPS.
func (b builder) httpsPort() int {
	if entry := b.entry(); entry != nil {
		return entry.HTTPSPort
	}
	return 443
}

// expose creates the Service and sets the component's outputs.
func (b builder) expose(controller controllerPods) error {
	spec := &corev1.ServiceSpecArgs{
		Type:     pulumi.String(b.serviceType()),
		Selector: pulumi.ToStringMap(controller.selector),
		Ports:    b.servicePorts(controller),
	}
	if b.serviceType() != clusterIP {
		spec.ExternalTrafficPolicy = pulumi.String(b.trafficPolicy())
	}
	await := workload.NoWait()
	if b.serviceType() == loadBalancer {
		await = map[string]string{"pulumi.com/waitFor": "jsonpath={.status.loadBalancer.ingress}"}
	}
	forCloud, err := b.balancerAnnotations()
	if err != nil {
		return err
	}
	timeout := b.Settings.Timeout
	if forCloud != nil {
		timeout += balancerStartup
	}
	service, err := corev1.NewService(b.Ctx, b.Name("service"), &corev1.ServiceArgs{
		Metadata: b.Meta(serviceName, await, workload.Timeout(timeout), forCloud, b.Settings.Service.Annotations),
		Spec:     spec,
	}, b.Parent, pulumi.DependsOn(controller.ready))
	if err != nil {
		return err
	}
	b.setOutputs(service)
	return nil
}

// trafficPolicy is Local by default, which keeps the client's address. A single entry node must also be able to
// pass traffic to pods on the other nodes.
func (b builder) trafficPolicy() string {
	if policy := b.Settings.Service.ExternalTrafficPolicy; policy != "" {
		return policy
	}
	if entry := b.entry(); entry != nil && entry.OneNode {
		return "Cluster"
	}
	return "Local"
}

func (b builder) servicePorts(controller controllerPods) corev1.ServicePortArray {
	http := servicePort("http", "TCP", 80, controller.httpPort)
	https := servicePort("https", "TCP", 443, controller.httpsPort)
	if b.entry() != nil {
		http.NodePort = pulumi.Int(config.HTTPNodePort)
		https.NodePort = pulumi.Int(config.HTTPSNodePort)
	}
	ports := corev1.ServicePortArray{http, https}

	// The redirect to HTTPS names the clients' port. Pods get that redirect too, so the Service must answer there.
	redirectPort := b.httpsPort()
	taken := slices.ContainsFunc(b.Settings.TCP, func(raw config.RawPort) bool { return raw.Port == redirectPort })
	if redirectPort != 443 && !taken {
		ports = append(ports, servicePort("https-redirect", "TCP", redirectPort, controller.httpsPort))
	}
	for _, raw := range b.rawPorts() {
		port := servicePort(raw.name(), raw.protocol, raw.Port, raw.name())
		if raw.NodePort != 0 {
			port.NodePort = pulumi.Int(raw.NodePort)
		}
		ports = append(ports, port)
	}
	return ports
}

func servicePort(name, protocol string, port int, target string) *corev1.ServicePortArgs {
	return &corev1.ServicePortArgs{
		Name:       pulumi.String(name),
		Protocol:   pulumi.String(protocol),
		Port:       pulumi.Int(port),
		TargetPort: pulumi.String(target),
	}
}

// balancerAnnotations returns what the cluster's cloud needs on a LoadBalancer Service, or nil.
func (b builder) balancerAnnotations() (map[string]string, error) {
	if b.serviceType() != loadBalancer || b.Cluster.BalancerAnnotations == nil {
		return nil, nil
	}
	ports := map[string]int{"http": 80, "https": 443}
	for _, raw := range b.rawPorts() {
		if raw.protocol == "UDP" {
			return nil, fmt.Errorf("ingress.udp: port %d cannot pass this cluster's load balancer, "+
				"which takes only TCP; remove it", raw.Port)
		}
		ports[raw.name()] = raw.Port
	}
	return b.Cluster.BalancerAnnotations(ports)
}

func (b builder) setOutputs(service *corev1.Service) {
	ingress := b.component
	ingress.InternalURL = pulumi.Sprintf("https://%s.%s:443", serviceName, b.Namespace)
	switch {
	case b.entry() != nil:
		ingress.Address = b.entry().Address.ToStringOutput()
	case b.serviceType() == loadBalancer:
		ingress.Address = service.Status.LoadBalancer().Ingress().ApplyT(firstAddress).(pulumi.StringOutput)
	case b.serviceType() == clusterIP:
		ingress.Address = service.Spec.ClusterIP().Elem()
	default:
		// Plain node ports are open on every node, so there is no one address or URL.
		return
	}
	ingress.URL = ingress.Address.ApplyT(func(address string) string {
		hostAndPort := net.JoinHostPort(address, strconv.Itoa(b.httpsPort()))
		return "https://" + strings.TrimSuffix(hostAndPort, ":443")
	}).(pulumi.StringOutput)
}

func firstAddress(entries []corev1.LoadBalancerIngress) string {
	for _, entry := range entries {
		if address := cmp.Or(entry.Ip, entry.Hostname); address != nil {
			return *address
		}
	}
	return ""
}
