package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// servers is what kubeadm builds a cluster on, whether the hosts provider names it or a Cloud made it.
type servers struct {
	gate *Gate
	// nodes has the control planes first.
	nodes []server
	// bastion is set if the stack owns one.
	bastion *server
	// networks hold every address of the nodes, as CIDRs.
	networks pulumi.StringArray

	// endpoint is the HOST:PORT at which nodes reach the API, and publicHost is the HOST at which operators do.
	endpoint, publicHost pulumi.StringInput
	// endpointReady is what the API's address needs in order to answer.
	endpointReady []pulumi.Resource

	authorizedKeys []string
	// prepare lets Slipway change the operating system.
	prepare bool

	// cloud is nil for the hosts provider.
	cloud cloud.Cloud
	// needCloudController tells that the nodes take no pods until a cloud controller has seen them.
	needCloudController bool
}

// server is a node's server, or the bastion.
type server struct {
	// key ends the Pulumi names of its resources. Its node may have a longer name.
	key            string
	node           config.Node
	member         bindings.MemberArgs
	login          bindings.RouteArgs
	privateAddress pulumi.StringInput
	// machineID and providerID are nil unless a Cloud made the server.
	machineID, providerID pulumi.StringInput
	// sshReady is what must exist before anyone logs in.
	sshReady []pulumi.Resource
}
