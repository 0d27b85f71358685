package backup

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// ErrNoBackups tells that nothing says where the stack's backups are.
var ErrNoBackups = errors.New("this stack has no backups; set slipway:backup and run `up`")

// Cluster is a cluster that kubeadm built, as a state has it. It does not matter who made its servers.
type Cluster struct {
	// Inputs are those of the resource that started the cluster.
	Inputs   protocol.Bootstrap
	Identity pki.Identity
	// State is an export of the whole state, with its secrets in the clear.
	State apitype.UntypedDeployment
}

// ClusterIn returns nil for a state without a cluster that kubeadm built.
func ClusterIn(state apitype.UntypedDeployment) (*Cluster, error) {
	resources, err := engine.ResourcesIn(state)
	if err != nil {
		return nil, err
	}
	var bootstraps []apitype.ResourceV3
	for _, resource := range resources {
		if resource.Type == protocol.BootstrapType {
			bootstraps = append(bootstraps, resource)
		}
	}
	if len(bootstraps) == 0 {
		return nil, nil
	}
	if len(bootstraps) > 1 {
		return nil, errors.New("the stack has several clusters on servers, and this command works on one")
	}
	inputs, err := engine.Inputs[protocol.Bootstrap](bootstraps[0])
	if err != nil {
		return nil, err
	}
	identity, err := pki.Parse(inputs.Identity)
	if err != nil {
		return nil, err
	}
	return &Cluster{Inputs: inputs, Identity: identity, State: state}, nil
}

// HasBackups tells whether the cluster's control planes store backups. It is false for nil.
func (c *Cluster) HasBackups() bool { return c != nil && c.Inputs.Backup != nil }

// BackUp has a control plane take a backup now, and returns its name.
func (c *Cluster) BackUp(ctx context.Context, say func(message string)) (string, error) {
	live, err := kubeadm.Open(c.Inputs.Connection, kubeadm.Env{Progress: say})
	if err != nil {
		return "", err
	}
	defer live.Close()
	name, err := live.BackUp(ctx, kubeadm.PeersOf(c.Inputs.ControlPlanes))
	if name != "" {
		return name, nil
	}
	if err != nil {
		return "", err
	}
	return "", ErrNoBackups
}

// StoreState stores the export of the state beside the cluster's backups.
func (c *Cluster) StoreState(ctx context.Context) error {
	store, err := Open(*c.Inputs.Backup)
	if err != nil {
		return err
	}
	export, err := json.Marshal(c.State)
	if err != nil {
		return err
	}
	return store.PutState(ctx, c.Identity.Fingerprint(), export)
}
