package nodes

import (
	"context"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// AdminKubeconfig is the administrator's kubeconfig.
type AdminKubeconfig struct {
	lifecycle.Passive[protocol.AdminKubeconfig, protocol.AdminKubeconfigOutputs]
}

type kubeconfigInstance = lifecycle.Instance[protocol.AdminKubeconfig, protocol.AdminKubeconfigOutputs]

// Schema keeps the kubeconfig secret.
func (AdminKubeconfig) Schema() lifecycle.Schema {
	return lifecycle.Schema{
		Secret:      []string{"kubeconfig"},
		DerivedFrom: map[string]string{"endpoint": "api"},
	}
}

// Create issues the kubeconfig.
func (AdminKubeconfig) Create(
	_ context.Context, _ string, in protocol.AdminKubeconfig,
) (string, protocol.AdminKubeconfigOutputs, error) {
	out, err := issueKubeconfig(in)
	return in.Name, out, err
}

// Inspect asks for a new kubeconfig halfway through the life of its certificate.
func (AdminKubeconfig) Inspect(
	_ context.Context, current kubeconfigInstance, _ protocol.AdminKubeconfig,
) (lifecycle.Change, error) {
	if time.Now().After(current.Outputs.RenewAfter) {
		return lifecycle.Change{Property: "kubeconfig"}, nil
	}
	return lifecycle.Change{}, nil
}

// Update issues a new kubeconfig.
func (AdminKubeconfig) Update(
	_ context.Context, _ kubeconfigInstance, next protocol.AdminKubeconfig,
) (protocol.AdminKubeconfigOutputs, error) {
	return issueKubeconfig(next)
}

func issueKubeconfig(in protocol.AdminKubeconfig) (protocol.AdminKubeconfigOutputs, error) {
	identity, err := pki.Parse(in.Identity)
	if err != nil {
		return protocol.AdminKubeconfigOutputs{}, err
	}
	endpoint := "https://" + in.API
	lifetime := time.Duration(in.Days) * 24 * time.Hour
	kubeconfig, err := identity.Kubeconfig(in.Name, endpoint, lifetime)
	if err != nil {
		return protocol.AdminKubeconfigOutputs{}, err
	}
	return protocol.AdminKubeconfigOutputs{
		Access: protocol.Access{
			Kubeconfig: kubeconfig,
			Endpoint:   endpoint,
			UID:        in.Cluster,
			Status:     protocol.Running,
		},
		RenewAfter: time.Now().Add(lifetime / 2),
	}, nil
}
