// Package etcd lists, adds and removes the members of a cluster's etcd, and says which changes keep its quorum.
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

const (
	clientPort  = "2379"
	peerPort    = "2380"
	callTimeout = 8 * time.Second
)

// Client reaches members by their address on the nodes' network. Close it after use.
type Client struct {
	Dial sshclient.Dialer
	TLS  *tls.Config

	mu sync.Mutex
	// idle holds, by address, the connections that have worked and that no call is using.
	idle map[string]*grpc.ClientConn
}

// Close ends the connections.
func (c *Client) Close() {
	for _, conn := range c.idle {
		_ = conn.Close()
	}
}

// ListMembers gets the member list from any of the addresses, and finds out which members are healthy.
func (c *Client) ListMembers(ctx context.Context, addresses []string) (Members, error) {
	answers := &answers{errors: map[string]error{}}
	c.askAll(ctx, addresses, answers)
	if answers.members == nil {
		failures := []error{ErrNoQuorum}
		for _, address := range addresses {
			failures = append(failures, answers.errors[address])
		}
		return nil, errors.Join(failures...)
	}

	// The list may name members that the caller did not know of.
	var notAsked []string
	for _, member := range answers.members {
		if _, asked := answers.errors[member.Address]; !asked {
			notAsked = append(notAsked, member.Address)
		}
	}
	c.askAll(ctx, notAsked, answers)

	members := answers.members
	for i, member := range members {
		err, asked := answers.errors[member.Address]
		if !asked {
			err = errors.New("it has only just been added")
		}
		members[i].Trouble = err
	}
	return members, nil
}

// answers collects what members say when they are asked for the member list.
type answers struct {
	mu sync.Mutex
	// members is the list that arrived last.
	members Members
	// errors has an entry for each address that was asked, which is nil if the member there answered.
	errors map[string]error
}

// askAll asks the members at all addresses at the same time.
func (c *Client) askAll(ctx context.Context, addresses []string, answers *answers) {
	var calls sync.WaitGroup
	for _, address := range addresses {
		calls.Go(func() {
			members, err := c.ask(ctx, address)
			answers.mu.Lock()
			defer answers.mu.Unlock()
			answers.errors[address] = err
			if err == nil {
				answers.members = members
			}
		})
	}
	calls.Wait()
}

// ask gets the member list from one member. The request is linearizable, so a member answers only if it is part of a
// quorum. That makes the request a health check too.
func (c *Client) ask(ctx context.Context, address string) (Members, error) {
	var members Members
	err := c.call(ctx, address, func(ctx context.Context, conn *grpc.ClientConn) error {
		list, err := pb.NewClusterClient(conn).MemberList(ctx, &pb.MemberListRequest{Linearizable: true})
		if err != nil {
			return err
		}
		state, err := pb.NewMaintenanceClient(conn).Status(ctx, &pb.StatusRequest{})
		if err != nil {
			return err
		}
		for _, listed := range list.GetMembers() {
			members = append(members, Member{
				ID:      listed.ID,
				Name:    listed.Name,
				Address: addressOf(listed),
				Learner: listed.IsLearner,
				Leader:  listed.ID == state.GetLeader(),
			})
		}
		return nil
	})
	return members, err
}

// addressOf returns the host in a member's peer URL. kubeadm gives each member one such URL.
func addressOf(member *pb.Member) string {
	address := ""
	for _, peerURL := range member.PeerURLs {
		parsed, err := url.Parse(peerURL)
		if err == nil {
			address = parsed.Hostname()
		}
	}
	return address
}

// AddLearner makes room for a member that is about to start. A learner does not count towards the quorum.
func (c *Client) AddLearner(ctx context.Context, members Members, address string) error {
	request := &pb.MemberAddRequest{
		PeerURLs:  []string{"https://" + net.JoinHostPort(address, peerPort)},
		IsLearner: true,
	}
	return c.reconfigure(ctx, members.healthyVoters(), func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := pb.NewClusterClient(conn).MemberAdd(ctx, request)
		return err
	})
}

// Remove moves the leadership away from a member, and then asks the healthy others to remove it.
func (c *Client) Remove(ctx context.Context, members Members, member Member) error {
	if err := c.StepDown(ctx, members, member); err != nil {
		return err
	}
	others := members.healthyVotersWithout(member)
	return c.reconfigure(ctx, others, func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := pb.NewClusterClient(conn).MemberRemove(ctx, &pb.MemberRemoveRequest{ID: member.ID})
		return err
	})
}

// StepDown makes a healthy voter the leader in place of this member, which spares the cluster an election. It does
// nothing if the member does not lead.
func (c *Client) StepDown(ctx context.Context, members Members, member Member) error {
	others := members.healthyVotersWithout(member)
	if !member.Leader || !member.Healthy() || len(others) == 0 {
		return nil
	}
	return c.call(ctx, member.Address, func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := pb.NewMaintenanceClient(conn).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: others[0].ID})
		return err
	})
}

// reconfigure asks one voter after the other to change the member list. Asking one is not enough: after another
// member's power cut, a voter can go on taking that member for unreachable, and then refuses every such change.
func (c *Client) reconfigure(ctx context.Context, voters Members, change request) error {
	failures := []error{errors.New("no member accepts the change; " +
		"if they call a healthy cluster unhealthy, run `pkill -x etcd` on one control plane at a time")}
	for _, voter := range voters {
		err := c.call(ctx, voter.Address, change)
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// request is what a caller does on the connection to one member.
type request func(ctx context.Context, conn *grpc.ClientConn) error

// call sends a request to one member. It keeps the connection only if the request has worked, so that the next
// attempt does not have to sit out gRPC's backoff.
func (c *Client) call(ctx context.Context, address string, send request) error {
	conn, err := c.takeConn(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := send(ctx, conn); err != nil {
		_ = conn.Close()
		return fmt.Errorf("etcd at %s: %s", address, status.Convert(err).Message())
	}
	c.keepConn(address, conn)
	return nil
}

// takeConn returns the idle connection to an address, or a new one.
func (c *Client) takeConn(address string) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.idle[address]; conn != nil {
		delete(c.idle, address)
		return conn, nil
	}
	dial := func(ctx context.Context, target string) (net.Conn, error) { return c.Dial(ctx, "tcp", target) }
	return grpc.NewClient(
		"passthrough:///"+net.JoinHostPort(address, clientPort),
		grpc.WithTransportCredentials(credentials.NewTLS(c.TLS)),
		grpc.WithContextDialer(dial),
	)
}

func (c *Client) keepConn(address string, conn *grpc.ClientConn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil {
		c.idle = map[string]*grpc.ClientConn{}
	}
	c.idle[address] = conn
}
