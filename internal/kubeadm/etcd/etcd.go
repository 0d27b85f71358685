// Package etcd looks at, and changes, who is a member of a cluster's etcd.
package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
)

const callTimeout = 8 * time.Second

// Client reaches members by their address on the nodes' network. Close it.
type Client struct {
	Dial sshclient.Dialer
	TLS  *tls.Config

	mu   sync.Mutex
	idle map[string]*grpc.ClientConn
}

// Close ends the connections.
func (c *Client) Close() {
	for _, conn := range c.idle {
		_ = conn.Close()
	}
}

func (c *Client) connect(address string) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.idle[address]; conn != nil {
		delete(c.idle, address)
		return conn, nil
	}
	return grpc.NewClient("passthrough:///"+net.JoinHostPort(address, "2379"), grpc.WithTransportCredentials(credentials.NewTLS(c.TLS)),
		grpc.WithContextDialer(func(ctx context.Context, target string) (net.Conn, error) { return c.Dial(ctx, "tcp", target) }))
}

// call keeps only a connection that has worked, so that the next try does not sit out gRPC's backoff.
func (c *Client) call(ctx context.Context, address string, do func(context.Context, *grpc.ClientConn) error) error {
	conn, err := c.connect(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := do(ctx, conn); err != nil {
		_ = conn.Close()
		return fmt.Errorf("etcd at %s: %s", address, status.Convert(err).Message())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil {
		c.idle = map[string]*grpc.ClientConn{}
	}
	c.idle[address] = conn
	return nil
}

// list is linearizable, so only a member that is part of a quorum answers.
func (c *Client) list(ctx context.Context, address string) (members Members, err error) {
	err = c.call(ctx, address, func(ctx context.Context, conn *grpc.ClientConn) error {
		listed, err := pb.NewClusterClient(conn).MemberList(ctx, &pb.MemberListRequest{Linearizable: true})
		if err != nil {
			return err
		}
		state, err := pb.NewMaintenanceClient(conn).Status(ctx, &pb.StatusRequest{})
		for _, m := range listed.GetMembers() {
			member := Member{ID: m.ID, Name: m.Name, Learner: m.IsLearner, Leader: m.ID == state.GetLeader()}
			for _, text := range m.PeerURLs {
				if peer, err := url.Parse(text); err == nil {
					member.Address = peer.Hostname()
				}
			}
			members = append(members, member)
		}
		return err
	})
	return members, err
}

// Survey gets the list of members from any of the addresses, and asks each member how it is.
func (c *Client) Survey(ctx context.Context, addresses []string) (Members, error) {
	var (
		mu      sync.Mutex
		members Members
		answers = map[string]error{}
	)
	ask := func(addresses []string) {
		var asking sync.WaitGroup
		for _, address := range addresses {
			asking.Go(func() {
				listed, err := c.list(ctx, address)
				mu.Lock()
				defer mu.Unlock()
				if answers[address] = err; err == nil {
					members = listed
				}
			})
		}
		asking.Wait()
	}
	ask(addresses)
	if members == nil {
		errs := []error{ErrNoQuorum}
		for _, address := range addresses {
			errs = append(errs, answers[address])
		}
		return nil, errors.Join(errs...)
	}
	var others []string
	for _, member := range members {
		if _, asked := answers[member.Address]; !asked {
			others = append(others, member.Address)
		}
	}
	ask(others)
	for i, member := range members {
		var asked bool
		if members[i].Trouble, asked = answers[member.Address]; !asked {
			members[i].Trouble = errors.New("it has only just been added")
		}
	}
	return members, nil
}

// Remove asks a healthy peer to take a member out, once that no longer leads.
func (c *Client) Remove(ctx context.Context, members Members, member Member) error {
	if err := c.StepDown(ctx, members, member); err != nil {
		return err
	}
	return c.reconfigure(ctx, members.healthyBut(member), func(ctx context.Context, cluster pb.ClusterClient) error {
		_, err := cluster.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: member.ID})
		return err
	})
}

// AddLearner makes room for a member that is about to start. A learner counts for nothing in the quorum.
func (c *Client) AddLearner(ctx context.Context, members Members, address string) error {
	return c.reconfigure(ctx, members.healthyBut(Member{}), func(ctx context.Context, cluster pb.ClusterClient) error {
		_, err := cluster.MemberAdd(ctx, &pb.MemberAddRequest{PeerURLs: []string{"https://" + net.JoinHostPort(address, "2380")}, IsLearner: true})
		return err
	})
}

// reconfigure asks each peer in turn. After another's power cut, one can go on taking it for unreachable, and then
// refuses every change of members.
func (c *Client) reconfigure(ctx context.Context, peers Members, change func(context.Context, pb.ClusterClient) error) error {
	errs := []error{errors.New("no member accepts the change; if they call a healthy cluster unhealthy, run `pkill -x etcd` on one control plane at a time")}
	for _, peer := range peers {
		err := c.call(ctx, peer.Address, func(ctx context.Context, conn *grpc.ClientConn) error { return change(ctx, pb.NewClusterClient(conn)) })
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// StepDown hands the lead to a healthy peer, which spares the cluster an election.
func (c *Client) StepDown(ctx context.Context, members Members, member Member) error {
	peers := members.healthyBut(member)
	if !member.Leader || !member.Healthy() || len(peers) == 0 {
		return nil
	}
	return c.call(ctx, member.Address, func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := pb.NewMaintenanceClient(conn).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: peers[0].ID})
		return err
	})
}
