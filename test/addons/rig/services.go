//go:build addons && linux

package rig

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// serveServices stands in for kube-proxy, CoreDNS and MetalLB's speaker. It serves each Service's TCP ports at its
// cluster IP and at its load balancer's address, and lists its names for the pods.
func (r *Rig) serveServices() {
	served := map[netip.AddrPort]bool{}
	r.repeat("serving the Services", func() error {
		services, err := r.Client.CoreV1().Services("").List(r.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, service := range services.Items {
			for address, portName := range frontends(service) {
				if served[address] {
					continue
				}
				err := r.forward(address, func() (string, error) { return r.endpoint(service, portName) })
				if err != nil {
					return err
				}
				served[address] = true
			}
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.hosts = hostsFile(services.Items)
		return nil
	})
}

// frontends returns the name of the Service's port for each address at which it answers.
func frontends(service corev1.Service) map[netip.AddrPort]string {
	hosts := []string{service.Spec.ClusterIP}
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		hosts = append(hosts, balancer.IP)
	}
	found := map[netip.AddrPort]string{}
	for _, host := range hosts {
		address, err := netip.ParseAddr(host)
		if err != nil {
			continue // A headless Service has no address.
		}
		for _, port := range service.Spec.Ports {
			if port.Protocol == corev1.ProtocolTCP {
				found[netip.AddrPortFrom(address, uint16(port.Port))] = port.Name
			}
		}
	}
	return found
}

// endpoint returns a ready pod behind a port of a Service, by what Kubernetes made of its selector and target port.
func (r *Rig) endpoint(service corev1.Service, portName string) (string, error) {
	if service.Namespace == metav1.NamespaceDefault && service.Name == "kubernetes" {
		return strings.TrimPrefix(r.access.Host, "https://"), nil
	}
	owned := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	slices, err := r.Client.DiscoveryV1().EndpointSlices(service.Namespace).List(r.ctx, owned)
	if err != nil {
		return "", err
	}
	for _, slice := range slices.Items {
		for _, port := range slice.Ports {
			for _, endpoint := range slice.Endpoints {
				if *port.Name == portName && *endpoint.Conditions.Ready {
					return net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*port.Port))), nil
				}
			}
		}
	}
	return "", fmt.Errorf("port %q of %s/%s has no ready endpoint", portName, service.Namespace, service.Name)
}

func hostsFile(services []corev1.Service) string {
	var file strings.Builder
	file.WriteString("127.0.0.1 localhost\n")
	for _, service := range services {
		if service.Spec.ClusterIP != "" && service.Spec.ClusterIP != corev1.ClusterIPNone {
			name := service.Name + "." + service.Namespace
			fmt.Fprintf(&file, "%[1]s %[2]s %[2]s.svc %[2]s.svc.cluster.local\n", service.Spec.ClusterIP, name)
		}
	}
	return file.String()
}
