package lease

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/wait"
)

// These names, and the JSON names below, are shared with other releases of Slipway that work on the same cluster.
const (
	leaseName       = "slipway-gate"
	stateAnnotation = "slipway/gate"
)

// state is kept in an annotation of the Lease, because a Lease's own fields have room for only one holder.
type state struct {
	// Holders are by node name.
	Holders map[string]holder `json:"holds"`
	// Failed is the last node on which work has failed.
	Failed   string    `json:"failed,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
}

type holder struct {
	Owner     string    `json:"owner,omitempty"`
	Exclusive bool      `json:"alone,omitempty"`
	Expires   time.Time `json:"expires"`
}

// stateOf reads a Lease's state, without the holders whose claims have expired.
func stateOf(object *coordinationv1.Lease) state {
	current := state{Holders: map[string]holder{}}
	// A new Lease has no annotation, and so no holders.
	_ = json.Unmarshal([]byte(object.Annotations[stateAnnotation]), &current)
	maps.DeleteFunc(current.Holders, func(_ string, entry holder) bool { return time.Now().After(entry.Expires) })
	return current
}

func (s *state) holderNames() []string {
	return slices.Sorted(maps.Keys(s.Holders))
}

func (s *state) holdersOtherThan(node string) []string {
	return slices.DeleteFunc(s.holderNames(), func(name string) bool { return name == node })
}

// update reads, changes and writes the state, and creates the Lease if there is none. It writes nothing if change
// returns an error, and returns a conflict if somebody else has written in between.
func (c Claim) update(ctx context.Context, change func(*state) error) error {
	object, err := c.Leases.Get(ctx, leaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		empty := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaseName}}
		object, err = c.Leases.Create(ctx, empty, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	current := stateOf(object)
	if err := change(&current); err != nil {
		return err
	}
	text, err := json.Marshal(current)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, stateAnnotation, string(text))
	// These two fields are only for people who look at the Lease with kubectl.
	object.Spec.HolderIdentity = new(strings.Join(current.holderNames(), ","))
	object.Spec.RenewTime = new(metav1.NowMicro())
	_, err = c.Leases.Update(ctx, object, metav1.UpdateOptions{})
	return err
}

// updateWithRetries repeats an update after each conflict, until the timeout.
func (c Claim) updateWithRetries(ctx context.Context, timeout time.Duration, change func(*state) error) error {
	return wait.For(ctx, "the maintenance lease", timeout, func(ctx context.Context) error {
		err := c.update(ctx, change)
		if err != nil && !apierrors.IsConflict(err) {
			return wait.Stop(err)
		}
		return err
	})
}
