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

// balancerStartup is the extra time for a cloud to build and start the Service's load balancer.
const balancerStartup = 15 * time.Minute

// pods is how the Service finds a controller.
type pods struct {
	selector map[string]string
	// httpPort and httpsPort are names of container ports. Raw ports are named by rawPort.name.
	httpPort, httpsPort string
	// ready is what to wait for before sending them traffic. nginx has none: it will not start without the Service.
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
	for _, p := range b.Settings.TCP {
		ports = append(ports, rawPort{p, "TCP"})
	}
	for _, p := range b.Settings.UDP {
		ports = append(ports, rawPort{p, "UDP"})
	}
	return ports
}

// entry returns the cluster's Entry, unless the Service has a type that does not use it.
func (b builder) entry() *cluster.Entry {
	if cmp.Or(b.Settings.Service.Type, "NodePort") != "NodePort" {
		return nil
	}
	return b.Cluster.Entry
}

func (b builder) httpsPort() int {
	if entry := b.entry(); entry != nil {
		return entry.HTTPSPort
	}
	return 443
}

// expose creates the Service and sets the outputs.
func (b builder) expose(i *Ingress, target pods) error {
	s, entry := b.Settings.Service, b.entry()
	serviceType, policy, httpNodePort, httpsNodePort := cmp.Or(s.Type, "LoadBalancer"), "Local", 0, 0
	if entry != nil {
		serviceType, httpNodePort, httpsNodePort = "NodePort", config.HTTPNodePort, config.HTTPSNodePort
		if entry.OneNode {
			policy = "Cluster"
		}
	}
	ports := corev1.ServicePortArray{
		servicePort("http", "TCP", 80, target.httpPort, httpNodePort),
		servicePort("https", "TCP", 443, target.httpsPort, httpsNodePort),
	}
	if port := b.httpsPort(); port != 443 && !slices.ContainsFunc(b.Settings.TCP, func(p config.RawPort) bool { return p.Port == port }) {
		ports = append(ports, servicePort("https-redirect", "TCP", port, target.httpsPort, 0)) // where pods are redirected to, too
	}
	for _, p := range b.rawPorts() {
		ports = append(ports, servicePort(p.name(), p.protocol, p.Port, p.name(), p.NodePort))
	}
	spec := &corev1.ServiceSpecArgs{Type: pulumi.String(serviceType), Selector: pulumi.ToStringMap(target.selector), Ports: ports}
	if serviceType != "ClusterIP" {
		spec.ExternalTrafficPolicy = pulumi.String(cmp.Or(s.ExternalTrafficPolicy, policy))
	}
	await := workload.NoWait()
	if serviceType == "LoadBalancer" {
		await = map[string]string{"pulumi.com/waitFor": "jsonpath={.status.loadBalancer.ingress}"}
	}
	cloud, err := b.balancerAnnotations(serviceType)
	if err != nil {
		return err
	}
	timeout := b.Settings.Timeout
	if cloud != nil {
		timeout += balancerStartup
	}
	service, err := corev1.NewService(b.Ctx, b.Name("service"), &corev1.ServiceArgs{
		Metadata: b.Meta(serviceName, await, workload.Timeout(timeout), cloud, s.Annotations),
		Spec:     spec,
	}, b.Parent, pulumi.DependsOn(target.ready))
	if err != nil {
		return err
	}

	i.InternalURL = pulumi.Sprintf("https://%s.%s:443", serviceName, b.Namespace)
	switch {
	case entry != nil:
		i.Address = entry.Address.ToStringOutput()
	case serviceType == "LoadBalancer":
		i.Address = service.Status.LoadBalancer().Ingress().ApplyT(firstAddress).(pulumi.StringOutput)
	case serviceType == "ClusterIP":
		i.Address = service.Spec.ClusterIP().Elem()
	default:
		return nil
	}
	i.URL = i.Address.ApplyT(func(address string) string {
		return "https://" + strings.TrimSuffix(net.JoinHostPort(address, strconv.Itoa(b.httpsPort())), ":443")
	}).(pulumi.StringOutput)
	return nil
}

func (b builder) balancerAnnotations(serviceType string) (map[string]string, error) {
	if serviceType != "LoadBalancer" || b.Cluster.BalancerAnnotations == nil {
		return nil, nil
	}
	ports := map[string]int{"http": 80, "https": 443}
	for _, p := range b.rawPorts() {
		if p.protocol == "UDP" {
			return nil, fmt.Errorf("ingress.udp: port %d cannot pass this cluster's load balancer, which takes only TCP; remove it", p.Port)
		}
		ports[p.name()] = p.Port
	}
	return b.Cluster.BalancerAnnotations(ports)
}

func servicePort(name, protocol string, port int, target string, nodePort int) *corev1.ServicePortArgs {
	args := &corev1.ServicePortArgs{
		Name: pulumi.String(name), Protocol: pulumi.String(protocol), Port: pulumi.Int(port), TargetPort: pulumi.String(target),
	}
	if nodePort != 0 {
		args.NodePort = pulumi.Int(nodePort)
	}
	return args
}

func firstAddress(addresses []corev1.LoadBalancerIngress) string {
	for _, a := range addresses {
		if address := cmp.Or(a.Ip, a.Hostname); address != nil {
			return *address
		}
	}
	return ""
}
