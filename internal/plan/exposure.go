package plan

import (
	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

// Exposure is what one resource opens to the outside. Networks are in CIDR notation. Reports skip the placeholders
// among them, because those stand for the stack's own addresses.
type Exposure struct {
	// Listeners has the networks that may connect to each listener. A listener's name starts a sentence of the report,
	// as in "The load balancer's port 443 opens to everyone". The name of the Kubernetes API is [KubernetesAPI].
	Listeners map[string][]string
	// APIAllowList has the networks to which the resource limits the Kubernetes API. If any resource has one, the
	// allow-lists count in place of the API's listener.
	APIAllowList []string
}

// KubernetesAPI is the name of the listener that serves the Kubernetes API.
const KubernetesAPI = "The Kubernetes API"

// OpenToAll returns the Exposure of one listener that anyone may connect to.
func OpenToAll(listener string) Exposure {
	return Exposure{Listeners: map[string][]string{listener: {config.AllIPv4.String()}}}
}

// ExposesNothing is the Exposes of a type that opens no way in.
func ExposesNothing(Resource) Exposure { return Exposure{} }

// Traffic is what a firewall rule matches, apart from the address of the other side.
type Traffic struct {
	// Outbound is false for traffic that comes in to the server.
	Outbound bool
	// Protocol is tcp, udp or icmp, or empty for all. An empty ICMPType likewise stands for all.
	Protocol string
	ICMPType string
	// SourcePorts and DestinationPorts are [AllPorts] where the rule names none.
	SourcePorts      config.PortRange
	DestinationPorts config.PortRange
}

// AllPorts is the range of a rule that names no port.
var AllPorts = config.PortRange{First: 1, Last: 65535}

// FirewallRule is a rule of a server's firewall that accepts traffic.
type FirewallRule struct {
	Traffic
	// Peers are the addresses that the traffic may come from or, if it is outbound, go to.
	Peers []netipx.IPRange
}
