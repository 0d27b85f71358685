package nodes

import (
	"context"
	"errors"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Foresee implements [lifecycle.Foreseer]. It looks at a host that the user brings, before any other is changed.
func (Host) Foresee(ctx context.Context, current *hostInstance, in protocol.Host) (*protocol.HostOutputs, error) {
	isBrought := current == nil && in.Machine == "" && in.Login.Address != "" && in.SSHKey != ""
	if !isBrought {
		return nil, nil
	}
	err := kubeadm.CheckNewHost(ctx, in, kubeadm.Env{})
	if errors.Is(err, kubeadm.ErrHostUnseen) {
		lifecycle.Warn(ctx, err.Error())
	} else if err != nil {
		lifecycle.WarnOfRefusal(ctx, err)
	}
	return nil, nil
}
