package hosts

import (
	"context"
	"errors"
	"net/url"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

type member struct {
	id      uint64
	host    *Host
	learner bool
}

func (m *member) up() bool { return !m.host.dead && !m.host.restarting && m.host.etcdData }

func (c *cluster) add(h *Host, learner bool) {
	c.world.serial++
	c.members = append(c.members, &member{id: uint64(c.world.serial), host: h, learner: learner})
}

func (c *cluster) memberOf(h *Host) *member {
	if i := slices.IndexFunc(c.members, func(m *member) bool { return m.host == h }); i >= 0 {
		return c.members[i]
	}
	return nil
}

func (c *cluster) voters() []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.learner })
}

func (c *cluster) hasQuorum() bool {
	up := slices.DeleteFunc(c.voters(), func(m *member) bool { return !m.up() })
	return len(up) > len(c.voters())/2
}

// votes reports whether the host's etcd member is part of a quorum.
func (h *Host) votes() bool {
	c := h.world.cluster
	if c == nil {
		return false
	}
	m := c.memberOf(h)
	return m != nil && !m.learner && m.up() && c.hasQuorum()
}

// serves reports whether the host's API server answers.
func (h *Host) serves() bool { return h.votes() && !h.apiStopped }

// disrupt makes a change by which Slipway takes the host down. It records a harm if Slipway already has another
// control plane down, or if the change breaks the quorum. A brief change may pause a cluster of one or two voters,
// since such a cluster has none to spare.
func (h *Host) disrupt(what string, brief bool, change func()) {
	c := h.world.cluster
	if c == nil || c.memberOf(h) == nil {
		change()
		return
	}
	for _, other := range c.voters() {
		if other.host == h {
			continue
		}
		apiStopped := other.host.apiStopped && !other.host.dead
		if other.host.restarting || (apiStopped && h.serves() && len(c.voters()) <= 3) {
			h.world.harm("%s %s while %s was down by our doing", what, h.name, other.host.name)
		}
	}
	hadQuorum := c.hasQuorum()
	change()
	mayPause := brief && len(c.voters()) <= 2
	if hadQuorum && !c.hasQuorum() && !mayPause {
		h.world.harm("%s %s broke the quorum", what, h.name)
	}
}

// Voters names etcd's voting members.
func (w *World) Voters() []string {
	return locked(w, func() []string {
		var names []string
		for _, m := range w.cluster.voters() {
			names = append(names, m.host.name)
		}
		return slices.Sorted(slices.Values(names))
	})
}

// HasQuorum tells whether etcd works.
func (w *World) HasQuorum() bool {
	return locked(w, func() bool { return w.cluster != nil && w.cluster.hasQuorum() })
}

// etcdServer leaves out most of etcd's own safety checks, so that the tests exercise Slipway's.
type etcdServer struct {
	pb.UnimplementedClusterServer
	pb.UnimplementedMaintenanceServer
	host *Host
}

func answer[T any](s *etcdServer, do func(*cluster) (*T, error)) (*T, error) {
	s.host.world.mu.Lock()
	defer s.host.world.mu.Unlock()
	if !s.host.votes() {
		return nil, errors.New("etcdserver: no leader")
	}
	return do(s.host.world.cluster)
}

func (s *etcdServer) MemberList(context.Context, *pb.MemberListRequest) (*pb.MemberListResponse, error) {
	return answer(s, func(c *cluster) (*pb.MemberListResponse, error) {
		list := &pb.MemberListResponse{}
		for _, m := range c.members {
			name := m.host.name
			if m.learner && !m.host.etcdData {
				name = ""
			}
			list.Members = append(list.Members, &pb.Member{
				ID:        m.id,
				Name:      name,
				IsLearner: m.learner,
				PeerURLs:  []string{"https://" + m.host.address + ":2380"},
			})
		}
		return list, nil
	})
}

func (s *etcdServer) Status(context.Context, *pb.StatusRequest) (*pb.StatusResponse, error) {
	return answer(s, func(c *cluster) (*pb.StatusResponse, error) {
		if !slices.ContainsFunc(c.voters(), func(m *member) bool { return m.id == c.leader && m.up() }) {
			c.leader = c.memberOf(s.host).id
		}
		return &pb.StatusResponse{Leader: c.leader}, nil
	})
}

func (s *etcdServer) MoveLeader(_ context.Context, req *pb.MoveLeaderRequest) (*pb.MoveLeaderResponse, error) {
	return answer(s, func(c *cluster) (*pb.MoveLeaderResponse, error) {
		c.leader = req.TargetID
		return &pb.MoveLeaderResponse{}, nil
	})
}

func (s *etcdServer) MemberAdd(_ context.Context, req *pb.MemberAddRequest) (*pb.MemberAddResponse, error) {
	return answer(s, func(c *cluster) (*pb.MemberAddResponse, error) {
		peer, _ := url.Parse(req.PeerURLs[0])
		blocksAdding := func(m *member) bool { return m.learner || !m.up() || m.host.address == peer.Hostname() }
		errUnhealthy := errors.New("etcdserver: unhealthy cluster")
		if slices.ContainsFunc(c.members, blocksAdding) {
			return nil, errUnhealthy
		}
		fault := c.world.faultOf("etcd", "add")
		if fault != None {
			return nil, errUnhealthy
		}
		c.add(c.world.hosts[peer.Hostname()], req.IsLearner)
		return &pb.MemberAddResponse{}, nil
	})
}

func (s *etcdServer) MemberRemove(_ context.Context, req *pb.MemberRemoveRequest) (*pb.MemberRemoveResponse, error) {
	return answer(s, func(c *cluster) (*pb.MemberRemoveResponse, error) {
		i := slices.IndexFunc(c.members, func(m *member) bool { return m.id == req.ID })
		fault := c.world.faultOf("etcd", "remove")
		if i < 0 || (fault != None && fault != CutAfter) {
			return nil, errors.New("etcdserver: member not found, or an injected failure")
		}
		h := c.members[i].host
		c.world.log = append(c.world.log, h.name+" remove-member")
		h.disrupt("removing", false, func() { c.members = slices.Delete(c.members, i, i+1) })
		if fault == CutAfter {
			return nil, errInjected
		}
		return &pb.MemberRemoveResponse{}, nil
	})
}

// AddLearner adds a host to etcd as a learner. A run leaves that behind if it is killed as a control plane joins.
func (w *World) AddLearner(name string) { w.do(func() { w.cluster.add(w.named(name), true) }) }
