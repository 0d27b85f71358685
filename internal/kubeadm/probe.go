package kubeadm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/wait"
)

// EtcdMembers returns etcd's members with their health. It works while the API is down.
func (c *Cluster) EtcdMembers(ctx context.Context, peers []Peer) (etcd.Members, error) {
	return c.probe.listMembersAt(ctx, peers)
}

// controlPlaneProbe asks each control plane's own etcd member and API server how they are. It changes nothing.
type controlPlaneProbe struct {
	api       apiClient
	apiDialer *apiDialer
	tunnel    *tunnel
	etcd      *etcd.Client
	limits    *limits
	// apiServers holds a client for each control plane that has been asked, by its private address.
	apiServers map[string]apiClient
}

func newControlPlaneProbe(
	api apiClient, apiDialer *apiDialer, tunnel *tunnel, etcdTLS *tls.Config, limits *limits,
) *controlPlaneProbe {
	return &controlPlaneProbe{
		api:        api,
		apiDialer:  apiDialer,
		tunnel:     tunnel,
		etcd:       &etcd.Client{Dial: tunnel.dial, TLS: etcdTLS},
		limits:     limits,
		apiServers: map[string]apiClient{},
	}
}

func (p *controlPlaneProbe) close() {
	p.etcd.Close()
	p.tunnel.close()
}

// listMembers returns etcd's members with their health. It asks the control planes that the stack lists and those
// that the cluster has, because the two differ while control planes are replaced.
func (p *controlPlaneProbe) listMembers(ctx context.Context) (etcd.Members, error) {
	stored, err := readStoredSpec(ctx, p.api)
	if err != nil {
		return nil, err
	}
	if err := p.tunnel.open(ctx, stored.Peers); err != nil {
		return nil, err
	}
	nodes, err := p.api.listNodes(ctx, config.ControlPlaneKey)
	if err != nil {
		return nil, err
	}
	addresses := map[string]bool{}
	for _, peer := range stored.Peers {
		addresses[peer.Address] = true
	}
	for _, node := range nodes {
		addresses[addressOf(&node)] = true
	}
	delete(addresses, "")
	return p.etcd.ListMembers(ctx, sortedKeys(addresses))
}

// awaitMembers is listMembers, tried for long enough to outlast an election.
func (p *controlPlaneProbe) awaitMembers(ctx context.Context) (etcd.Members, error) {
	var members etcd.Members
	err := wait.Patiently(ctx, "etcd's list of members", p.limits.livenessTimeout(), func() error {
		var err error
		members, err = p.listMembers(ctx)
		return err
	})
	return members, err
}

// listMembersAt asks only the given control planes, and so needs no API.
func (p *controlPlaneProbe) listMembersAt(ctx context.Context, peers []Peer) (etcd.Members, error) {
	if err := p.tunnel.open(ctx, peers); err != nil {
		return nil, err
	}
	var addresses []string
	for _, peer := range peers {
		addresses = append(addresses, peer.Address)
	}
	return p.etcd.ListMembers(ctx, addresses)
}

// checkAPIServer says why one control plane's API server is not ready. It uses the tunnel that listMembers opens.
func (p *controlPlaneProbe) checkAPIServer(ctx context.Context, address string) error {
	apiServer, known := p.apiServers[address]
	if !known {
		var err error
		apiServer, err = p.apiDialer.direct(address, p.tunnel.dial)
		if err != nil {
			return err
		}
		p.apiServers[address] = apiServer
	}
	request := apiServer.RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
	if err := request.Do(ctx).Error(); err != nil {
		return fmt.Errorf("the API server at %s: %.300s", address, err.Error())
	}
	return nil
}

// checkControlPlane returns nil if a control plane is a healthy voter of etcd and its API server is ready.
func (p *controlPlaneProbe) checkControlPlane(ctx context.Context, address string) error {
	members, err := p.listMembers(ctx)
	if err != nil {
		return err
	}
	member, isVoter := members.Voters().At(address)
	if !isVoter {
		return errors.New("it is not a voting member of etcd")
	}
	if !member.Healthy() {
		return member.Trouble
	}
	return p.checkAPIServer(ctx, address)
}

// withAPIServerHealth returns a copy of the members, in which a member also counts as down if its API server is.
// Users need both of a control plane. The member that is about to be stopped is not asked.
func (p *controlPlaneProbe) withAPIServerHealth(
	ctx context.Context, members etcd.Members, stopping etcd.Member,
) etcd.Members {
	members = slices.Clone(members)
	for i, member := range members {
		if member.Healthy() && member.ID != stopping.ID {
			members[i].Trouble = p.checkAPIServer(ctx, member.Address)
		}
	}
	return members
}

// checkRemovable says why the other control planes, as they are at this moment, cannot do without an etcd member.
func (p *controlPlaneProbe) checkRemovable(ctx context.Context, id uint64) error {
	members, err := p.listMembers(ctx)
	if err != nil {
		return err
	}
	member, listed := members.WithID(id)
	if !listed {
		return nil
	}
	return p.checkRemovableFrom(ctx, members, member)
}

// checkRemovableFrom is checkRemovable for a caller that has just listed the members.
func (p *controlPlaneProbe) checkRemovableFrom(ctx context.Context, members etcd.Members, member etcd.Member) error {
	if member.Learner {
		return nil
	}
	return p.withAPIServerHealth(ctx, members, member).CanRemove(member)
}
