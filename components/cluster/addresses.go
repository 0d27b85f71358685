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
		// A secret address would hide the node's generation from the command that replaces nodes in batches.
		if pulumi.IsSecret(both) {
			return nil, late.Problem(path, "has a secret address, but addresses appear in plans and logs; "+
				"pass it through pulumi.Unsecret")
		}
		resolved, err := resolveAddresses(path, host, values[0], values[1])
		if err != nil {
			return nil, err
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
	ssh, private := pulumi.StringMap{}, pulumi.StringMap{}
	for name, node := range a.nodes {
		ssh[name] = node.ssh
		private[name] = node.private
	}
	all := pulumi.All(a.endpoint, ssh.ToStringMapOutput(), private.ToStringMapOutput())
	return all.ApplyT(func(values []any) (string, error) {
		known := knownAddresses{
			endpoint: values[0].(string),
			ssh:      values[1].(map[string]string),
			private:  values[2].(map[string]string),
		}
		return known.endpoint, known.check(s.cluster)
	}).(pulumi.StringOutput)
}

// knownAddresses is what the hosts' addresses turned out to be. The maps are by node name.
type knownAddresses struct {
	endpoint     string
	ssh, private map[string]string
}

// check resolves the cluster's settings with these addresses in them.
func (k knownAddresses) check(cluster config.Cluster) error {
	hosts := cloneHosts(*cluster.Hosts)
	if hosts.Endpoint != "" {
		hosts.Endpoint = k.endpoint
	}
	for _, node := range cluster.Nodes() {
		path := hostPath(node.Pool(), node.Name)
		host, err := resolveAddresses(path, hosts.Of(node), k.ssh[node.Name], k.private[node.Name])
		if err != nil {
			return err
		}
		hosts.Pools[node.Pool()].Nodes[node.Name] = host
	}
	cluster.Hosts = &hosts
	_, err := config.Resolve("cluster", cluster)
	return err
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
