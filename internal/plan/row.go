package plan

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Row describes one resource type of a cloud.
//
// Every row must set the first four fields, so that nothing counts as free or harmless because it was forgotten.
// [Harmless] sets them for a type that needs nothing else. The other fields are for the types that they name.
//
// Inputs are named as the plugin's schema names them. A path may lead into one, as "disks[*].size" does.
type Row struct {
	// ReplacedBy lists the paths of the inputs whose change makes the plugin replace the resource. The plugin's schema
	// marks them "willReplaceOnChanges". Write [NeverReplaced] if there are none.
	ReplacedBy []string
	// Loss is what users lose when the resource is deleted or replaced. It may be [LosesNothing].
	Loss Loss
	// Bills adds what the cloud charges for the resource to a bill. Write [Free], [BillsOne] or [BillsByInput], or a
	// function of your own.
	Bills func(r Resource, bill *Bill)
	// Exposes tells which ways in from outside the resource opens, as a load balancer's listener does. Write
	// [ExposesNothing] if it opens none. A server's firewall has FirewallRules for that.
	Exposes func(r Resource) Exposure

	// Outputs makes up those outputs of a deployed resource that the components read, apart from its ID. With them,
	// `plan --base` can show what else changes when the resource is replaced. All other outputs are unknown.
	Outputs func(symbols Symbols) map[string]any
	// RestartedBy lists the paths of the inputs for whose change the plugin stops a server and starts it again.
	RestartedBy []string
	// KeptWhenOmitted is for an input that an earlier release of Slipway sent and this one leaves out, where the
	// plugin sees no change in that. It has the value that was sent, by the input's path.
	KeptWhenOmitted map[string]string
	// CheckEdit returns the error with which `up` refuses an edit of the resource, so that a plan can show it too.
	CheckEdit func(before, after Resource) error

	// Server is set for the type that a node runs on.
	Server *Server
	// FirewallRules is set for the type that holds a server's firewall. It returns the rules that accept traffic.
	// Reports assume that all other traffic is dropped.
	FirewallRules func(r Resource) []FirewallRule
	// FirewallApply is set for the types that `slipway firewall apply` updates.
	FirewallApply *FirewallApply
	// JoinsNetworkBy is set for a type that connects the stack's network to another, such as a peering or a VPN
	// tunnel. It lists the paths of the inputs that name the other side.
	JoinsNetworkBy []string

	// ReplacesNodesBy is set for a managed cluster. It lists the paths of the inputs whose change makes the cloud
	// replace the cluster's nodes.
	ReplacesNodesBy []string
	// NodeCountInput is set for a managed cluster's group of workers. It names the input that has their number, which
	// the report's picture shows.
	NodeCountInput string
}

// NeverReplaced is the ReplacedBy of a type whose every input can be changed in place.
var NeverReplaced = []string{}

// Harmless returns the row of a type that is free, holds no data, and opens nothing, such as a private network.
// The arguments are its ReplacedBy.
func Harmless(replacedBy ...string) Row {
	return Row{
		ReplacedBy: append([]string{}, replacedBy...),
		Loss:       LosesNothing,
		Bills:      Free,
		Exposes:    ExposesNothing,
	}
}

// Loss is what goes when a resource is deleted or replaced. The report has a sentence for each.
type Loss int

const (
	// LosesNothing is for a resource that can be made again with no harm done.
	LosesNothing Loss = iota + 1
	// LosesCluster is for a managed cluster, which takes everything in it along.
	LosesCluster
	// LosesServer is for a server, which takes its root disk along.
	LosesServer
	// LosesDisk is for a disk that is a resource of its own.
	LosesDisk
	// LosesData is for any other resource that stores data, such as a bucket or a database.
	LosesData
	// LosesTraffic is for a resource that traffic flows through, such as a load balancer or a gateway.
	LosesTraffic
)

// Server describes the type that a node runs on.
type Server struct {
	// NameInput names the input that has the server's host name. That must also be the node's name, because reports
	// find by it which nodes a restart drains.
	NameInput string
	// DisksInput names the input that attaches disks that are resources of their own, if there is one. While servers
	// are replaced in batches, a server's disks wait for its turn.
	DisksInput string
	// AttachedDisks returns the IDs of all disks that a server's outputs list. It is for a cloud whose storage driver
	// cannot tell where its disks are attached, which a restore must know. It needs the table's StorageDriver.
	AttachedDisks func(outputs map[string]any) ([]string, error)
	// FiltersNodePorts tells that the cloud's components keep the internet away from the server's node ports.
	// Without it, reports count each NodePort Service as open to everyone.
	FiltersNodePorts bool
}

// FirewallApply tells how `slipway firewall apply` treats a type.
type FirewallApply struct {
	// HeldBack lists the inputs that have nothing to do with the firewall. The command ignores their changes.
	HeldBack []string
	// MayBeCreated lets the command also create resources of the type under the Firewall component. Without it, the
	// command only updates those that exist.
	MayBeCreated bool
}

// problems says what the row leaves unanswered, or answers in a way that would have no effect.
func (row Row) problems() []string {
	var problems []string
	if row.ReplacedBy == nil {
		problems = append(problems, "ReplacedBy is not set; list the inputs, or write plan.NeverReplaced")
	}
	if row.Loss == 0 {
		problems = append(problems, "Loss is not set; choose one, such as plan.LosesNothing")
	}
	if row.Bills == nil {
		problems = append(problems, "Bills is not set; say what it costs, or write plan.Free")
	}
	if row.Exposes == nil {
		problems = append(problems, "Exposes is not set; say what it opens, or write plan.ExposesNothing")
	}
	if row.Loss == LosesServer && (row.Server == nil || row.Server.NameInput == "") {
		problems = append(problems, "Server.NameInput is not set; name the input that has the host name")
	}
	for _, path := range slices.Concat(row.ReplacedBy, row.RestartedBy, row.JoinsNetworkBy, row.ReplacesNodesBy) {
		if _, err := resource.ParsePropertyPath(path); err != nil {
			problems = append(problems, fmt.Sprintf("%q is no property path: %v", path, err))
		}
	}
	return problems
}
