package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// ErrNoQuorum tells that no member could speak for the cluster.
var ErrNoQuorum = errors.New("etcd has no quorum; bring control planes back, or run `slipway restore`")

// Member is one member as it was just seen.
type Member struct {
	ID uint64
	// Name is its node's, and empty until it has started.
	Name, Address   string
	Learner, Leader bool
	// Trouble is nil if it is healthy.
	Trouble error
}

func (m Member) String() string { return cmp.Or(m.Name, m.Address) }

// Healthy tells that it answered, as part of a quorum.
func (m Member) Healthy() bool { return m.Trouble == nil }

// Members are those of one cluster.
type Members []Member

// At finds the member with an address.
func (ms Members) At(address string) (Member, bool) {
	if i := slices.IndexFunc(ms, func(m Member) bool { return m.Address == address }); i >= 0 {
		return ms[i], true
	}
	return Member{}, false
}

// Voters leaves out the learners.
func (ms Members) Voters() Members {
	return slices.DeleteFunc(slices.Clone(ms), func(m Member) bool { return m.Learner })
}

func (ms Members) healthyBut(member Member) Members {
	return slices.DeleteFunc(ms.Voters(), func(m Member) bool { return m.Trouble != nil || m.ID == member.ID })
}

func quorum(voters int) int { return voters/2 + 1 }

// CanRemove says why a voter cannot leave: that takes a quorum now, and one of those who stay.
func (ms Members) CanRemove(member Member) error {
	voters := len(ms.Voters())
	if voters == 1 {
		return fmt.Errorf("%s is the last control plane; add another first", member)
	}
	if len(ms.healthyBut(Member{})) < quorum(voters) {
		return ms.because(ErrNoQuorum, Member{})
	}
	return ms.needs(quorum(voters-1), member)
}

// CanStop says why a voter cannot restart. One or two voters have none to spare, and pause for it.
func (ms Members) CanStop(member Member) error {
	voters := len(ms.Voters())
	return ms.needs(min(quorum(voters), voters-1), member)
}

// CanGrow says why no member can be added: etcd refuses that while a voter is down.
func (ms Members) CanGrow() error {
	if len(ms.healthyBut(Member{})) < len(ms.Voters()) {
		return ms.because(errors.New("no control plane can join while another is down; repair that one, or remove it from the stack file"), Member{})
	}
	return nil
}

func (ms Members) needs(healthy int, without Member) error {
	if left := len(ms.healthyBut(without)); left < healthy {
		return ms.because(fmt.Errorf("without %s, %d healthy control planes are left and quorum takes %d; first repair or remove those that are down",
			without, left, healthy), without)
	}
	return nil
}

func (ms Members) because(err error, but Member) error {
	for _, m := range ms.Voters() {
		if m.Trouble != nil && m.ID != but.ID {
			err = errors.Join(err, fmt.Errorf("%s is down: %w", m, m.Trouble))
		}
	}
	return err
}
