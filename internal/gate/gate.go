// Package gate limits how many nodes are disturbed at once. It is one Lease in the cluster, so the program's hooks,
// the plugin and other runs all pass the same gate, and a run that was killed holds it only until it expires.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/slipway-platform/slipway/internal/wait"
)

const leaseName, annotation = "slipway-gate", "slipway/gate"

// Pass is one node's way through the gate. A node may always take its own pass again, so a rerun does not wait.
type Pass struct {
	Leases coordinationclient.LeaseInterface
	Node   string
	// Alone lets no other node in meanwhile. Otherwise up to Limit may be in.
	Alone bool
	Limit int
	// Term is how long the pass lasts unless it is renewed.
	Term time.Duration
	// Since is when the run began. An earlier failure is another run's.
	Since time.Time
}

type hold struct {
	Alone   bool      `json:"alone,omitempty"`
	Expires time.Time `json:"expires"`
}

type state struct {
	Holds map[string]hold `json:"holds"`
	// Failed is the node that failed last.
	Failed   string    `json:"failed,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
}

// stateOf leaves out the passes that have expired.
func stateOf(lease *coordinationv1.Lease) state {
	s := state{Holds: map[string]hold{}}
	_ = json.Unmarshal([]byte(lease.Annotations[annotation]), &s)
	maps.DeleteFunc(s.Holds, func(_ string, h hold) bool { return time.Now().After(h.Expires) })
	return s
}

// Held tells whether the node is in the gate now.
func (p Pass) Held(ctx context.Context) (bool, error) {
	lease, err := p.Leases.Get(ctx, leaseName, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	_, held := stateOf(lease).Holds[p.Node]
	return held, nil
}

// edit changes the state, unless another has done so meanwhile. A new Lease starts empty.
func (p Pass) edit(ctx context.Context, change func(*state) error) error {
	lease, err := p.Leases.Get(ctx, leaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease, err = p.Leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaseName}}, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	s := stateOf(lease)
	if err := change(&s); err != nil {
		return err
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotation, string(text))
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = new(strings.Join(slices.Sorted(maps.Keys(s.Holds)), ",")), new(metav1.NowMicro())
	_, err = p.Leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}

// Enter waits for room, and for safe to return nil; safe gets the other nodes that are in. The limit counts only
// the time in which nobody else is in, since each of those has deadlines of its own. It gives up when one of them fails.
func (p Pass) Enter(ctx context.Context, limit time.Duration, say func(string), safe func(others []string) error) error {
	said := ""
	for {
		busy := false
		err := wait.Patiently(ctx, "the cluster to be able to spare "+p.Node, limit, func() error {
			err := p.edit(ctx, func(s *state) error {
				if s.FailedAt.After(p.Since) && s.FailedAt.Before(time.Now()) {
					return wait.Stop(fmt.Errorf("%s was left alone, because %s failed", p.Node, s.Failed))
				}
				delete(s.Holds, p.Node)
				others := slices.Sorted(maps.Keys(s.Holds))
				busy = busy || len(others) > 0
				if len(others) > 0 && (p.Alone || len(others) >= p.Limit || s.Holds[others[0]].Alone) {
					return errors.New("it is the turn of " + strings.Join(others, ", "))
				}
				err := safe(others)
				s.Holds[p.Node] = hold{p.Alone, time.Now().Add(p.Term)}
				return err
			})
			if err != nil && !apierrors.IsConflict(err) {
				if first, _, _ := strings.Cut(err.Error(), "\n"); first != said {
					said = first
					say("waiting at the gate: " + first)
				}
			}
			return err
		})
		if !busy || !errors.Is(err, wait.ErrDeadline) {
			return err
		}
	}
}

// Keep renews the pass until the returned function is called.
func (p Pass) Keep(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(p.Term / 4):
			}
			// A renewal that is missed is made up for by the next.
			_ = p.insist(ctx, p.Term/4, func(s *state) { s.Holds[p.Node] = hold{p.Alone, time.Now().Add(p.Term)} })
		}
	}()
	return func() { cancel(); <-done }
}

// Leave gives the pass back. After a failure, all who wait give up.
func (p Pass) Leave(ctx context.Context, failed bool) error {
	return p.insist(ctx, time.Minute, func(s *state) {
		if delete(s.Holds, p.Node); failed {
			s.Failed, s.FailedAt = p.Node, time.Now()
		}
	})
}

func (p Pass) insist(ctx context.Context, limit time.Duration, change func(*state)) error {
	return wait.For(ctx, "the gate's Lease", limit, func(ctx context.Context) error {
		err := p.edit(ctx, func(s *state) error { change(s); return nil })
		if err != nil && !apierrors.IsConflict(err) {
			return wait.Stop(err)
		}
		return err
	})
}
