package kubeadm

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
)

// tunnel reaches the nodes' private network through the SSH connection to one control plane.
type tunnel struct {
	hosts *hostDialer
	conn  atomic.Pointer[sshclient.Conn]
}

// open connects to whichever control plane answers first. It keeps a connection that still works.
func (t *tunnel) open(ctx context.Context, peers []Peer) error {
	current := t.conn.Load()
	if current != nil && current.Alive() {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each control plane gets only a short head start on the next, so that a dead one costs little time.
	headStart := min(t.hosts.limits.livenessTimeout()/4, 500*time.Millisecond)
	var connected atomic.Bool
	results := make(chan error, len(peers))
	for i, peer := range peers {
		go func() {
			results <- t.tryPeer(ctx, peer, time.Duration(i)*headStart, &connected)
		}()
	}

	failures := []error{errors.New("no control plane answers SSH")}
	for range peers {
		err := <-results
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// tryPeer logs in after a delay. Of the attempts that share connected, only the first to succeed keeps its connection.
func (t *tunnel) tryPeer(ctx context.Context, peer Peer, delay time.Duration, connected *atomic.Bool) error {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	conn, err := t.hosts.login(ctx, peer.Route)
	if err != nil {
		return err
	}
	isFirst := connected.CompareAndSwap(false, true)
	if !isFirst {
		conn.Close()
		return errors.New("another answered first")
	}
	dropped := t.conn.Swap(conn)
	if dropped != nil {
		dropped.Close()
	}
	return nil
}

// dial may be called only after open has succeeded.
func (t *tunnel) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return t.conn.Load().Dial(ctx, network, address)
}

func (t *tunnel) close() {
	if conn := t.conn.Load(); conn != nil {
		conn.Close()
	}
}
