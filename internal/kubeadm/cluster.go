// Package kubeadm builds a cluster on servers and changes it. Every operation looks at the live hosts and cluster,
// does what is lacking and checks the result, so any of them can be cut and run again.
package kubeadm

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Env is what surrounds an operation.
type Env struct {
	// Dial is nil for the real network.
	Dial sshclient.Dialer
	// Progress and Warn may be nil.
	Progress, Warn func(message string)
	// Began is when the run began, by default now. After another node's failure since then, the gate stays shut.
	Began time.Time
}

// Cluster serves one operation. Close it.
type Cluster struct {
	protocol.Connection
	env Env
	id  pki.Identity
	// owner marks this operation's passes at the gate.
	owner string

	// api rides out a load balancer's failover, and quick tries once.
	api, quick *kube.Client
	apiTLS     *tls.Config
	transports []*http.Transport
	// inside is a control plane through which the nodes' network is reached.
	inside atomic.Pointer[sshclient.Conn]
	etcd   *etcd.Client
	// local are the control planes' own API servers, by address.
	local map[string]*kube.Client
}

// Open connects to nothing yet.
func Open(reach protocol.Connection, env Env) (*Cluster, error) {
	id, err := pki.Parse(reach.Identity)
	if err != nil {
		return nil, err
	}
	env.Began = cmp.Or(env.Began, time.Now())
	c := &Cluster{Connection: reach, env: env, id: id, owner: rand.Text(), local: map[string]*kube.Client{}}
	var errs [4]error
	c.apiTLS, errs[0] = id.CA.ClientTLS()
	var etcdTLS *tls.Config
	etcdTLS, errs[1] = id.EtcdCA.ClientTLS()
	c.etcd = &etcd.Client{Dial: c.dialInside, TLS: etcdTLS}
	c.api, errs[2] = c.client(reach.API, env.Dial, http.ProxyFromEnvironment, 2*reach.Patience())
	c.quick, errs[3] = c.client(reach.API, env.Dial, http.ProxyFromEnvironment, 0)
	return c, errors.Join(errs[:]...)
}

// Close ends its connections.
func (c *Cluster) Close() {
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
	c.etcd.Close()
	if conn := c.inside.Load(); conn != nil {
		conn.Close()
	}
}

func (c *Cluster) say(format string, args ...any) {
	if c.env.Progress != nil {
		c.env.Progress(fmt.Sprintf(format, args...))
	}
}

func (c *Cluster) warn(format string, args ...any) {
	if c.env.Warn != nil {
		c.env.Warn(fmt.Sprintf(format, args...))
	}
}

// dialInside is for after a survey.
func (c *Cluster) dialInside(ctx context.Context, network, address string) (net.Conn, error) {
	return c.inside.Load().Dial(ctx, network, address)
}

// apiOf reaches one control plane's own API server.
func (c *Cluster) apiOf(dial sshclient.Dialer, address string) (*kube.Client, error) {
	return c.client(net.JoinHostPort(address, strconv.Itoa(config.APIPort)), dial, nil, 0)
}

func (c *Cluster) serves(ctx context.Context, address string) (err error) {
	if c.local[address] == nil {
		if c.local[address], err = c.apiOf(c.dialInside, address); err != nil {
			return err
		}
	}
	if err := c.local[address].RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
		return fmt.Errorf("the API server at %s: %.300s", address, err.Error())
	}
	return nil
}

// enter finds a control plane that answers SSH.
func (c *Cluster) enter(ctx context.Context, peers []Peer) error {
	if conn := c.inside.Load(); conn != nil && conn.Alive() {
		return nil
	}
	// Each gets a short head start on the next, so that a dead one costs little time.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var won atomic.Bool
	results := make(chan error, len(peers))
	for i, peer := range peers {
		go func() {
			select {
			case <-time.After(time.Duration(i) * min(c.Patience()/4, 500*time.Millisecond)):
			case <-ctx.Done():
				results <- ctx.Err()
				return
			}
			conn, err := sshclient.Connect(ctx, c.env.Dial, peer.Route, c.SSHKey)
			if err == nil && won.CompareAndSwap(false, true) {
				conn = c.inside.Swap(conn)
				results <- nil
			} else {
				results <- cmp.Or(err, errLate)
			}
			if conn != nil {
				conn.Close()
			}
		}()
	}
	errs := []error{errors.New("no control plane answers SSH")}
	for range peers {
		err := <-results
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

var errLate = errors.New("another answered first")

// survey finds etcd's members live: by the control planes that are wanted, and by those that the cluster has.
func (c *Cluster) survey(ctx context.Context) (etcd.Members, error) {
	roster, err := c.roster(ctx, c.api)
	if err != nil {
		return nil, err
	}
	if err := c.enter(ctx, roster.Peers); err != nil {
		return nil, err
	}
	nodes, err := c.nodes(ctx, c.api, config.ControlPlaneKey)
	if err != nil {
		return nil, err
	}
	addresses := map[string]bool{}
	for _, peer := range roster.Peers {
		addresses[peer.Address] = true
	}
	for _, node := range nodes {
		addresses[node.Annotations[addressKey]] = true
	}
	delete(addresses, "")
	return c.etcd.Survey(ctx, sortedKeys(addresses))
}
