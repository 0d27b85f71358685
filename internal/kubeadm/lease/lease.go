// Package lease limits how many nodes are out of service for maintenance at once: one control plane, or workers up to
// a limit. The state is kept in one Lease object in the cluster, so the program's hooks, the plugin and other runs all
// obey the same limit, and a run that was killed blocks the others only until its claim expires.
package lease

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/slipway-platform/slipway/internal/wait"
)

// ErrLost means that a claim has gone to somebody else, so the work on its node must stop.
var ErrLost = errors.New("lost the maintenance lease")

// HeldError says that the lease is held for other nodes.
func HeldError(nodes ...string) error {
	return errors.New("the lease is held for " + strings.Join(nodes, ", "))
}

// Claim is one operation's share of the lease, for one node. Call Acquire, then KeepAlive, and in the end Release.
//
// A new claim for a node takes over from the old one at once, so that a rerun does not wait for a run that was
// killed. If that run is alive after all, it learns at its next renewal that it has lost the lease.
type Claim struct {
	Leases coordinationclient.LeaseInterface
	Node   string
	// Owner is unique to the operation that makes the claim.
	Owner string
	// Exclusive asks to hold the lease alone. Otherwise up to MaxNodes nodes may hold it together.
	Exclusive bool
	MaxNodes  int
	// Duration is how long the claim lasts unless it is renewed.
	Duration time.Duration
	// RunStart is when the run began. A failure before that was another run's, and does not stop this one.
	RunStart time.Time
}

// Check says why the cluster cannot spare a node at this moment. It gets the other nodes that hold the lease.
type Check func(otherHolders []string) error

// Acquire waits until the lease has room for the node and check passes. It gives up as soon as the work on another
// node has failed. The timeout starts again while other nodes hold the lease, because their work has deadlines of its
// own. progress is told each new reason for the wait.
func (c Claim) Acquire(ctx context.Context, timeout time.Duration, progress func(string), check Check) error {
	lastReason := ""
	reportWait := func(err error) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		if reason != lastReason {
			lastReason = reason
			progress("waiting for the maintenance lease: " + reason)
		}
	}
	for {
		sawOthers := false
		err := wait.Patiently(ctx, "the cluster to be able to spare "+c.Node, timeout, func() error {
			err := c.update(ctx, func(current *state) error {
				if len(current.holdersOtherThan(c.Node)) > 0 {
					sawOthers = true
				}
				return c.take(current, check)
			})
			if err != nil && !apierrors.IsConflict(err) {
				reportWait(err)
			}
			return err
		})
		timedOutBehindOthers := sawOthers && errors.Is(err, wait.ErrDeadline)
		if !timedOutBehindOthers {
			return err
		}
	}
}

// take adds the claim to the state, or says why that is not possible now.
func (c Claim) take(current *state, check Check) error {
	// A failure that lies in the future was noted by a machine with a wrong clock, and would block every run until then.
	failedInThisRun := current.FailedAt.After(c.RunStart) && current.FailedAt.Before(time.Now())
	if failedInThisRun {
		return wait.Stop(fmt.Errorf("%s was left alone, because %s failed", c.Node, current.Failed))
	}
	if err := c.checkRoom(current); err != nil {
		return err
	}
	if err := check(current.holdersOtherThan(c.Node)); err != nil {
		return err
	}
	current.Holders[c.Node] = c.newHolder()
	return nil
}

// checkRoom returns an error if the other holders leave no room for this claim.
func (c Claim) checkRoom(current *state) error {
	others := current.holdersOtherThan(c.Node)
	if len(others) == 0 {
		return nil
	}
	// An exclusive holder is always the only one, so it is enough to look at the first.
	if c.Exclusive || current.Holders[others[0]].Exclusive || len(others) >= c.MaxNodes {
		return HeldError(others...)
	}
	return nil
}

func (c Claim) newHolder() holder {
	return holder{Owner: c.Owner, Exclusive: c.Exclusive, Expires: time.Now().Add(c.Duration)}
}

// KeepAlive renews the claim in the background until stop is called. If the claim goes to somebody else, the context
// held ends with the cause [ErrLost].
func (c Claim) KeepAlive(ctx context.Context) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	interval := c.Duration / 4
	go func() {
		defer close(stopped)
		for {
			select {
			case <-held.Done():
				return
			case <-time.After(interval):
			}
			// An API that does not answer is no reason to stop. The work itself may be the cause, and nobody else can
			// acquire the lease meanwhile either.
			err := c.updateWithRetries(held, interval, c.renew)
			if errors.Is(err, ErrLost) {
				cancel(err)
			}
		}
	}()
	stop = func() {
		cancel(nil)
		<-stopped
	}
	return held, stop
}

// renew extends the claim. It also takes back a claim that has expired, if there is still room for it.
func (c Claim) renew(current *state) error {
	holder, held := current.Holders[c.Node]
	if held && holder.Owner != c.Owner {
		return fmt.Errorf("%s %w: another run is working on it", c.Node, ErrLost)
	}
	if !held {
		if err := c.checkRoom(current); err != nil {
			return fmt.Errorf("%s %w: its claim expired, and %w", c.Node, ErrLost, err)
		}
	}
	current.Holders[c.Node] = c.newHolder()
	return nil
}

// Release gives the claim up, unless another run has taken it over. If the work has failed, every claim that is
// waiting gives up too.
func (c Claim) Release(ctx context.Context, failed bool) error {
	return c.updateWithRetries(ctx, time.Minute, func(current *state) error {
		holder, held := current.Holders[c.Node]
		if held && holder.Owner != c.Owner {
			return nil
		}
		delete(current.Holders, c.Node)
		if failed {
			current.Failed = c.Node
			current.FailedAt = time.Now()
		}
		return nil
	})
}

// Held reports whether the lease is held for the claim's node, by whichever owner.
func (c Claim) Held(ctx context.Context) (bool, error) {
	object, err := c.Leases.Get(ctx, leaseName, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	_, held := stateOf(object).Holders[c.Node]
	return held, nil
}
