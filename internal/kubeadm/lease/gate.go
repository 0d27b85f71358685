// Package lease limits how many nodes are disturbed at once. It is one Lease in the cluster, so the program's hooks,
// the plugin and other runs all pass the same gate, and a run that was killed holds it only until it expires.
package lease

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

// ErrLost tells that a pass is no longer its holder's, who must stop.
var ErrLost = errors.New("lost its turn at the gate")

// Pass is one node's way through the gate. A rerun takes a node's pass over at once, and so does not wait for a run
// that was killed. A run that is still alive then finds that it has lost the pass.
type Pass struct {
	Leases coordinationclient.LeaseInterface
	Node   string
	// Owner is unique to the operation that holds the pass.
	Owner string
	// Alone lets no other node in meanwhile. Otherwise up to Limit may be in.
	Alone bool
	Limit int
	// Term is how long the pass lasts unless it is renewed.
	Term time.Duration
	// Since is when the run began. An earlier failure is another run's.
	Since time.Time
}

type hold struct {
	Owner   string    `json:"owner,omitempty"`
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

// others lists who else is in, and returns an error if they leave no room for this pass.
func (p Pass) others(s *state) ([]string, error) {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Holds)), func(node string) bool { return node == p.Node })
	if len(others) > 0 && (p.Alone || len(others) >= p.Limit || s.Holds[others[0]].Alone) {
		return others, errors.New("it is the turn of " + strings.Join(others, ", "))
	}
	return others, nil
}

func (p Pass) newHold() hold {
	return hold{Owner: p.Owner, Alone: p.Alone, Expires: time.Now().Add(p.Term)}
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
				others, err := p.others(s)
				busy = busy || len(others) > 0
				if err != nil {
					return err
				}
				err = safe(others)
				s.Holds[p.Node] = p.newHold()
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

// Keep renews the pass until stop is called. The context that it returns ends with the cause [ErrLost] if the pass
// has gone to another.
func (p Pass) Keep(ctx context.Context) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-held.Done():
				return
			case <-time.After(p.Term / 4):
			}
			// A silent API is no reason to stop: the work may be what keeps it silent, and nobody else can enter either.
			err := p.retry(held, p.Term/4, p.renew)
			if errors.Is(err, ErrLost) {
				cancel(err)
			}
		}
	}()
	return held, func() { cancel(nil); <-done }
}

// renew also takes back a pass that has expired, if there is still room for it.
func (p Pass) renew(s *state) error {
	current, held := s.Holds[p.Node]
	if held && current.Owner != p.Owner {
		return fmt.Errorf("%s %w: another run is working on it", p.Node, ErrLost)
	}
	if _, err := p.others(s); err != nil && !held {
		return fmt.Errorf("%s %w: its pass expired, and %w", p.Node, ErrLost, err)
	}
	s.Holds[p.Node] = p.newHold()
	return nil
}

// Leave gives the pass back, unless it is another's by now. After a failure, all who wait give up.
func (p Pass) Leave(ctx context.Context, failed bool) error {
	return p.retry(ctx, time.Minute, func(s *state) error {
		if current, held := s.Holds[p.Node]; held && current.Owner != p.Owner {
			return nil
		}
		delete(s.Holds, p.Node)
		if failed {
			s.Failed, s.FailedAt = p.Node, time.Now()
		}
		return nil
	})
}

// retry edits the state again for as long as others get in between.
func (p Pass) retry(ctx context.Context, limit time.Duration, change func(*state) error) error {
	return wait.For(ctx, "the gate's Lease", limit, func(ctx context.Context) error {
		err := p.edit(ctx, change)
		if err != nil && !apierrors.IsConflict(err) {
			return wait.Stop(err)
		}
		return err
	})
}
