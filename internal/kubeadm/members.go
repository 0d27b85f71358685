package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// members is a survey that outlasts an election.
func (c *Cluster) members(ctx context.Context) (members etcd.Members, err error) {
	err = wait.Patiently(ctx, "etcd's list of members", c.Patience(), func() error {
		members, err = c.survey(ctx)
		return err
	})
	return members, err
}

// controlPlaneWell returns nil if the host is a healthy voter and its API server is ready.
func (c *Cluster) controlPlaneWell(ctx context.Context, address string) error {
	members, err := c.survey(ctx)
	if err != nil {
		return err
	}
	member, ok := members.Voters().At(address)
	if !ok {
		return errors.New("it is not a voting member of etcd")
	}
	if member.Trouble != nil {
		return member.Trouble
	}
	return c.serves(ctx, address)
}

// othersServing counts another control plane as down if its API server is, since that is what users need of it.
func (c *Cluster) othersServing(ctx context.Context, members etcd.Members, self etcd.Member) etcd.Members {
	members = slices.Clone(members)
	for i, m := range members {
		if m.Trouble == nil && m.ID != self.ID {
			members[i].Trouble = c.serves(ctx, m.Address)
		}
	}
	return members
}

// expel removes a member if may allows it at that moment, and reads the list back.
func (c *Cluster) expel(ctx context.Context, id uint64, may func(etcd.Members, etcd.Member) error) error {
	return wait.Patiently(ctx, "etcd to let a member go", c.Timeout()/2, func() error {
		members, err := c.survey(ctx)
		i := slices.IndexFunc(members, func(m etcd.Member) bool { return m.ID == id })
		if err != nil || i < 0 {
			return err
		}
		if err := may(members, members[i]); err != nil {
			return err
		}
		c.say("removing %s from etcd", members[i])
		if err := c.etcd.Remove(ctx, members, members[i]); err != nil {
			return err
		}
		after, err := c.survey(ctx)
		if slices.ContainsFunc(after, func(m etcd.Member) bool { return m.ID == id }) {
			return fmt.Errorf("%s is still listed", members[i])
		}
		return err
	})
}

// prune removes the voters that are both dead and unwanted: Pulumi deletes last, and until then they would block
// every other change. The predecessor of a node that is about to join, if there is one, counts as unwanted.
func (c *Cluster) prune(ctx context.Context, joining protocol.Placement) error {
	roster, err := c.roster(ctx, c.api)
	if err != nil {
		return err
	}
	members, err := c.members(ctx)
	if err != nil {
		return err
	}
	for _, member := range members.Voters() {
		predecessor := joining.Name != "" && (member.Name == joining.Name || member.Address == joining.PrivateAddress)
		if !predecessor && (member.Name == "" || roster.wants(member.Name, "")) {
			continue
		}
		silent := wait.Patiently(ctx, "an answer", c.Patience(), func() error {
			now, err := c.survey(ctx)
			seen, _ := now.At(member.Address)
			return errors.Join(err, seen.Trouble)
		})
		if silent == nil && predecessor {
			return fmt.Errorf("etcd already has a live member %s at %s; stop that server, or give the new node another name", member, member.Address)
		}
		if silent != nil {
			if err := c.backUpBefore(ctx, "removing "+member.String()); err != nil {
				return err
			}
			if err := c.expel(ctx, member.ID, stillDead); err != nil {
				return err
			}
		}
	}
	return nil
}

func stillDead(members etcd.Members, member etcd.Member) error {
	if member.Trouble == nil {
		return wait.Stop(fmt.Errorf("%s was silent and has come back; run `up` again", member))
	}
	return members.CanRemove(member)
}

// addLearner does kubeadm's own step for it, since that asks only one member.
func (c *Cluster) addLearner(ctx context.Context, address string) error {
	return wait.Patiently(ctx, "etcd to take a new member", c.Timeout()/4, func() error {
		members, err := c.survey(ctx)
		if _, added := members.At(address); added || err != nil {
			return err
		}
		return c.etcd.AddLearner(ctx, members, address)
	})
}

// dropLearners clears what failed joins have left. Under the gate, no join is under way.
func (c *Cluster) dropLearners(ctx context.Context) error {
	members, err := c.members(ctx)
	for _, member := range members {
		if member.Learner && err == nil {
			err = c.expel(ctx, member.ID, stillLearner)
		}
	}
	return err
}

func stillLearner(_ etcd.Members, member etcd.Member) error {
	if !member.Learner {
		return wait.Stop(fmt.Errorf("%s has finished joining meanwhile; run `up` again", member))
	}
	return nil
}
