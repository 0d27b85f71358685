package cluster

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
)

// hostAddresses has the addresses of the hosts provider, whether they are settings or Inputs.
//
// Each depends only on the Inputs that it comes from. So while one new server is unknown, a preview still knows the
// addresses of the other nodes, and does not show them as replaced.
type hostAddresses struct {
	// nodes is by node name.
	nodes map[string]nodeAddresses
	// endpoint and publicEndpoint are the HOST:PORT at which nodes and operators reach the API.
	endpoint, publicEndpoint pulumi.StringOutput
}

type nodeAddresses struct {
	ssh, private pulumi.StringOutput
}

func newHostAddresses(s *settings) hostAddresses {
	hosts, inputs := *s.cluster.Hosts, s.args.Hosts
	nodes := s.cluster.Nodes()
	addresses := hostAddresses{nodes: map[string]nodeAddresses{}}
	for _, node := range nodes {
		addresses.nodes[node.Name] = newNodeAddresses(s, node)
	}

	section := late.Section[config.Hosts]{Path: hostsPath, Settings: hosts}
	if hosts.Endpoint == "" {
		// The settings may leave it out only if there is one control plane, which is the first node.
		controlPlane := addresses.nodes[nodes[0].Name]
		addresses.endpoint = withAPIPort(controlPlane.private)
		addresses.publicEndpoint = withAPIPort(controlPlane.ssh)
	} else {
		field := func(h *config.Hosts) *string { return &h.Endpoint }
		addresses.endpoint = section.Text("endpoint", field, inputs.Endpoint).ToStringOutput()
		addresses.publicEndpoint = addresses.endpoint
	}
	if hosts.PublicEndpoint != "" {
		field := func(h *config.Hosts) *string { return &h.PublicEndpoint }
		addresses.publicEndpoint = section.Text("publicEndpoint", field, inputs.PublicEndpoint).ToStringOutput()
	}
	return addresses
}

func newNodeAddresses(s *settings, node config.Node) nodeAddresses {
	host, inputs := s.cluster.Hosts.Of(node), s.args.Hosts.Nodes[node.Name]
	if !inputs.hasAddress() {
		return nodeAddresses{
			ssh:     pulumi.String(host.Address).ToStringOutput(),
			private: pulumi.String(host.PrivateAddress.String()).ToStringOutput(),
		}
	}

	path := hostPath(node.Pool(), node.Name)
	var address pulumi.StringInput = pulumi.String(s.args.Settings.Hosts.Of(node).Address)
	if inputs.Address != nil {
		address = late.Readable(path+".address", inputs.Address)
	}
	var privateAddress pulumi.StringInput = pulumi.String("")
	if inputs.PrivateAddress != nil {
		privateAddress = late.Readable(path+".privateAddress", inputs.PrivateAddress)
	}
	both := pulumi.StringArray{address, privateAddress}.ToStringArrayOutput()
	checked := both.ApplyT(func(values []string) ([]string, error) {
		resolved, err := resolveAddresses(path, host, values[0], values[1])
		if err != nil {
			return nil, late.Redact(err, both)
		}
		return []string{resolved.Address, resolved.PrivateAddress.String()}, nil
	}).(pulumi.StringArrayOutput)
	return nodeAddresses{ssh: checked.Index(pulumi.Int(0)), private: checked.Index(pulumi.Int(1))}
}

// resolveAddresses checks a host with the addresses that its Inputs turned out to have. If privateAddress is empty, the
// host keeps its own or gets the default.
func resolveAddresses(path string, host config.Host, address, privateAddress string) (config.Host, error) {
	host.Address = address
	privateAddress = strings.TrimSpace(privateAddress)
	if privateAddress != "" {
		parsed, err := netip.ParseAddr(privateAddress)
		if err != nil {
			message := fmt.Sprintf("%q is not an IP address; write one such as 127.0.0.1", privateAddress)
			return config.Host{}, late.Problem(path+".privateAddress", message)
		}
		host.PrivateAddress = parsed
	}
	return config.Resolve(path, host)
}

// checkedEndpoint is the nodes' endpoint, but it fails if the addresses break a rule when taken together, such as
// that no two nodes share one. It is an input of the check that every host waits for.
func (a hostAddresses) checkedEndpoint(s *settings) pulumi.StringOutput {
	nodes := s.cluster.Nodes()
	all := pulumi.StringArray{a.endpoint}
	for _, node := range nodes {
		all = append(all, a.nodes[node.Name].ssh, a.nodes[node.Name].private)
	}
	return all.ToStringArrayOutput().ApplyT(func(all []string) (string, error) {
		endpoint, pairs := all[0], all[1:]
		hosts := cloneHosts(*s.cluster.Hosts)
		if hosts.Endpoint != "" {
			hosts.Endpoint = endpoint
		}
		for i, node := range nodes {
			address, privateAddress := pairs[2*i], pairs[2*i+1]
			host, err := resolveAddresses(hostPath(node.Pool(), node.Name), hosts.Of(node), address, privateAddress)
			if err != nil {
				return "", err
			}
			hosts.Pools[node.Pool()].Nodes[node.Name] = host
		}
		cluster := s.cluster
		cluster.Hosts = &hosts
		_, err := config.Resolve("cluster", cluster)
		return endpoint, err
	}).(pulumi.StringOutput)
}

// endpointsAreInputs tells that the API's addresses are not known until other resources exist.
func endpointsAreInputs(s *settings) bool {
	inputs := s.args.Hosts
	if inputs.Endpoint != nil || inputs.PublicEndpoint != nil {
		return true
	}
	firstControlPlane := s.cluster.Nodes()[0]
	return s.cluster.Hosts.Endpoint == "" && inputs.Nodes[firstControlPlane.Name].hasAddress()
}

// withAPIPort turns a HOST into a HOST:PORT.
func withAPIPort(host pulumi.StringInput) pulumi.StringOutput {
	return host.ToStringOutput().ApplyT(func(host string) string {
		return net.JoinHostPort(host, strconv.Itoa(config.APIPort))
	}).(pulumi.StringOutput)
}

// splitEndpoint splits a HOST:PORT that the settings' rules have accepted.
func splitEndpoint(endpoint string) (host string, port int) {
	host, portText, _ := net.SplitHostPort(endpoint)
	port, _ = strconv.Atoi(portText)
	return host, port
}

func hostOf(endpoint pulumi.StringOutput) pulumi.StringOutput {
	return endpoint.ApplyT(func(endpoint string) string {
		host, _ := splitEndpoint(endpoint)
		return host
	}).(pulumi.StringOutput)
}

func portOf(endpoint pulumi.StringOutput) pulumi.IntOutput {
	return endpoint.ApplyT(func(endpoint string) int {
		_, port := splitEndpoint(endpoint)
		return port
	}).(pulumi.IntOutput)
}
