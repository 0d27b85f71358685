package etcd

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNoQuorum means that no member could answer for the cluster.
var ErrNoQuorum = errors.New("etcd has no quorum; bring control planes back, or run `slipway restore`")

// Member is one member as it was just seen.
type Member struct {
	ID uint64
	// Name is that of the member's node. It is empty until the member has started.
	Name    string
	Address string
	Learner bool
	Leader  bool
	// Trouble says why the member is not healthy, and is nil if it is.
	Trouble error
}

// String returns the member's name, or its address if it has no name yet.
func (m Member) String() string {
	if m.Name == "" {
		return m.Address
	}
	return m.Name
}

// Healthy reports whether the member has answered, as part of a quorum.
func (m Member) Healthy() bool { return m.Trouble == nil }

// Members is the member list of one cluster.
type Members []Member

// At finds the member with an address.
func (members Members) At(address string) (Member, bool) {
	return members.find(func(member Member) bool { return member.Address == address })
}

// WithID finds the member with an ID.
func (members Members) WithID(id uint64) (Member, bool) {
	return members.find(func(member Member) bool { return member.ID == id })
}

func (members Members) find(matches func(Member) bool) (Member, bool) {
	i := slices.IndexFunc(members, matches)
	if i < 0 {
		return Member{}, false
	}
	return members[i], true
}

// Voters returns the members that are not learners.
func (members Members) Voters() Members {
	return slices.DeleteFunc(slices.Clone(members), func(member Member) bool { return member.Learner })
}

func (members Members) without(excluded Member) Members {
	return slices.DeleteFunc(slices.Clone(members), func(member Member) bool { return member.ID == excluded.ID })
}

func (members Members) healthyVoters() Members {
	return slices.DeleteFunc(members.Voters(), func(member Member) bool { return !member.Healthy() })
}

func (members Members) healthyVotersWithout(excluded Member) Members {
	return members.without(excluded).healthyVoters()
}

func quorum(voters int) int { return voters/2 + 1 }

// CanRemove says why a voter cannot be removed. That takes a quorum now, and a quorum of the voters that stay.
func (members Members) CanRemove(member Member) error {
	voters := len(members.Voters())
	if voters == 1 {
		return fmt.Errorf("%s is the last control plane; add another first", member)
	}
	if len(members.healthyVoters()) < quorum(voters) {
		return members.withDownVoters(ErrNoQuorum)
	}
	return members.checkHealthyWithout(member, quorum(voters-1))
}

// CanStop says why a voter cannot be stopped for a while. A cluster of one or two voters has none to spare, so it is
// allowed to pause, provided that the other voter is healthy.
func (members Members) CanStop(member Member) error {
	voters := len(members.Voters())
	return members.checkHealthyWithout(member, min(quorum(voters), voters-1))
}

// CanGrow says why no member can be added. etcd refuses to add one while a voter is down.
func (members Members) CanGrow() error {
	if len(members.healthyVoters()) < len(members.Voters()) {
		return members.withDownVoters(errors.New("no control plane can join while another is down; " +
			"repair that one, or remove it from the stack file"))
	}
	return nil
}

// checkHealthyWithout returns an error if fewer healthy voters than needed are left without a member.
func (members Members) checkHealthyWithout(member Member, needed int) error {
	others := members.without(member)
	left := len(others.healthyVoters())
	if left >= needed {
		return nil
	}
	return others.withDownVoters(fmt.Errorf("without %s, %d healthy control planes are left and quorum takes %d; "+
		"first repair or remove those that are down", member, left, needed))
}

// withDownVoters adds a line to an error for each voter that is down.
func (members Members) withDownVoters(err error) error {
	for _, voter := range members.Voters() {
		if !voter.Healthy() {
			err = errors.Join(err, fmt.Errorf("%s is down: %w", voter, voter.Trouble))
		}
	}
	return err
}
