package protocol

import (
	"fmt"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/config"
)

// The resource types of a cluster that kubeadm builds.
const (
	IdentityType     = "slipway:keys:Cluster"
	ClusterCheckType = "slipway:kubeadm:Outline"
	HostType         = "slipway:kubeadm:Host"
	BootstrapType    = "slipway:kubeadm:Bootstrap"
	NodeType         = "slipway:kubeadm:Node"
	AccessType       = "slipway:kubeadm:Access"
)

// Connection holds the credentials and limits for working on a cluster and its hosts. Every host and node has it as
// an input, so it holds nothing that changes when nodes come and go.
type Connection struct {
	// Identity holds the cluster's root keys, and SSHKey is the private key for its hosts. Both are secret.
	Identity string `json:"identity"`
	SSHKey   string `json:"sshKey"`
	// API is the HOST:PORT at which operators reach the API server.
	API            string `json:"api"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
	DrainSeconds   int    `json:"drainSeconds"`
	MaxUnavailable int    `json:"maxUnavailable"`
}

// Timeout bounds one step.
func (c Connection) Timeout() time.Duration { return time.Duration(c.TimeoutSeconds) * time.Second }

// LivenessTimeout is how long something may stay silent before it counts as dead.
func (c Connection) LivenessTimeout() time.Duration { return c.Timeout() / 20 }

// Member is one node in a ClusterSpec.
type Member struct {
	Name string      `json:"name"`
	Role config.Role `json:"role"`
	// Server identifies the node's server. A change of it replaces the node.
	Server string `json:"server"`
	// Address is the node's private address. It is empty if the cloud assigns that.
	Address string `json:"address,omitempty"`
}

// ClusterSpec is the desired state of the cluster as a whole.
type ClusterSpec struct {
	Version string `json:"version"`
	// Fixed are the settings that cannot change, by their key.
	Fixed   map[string]string `json:"fixed"`
	Members []Member          `json:"members"`
	// Backups asks for a backup before each upgrade, and before a control plane is removed.
	Backups bool `json:"backups,omitempty"`
}

// ClusterCheck is the input of the resource that refuses unsafe edits. It should hold no output of a server,
// because a preview can check it only if it knows every value.
type ClusterCheck struct {
	Connection
	ClusterSpec ClusterSpec `json:"wanted"`
	// Restarts has, by node, a fingerprint of the settings whose change takes it out of service for a while.
	Restarts map[string]string `json:"restarts,omitempty"`
}

// Route says how to log in to a server over SSH.
type Route struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
	User    string `json:"user"`
	// HostKey is empty only before first contact.
	HostKey string `json:"hostKey,omitempty"`
	// Via is the bastion, if the connection goes through one.
	Via *Route `json:"via,omitempty"`
}

// File is one download.
type File struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// Software is what a node runs.
type Software struct {
	Version string `json:"version"`
	// Files are by architecture and short name.
	Files map[string]map[string]File `json:"files"`
	// Pause is the image of the pause container.
	Pause string `json:"pause"`
}

// Host is the input of a server that is made ready for a node, or of a bastion.
type Host struct {
	Connection
	Member
	// Login has a host key only if the stack file gives one.
	Login Route `json:"login"`
	// Machine is the cloud's ID of a server that the stack owns, and empty otherwise.
	Machine string `json:"machine,omitempty"`
	// AuthorizedKeys replace the keys of a server that the stack owns. On any other server they are added.
	AuthorizedKeys []string `json:"authorizedKeys,omitempty"`
	// Prepare lets Slipway install packages and set up the kernel.
	Prepare bool `json:"prepare,omitempty"`
	// Software is nil for a bastion. OSUpdates is set only for a bastion, since a node has it in its Setup.
	Software  *Software `json:"software,omitempty"`
	OSUpdates string    `json:"osUpdates,omitempty"`
	// Upkeep is a checksum of the scripts that Slipway leaves on a node, so that a deployed host gets new ones.
	Upkeep string `json:"upkeep,omitempty"`
}

// HostOutputs is the output of a Host.
type HostOutputs struct {
	// Route is the login, with the host key that the server showed at first contact.
	Route Route `json:"route"`
}

// ControlPlane is what all control planes have in common.
type ControlPlane struct {
	Name        string `json:"name"`
	PodCIDR     string `json:"podCIDR"`
	ServiceCIDR string `json:"serviceCIDR"`
	KubeProxy   bool   `json:"kubeProxy"`
	// Registry stands in for registry.k8s.io.
	Registry              string            `json:"registry"`
	ExtraSANs             []string          `json:"extraSANs,omitempty"`
	APIServerArgs         map[string]string `json:"apiServerArgs,omitempty"`
	ControllerManagerArgs map[string]string `json:"controllerManagerArgs,omitempty"`
	SchedulerArgs         map[string]string `json:"schedulerArgs,omitempty"`
	AuditLog              config.AuditLog   `json:"auditLog"`
	OIDC                  *config.OIDC      `json:"oidc,omitempty"`
	CertificateDays       int               `json:"certificateDays"`
}

// Placement is where a node runs.
type Placement struct {
	config.Node
	Server         string `json:"server"`
	Route          Route  `json:"route"`
	PrivateAddress string `json:"privateAddress"`
	// Machine is the cloud's ID of a server that the stack owns, and empty otherwise.
	Machine string `json:"machine,omitempty"`
	// ProviderID is read through KubeletProviderID, since nil and the empty string differ.
	ProviderID *string `json:"providerID,omitempty"`
}

// upCloudProviderID precedes the ID of a server at UpCloud.
const upCloudProviderID = "upcloud:////"

// KubeletProviderID returns the ID by which a cloud controller finds the node's server, or the empty string if the node
// has no cloud controller.
//
// A machine with no providerID input at all is UpCloud's. Deployed UpCloud stacks have their inputs in that form, and
// adding one would update every node. Any other cloud therefore always sends the input, if only as the empty string.
func (p Placement) KubeletProviderID() string {
	switch {
	case p.ProviderID != nil:
		return *p.ProviderID
	case p.Machine != "":
		return upCloudProviderID + p.Machine
	default:
		return ""
	}
}

// Setup is how a node is set up.
type Setup struct {
	// Endpoint is the HOST:PORT at which nodes reach the API.
	Endpoint              string            `json:"endpoint"`
	Software              Software          `json:"software"`
	KubeletArgs           map[string]string `json:"kubeletArgs,omitempty"`
	IgnorePreflightErrors []string          `json:"ignorePreflightErrors,omitempty"`
	OSUpdates             string            `json:"osUpdates,omitempty"`
	Prepare               bool              `json:"prepare,omitempty"`
	// PublicName is the operators' name for the API server. It and the fields below are empty for workers, so that
	// their edits leave workers alone.
	PublicName   string        `json:"publicName,omitempty"`
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	Backup       *Backup       `json:"backup,omitempty"`
}

// CreatedBucket names the bucket that a stack makes, with its user and policy.
const CreatedBucket = "backups"

// Backup says where and when control planes store snapshots.
type Backup struct {
	Endpoint     string   `json:"endpoint"`
	Region       string   `json:"region"`
	Bucket       string   `json:"bucket"`
	Prefix       string   `json:"prefix"`
	AccessKey    string   `json:"accessKey"`
	SecretKey    string   `json:"secretKey"`
	Recipients   []string `json:"recipients"`
	EverySeconds int      `json:"everySeconds"`
	Keep         int      `json:"keep"`
}

// Bootstrap is the input of the one resource that may start a cluster.
type Bootstrap struct {
	ClusterCheck
	Setup
	ControlPlanes []Placement `json:"controlPlanes"`
}

// LeftoverHint says where to look for what the cloud's controllers made for the cluster, in words that follow "look".
// It is empty for a cloud of which that is not known.
func (b Bootstrap) LeftoverHint() string {
	if len(b.ControlPlanes) == 0 || !strings.HasPrefix(b.ControlPlanes[0].KubeletProviderID(), upCloudProviderID) {
		return ""
	}
	const hint = "at UpCloud for storage labelled cluster=%[1]s and load balancers labelled ccm_cluster_name=%[1]s"
	return fmt.Sprintf(hint, b.ControlPlane.Name)
}

// BootstrapOutputs is the output of a Bootstrap.
type BootstrapOutputs struct {
	UID string `json:"uid"`
}

// Node is the input of a node, which joins, follows edits and leaves.
type Node struct {
	Connection
	Placement
	Setup
}

// NodeOutputs is the output of a Node.
type NodeOutputs struct {
	// Drift is what the last refresh found wrong.
	Drift string `json:"drift"`
}

// AdminKubeconfig is the input of the administrator's kubeconfig.
type AdminKubeconfig struct {
	Identity string `json:"identity"`
	API      string `json:"api"`
	Name     string `json:"name"`
	// Cluster is the Bootstrap's UID.
	Cluster string `json:"cluster"`
	Days    int    `json:"days"`
}

// AdminKubeconfigOutputs is the output of an AdminKubeconfig.
type AdminKubeconfigOutputs struct {
	Access
	RenewAfter time.Time `json:"renewAfter"`
}
