package kubeadm

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// membership adds members to etcd and removes them. It looks at the live member list before every change.
type membership struct {
	api     apiClient
	etcd    *etcd.Client
	probe   *controlPlaneProbe
	backups *backups
	limits  *limits
	report  reporter
}

// addLearner makes room for a control plane that is about to join. kubeadm would do that too, but it asks only one
// member, and fails if that one refuses.
func (m *membership) addLearner(ctx context.Context, address string) error {
	return wait.Patiently(ctx, "etcd to take a new member", m.limits.stepTimeout()/4, func() error {
		members, err := m.probe.listMembers(ctx)
		if err != nil {
			return err
		}
		if _, added := members.At(address); added {
			return nil
		}
		return m.etcd.AddLearner(ctx, members, address)
	})
}

// removalCheck says why a member must not be removed from this list of members.
type removalCheck func(members etcd.Members, member etcd.Member) error

// removeMember removes a member as soon as check allows it, and reads the member list back.
func (m *membership) removeMember(ctx context.Context, id uint64, check removalCheck) error {
	return wait.Patiently(ctx, "etcd to remove a member", m.limits.stepTimeout()/2, func() error {
		members, err := m.probe.listMembers(ctx)
		if err != nil {
			return err
		}
		member, listed := members.WithID(id)
		if !listed {
			return nil
		}
		if err := check(members, member); err != nil {
			return err
		}
		m.report.progressf("removing %s from etcd", member)
		if err := m.etcd.Remove(ctx, members, member); err != nil {
			return err
		}
		remaining, err := m.probe.listMembers(ctx)
		if err != nil {
			return err
		}
		if _, stillListed := remaining.WithID(id); stillListed {
			return fmt.Errorf("%s is still listed", member)
		}
		return nil
	})
}

// removeControlPlane stops a control plane's API server, and then removes its etcd member. The host is nil if it does
// not answer. The quorum is checked before both steps, because a drain may have taken long since the last check.
func (m *membership) removeControlPlane(ctx context.Context, host *host, member etcd.Member) error {
	keepsQuorum := func(members etcd.Members, member etcd.Member) error {
		return m.probe.checkRemovableFrom(ctx, members, member)
	}
	if host == nil {
		return m.removeMember(ctx, member.ID, keepsQuorum)
	}

	err := wait.Patiently(ctx, "the other control planes to be healthy", m.limits.stepTimeout()/2, func() error {
		return m.probe.checkRemovable(ctx, member.ID)
	})
	if err != nil {
		return err
	}
	if err := host.run(ctx, "stop-api", nil); err != nil {
		return err
	}
	if err := m.removeMember(ctx, member.ID, keepsQuorum); err != nil {
		// This may be the only API server that the load balancer can still reach.
		startErr := host.run(context.WithoutCancel(ctx), "start-api", nil)
		return errors.Join(err, startErr)
	}
	return nil
}

// removeDeadMembers removes the voters that are dead and that the stack has dropped. Pulumi deletes last, and until
// then they would block every other change.
func (m *membership) removeDeadMembers(ctx context.Context) error {
	return m.removeDead(ctx, func(etcd.Member) bool { return false })
}

// makeRoomFor is removeDeadMembers before a control plane joins. It also removes a dead voter that has the new
// node's name or address, and refuses if such a voter is alive.
func (m *membership) makeRoomFor(ctx context.Context, joining protocol.Placement) error {
	return m.removeDead(ctx, func(member etcd.Member) bool {
		return member.Name == joining.Name || member.Address == joining.PrivateAddress
	})
}

func (m *membership) removeDead(ctx context.Context, isInTheWay func(etcd.Member) bool) error {
	stored, err := readStoredSpec(ctx, m.api)
	if err != nil {
		return err
	}
	members, err := m.probe.awaitMembers(ctx)
	if err != nil {
		return err
	}
	for _, member := range members.Voters() {
		// A member has no name until it has started, so the stack may well list it.
		isDropped := member.Name != "" && !stored.hasNode(member.Name)
		if !isDropped && !isInTheWay(member) {
			continue
		}
		isDead := m.staysSilent(ctx, member)
		if !isDead && isInTheWay(member) {
			return fmt.Errorf("etcd already has a live member %s at %s; "+
				"stop that server, or give the new node another name", member, member.Address)
		}
		if !isDead {
			continue
		}
		if err := m.backups.takeBeforeRemoving(ctx, member); err != nil {
			return err
		}
		if err := m.removeMember(ctx, member.ID, checkStillDead); err != nil {
			return err
		}
	}
	return nil
}

// staysSilent waits for a member to answer, and reports whether it has failed to do so in time.
func (m *membership) staysSilent(ctx context.Context, member etcd.Member) bool {
	err := wait.Patiently(ctx, "an answer", m.limits.livenessTimeout(), func() error {
		members, err := m.probe.listMembers(ctx)
		if err != nil {
			return err
		}
		current, _ := members.At(member.Address)
		return current.Trouble
	})
	return err != nil
}

func checkStillDead(members etcd.Members, member etcd.Member) error {
	if member.Healthy() {
		return wait.Stop(fmt.Errorf("%s was silent and has come back; run `up` again", member))
	}
	return members.CanRemove(member)
}

// removeLearners removes what failed joins have left. The caller must hold the lease, so that no join is under way.
func (m *membership) removeLearners(ctx context.Context) error {
	members, err := m.probe.awaitMembers(ctx)
	if err != nil {
		return err
	}
	for _, member := range members {
		if !member.Learner {
			continue
		}
		if err := m.removeMember(ctx, member.ID, checkStillLearner); err != nil {
			return err
		}
	}
	return nil
}

func checkStillLearner(_ etcd.Members, member etcd.Member) error {
	if !member.Learner {
		return wait.Stop(fmt.Errorf("%s has finished joining meanwhile; run `up` again", member))
	}
	return nil
}

// moveLeaderAway makes another member the leader, if the one at this address leads. It ignores failures, because
// their only cost is an election when the member stops.
func (m *membership) moveLeaderAway(ctx context.Context, address string) {
	members, err := m.probe.listMembers(ctx)
	if err != nil {
		return
	}
	member, _ := members.At(address)
	_ = m.etcd.StepDown(ctx, members, member)
}
