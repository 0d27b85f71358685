package lease_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
	"github.com/slipway-platform/slipway/internal/wait"
)

// These tests run on the fake clock of synctest, so they take no real time.
const (
	claimDuration  = time.Minute
	acquireTimeout = 10 * time.Second
)

// leaseAPI stores one Lease. Unlike client-go's fake, it refuses an update that is based on an old version.
type leaseAPI struct {
	coordinationclient.LeaseInterface

	mu      sync.Mutex
	stored  *coordinationv1.Lease
	version int
	isDown  bool
}

var leaseResource = coordinationv1.Resource("leases")

func (api *leaseAPI) Get(_ context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	api.mu.Lock()
	defer api.mu.Unlock()
	if api.isDown {
		return nil, errors.New("connection refused")
	}
	if api.stored == nil {
		return nil, apierrors.NewNotFound(leaseResource, name)
	}
	return api.stored.DeepCopy(), nil
}

func (api *leaseAPI) Create(
	_ context.Context, object *coordinationv1.Lease, _ metav1.CreateOptions,
) (*coordinationv1.Lease, error) {
	api.mu.Lock()
	defer api.mu.Unlock()
	if api.stored != nil {
		return nil, apierrors.NewAlreadyExists(leaseResource, object.Name)
	}
	return api.store(object), nil
}

func (api *leaseAPI) Update(
	_ context.Context, object *coordinationv1.Lease, _ metav1.UpdateOptions,
) (*coordinationv1.Lease, error) {
	api.mu.Lock()
	defer api.mu.Unlock()
	if object.ResourceVersion != api.stored.ResourceVersion {
		return nil, apierrors.NewConflict(leaseResource, object.Name, errors.New("the object has been modified"))
	}
	return api.store(object), nil
}

func (api *leaseAPI) store(object *coordinationv1.Lease) *coordinationv1.Lease {
	api.version++
	api.stored = object.DeepCopy()
	api.stored.ResourceVersion = strconv.Itoa(api.version)
	return api.stored.DeepCopy()
}

func (api *leaseAPI) setDown(isDown bool) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.isDown = isDown
}

// claim is for a control plane if the node's name starts with c. Two workers may hold the lease together.
func (api *leaseAPI) claim(node string) lease.Claim {
	return lease.Claim{
		Leases:    api,
		Node:      node,
		Owner:     "first run",
		Exclusive: node[0] == 'c',
		MaxNodes:  2,
		Duration:  claimDuration,
		RunStart:  time.Now(),
	}
}

func allow([]string) error { return nil }

func ignoreProgress(string) {}

func (api *leaseAPI) mustAcquire(t *testing.T, node string) lease.Claim {
	t.Helper()
	claim := api.claim(node)
	require.NoError(t, tryAcquire(t, claim))
	return claim
}

// tryAcquire gives up after a second, long before any claim expires.
func tryAcquire(t *testing.T, claim lease.Claim) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	return claim.Acquire(ctx, acquireTimeout, ignoreProgress, allow)
}

func TestOneControlPlaneOrWorkersUpToTheLimit(t *testing.T) {
	tests := map[string]struct {
		holders []string
		next    string
		refusal string
	}{
		"a second worker":                 {holders: []string{"w1"}, next: "w2"},
		"a worker over the limit":         {holders: []string{"w1", "w2"}, next: "w3", refusal: "held for w1, w2"},
		"a second control plane":          {holders: []string{"c1"}, next: "c2", refusal: "held for c1"},
		"a worker beside a control plane": {holders: []string{"c1"}, next: "w1", refusal: "held for c1"},
		"a control plane beside a worker": {holders: []string{"w1"}, next: "c1", refusal: "held for w1"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := &leaseAPI{}
				for _, holder := range test.holders {
					api.mustAcquire(t, holder)
				}
				err := tryAcquire(t, api.claim(test.next))
				if test.refusal == "" {
					assert.NoError(t, err)
					return
				}
				assert.ErrorContains(t, err, test.refusal)

				require.NoError(t, api.claim(test.holders[0]).Release(t.Context(), false))
				assert.NoError(t, tryAcquire(t, api.claim(test.next)), "a release makes room")
			})
		})
	}
}

func TestAKilledRunBlocksOthersUntilItsClaimExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		start := time.Now()
		api.mustAcquire(t, "c1")

		ctx, cancel := context.WithTimeout(t.Context(), 2*claimDuration)
		defer cancel()
		var messages []string
		progress := func(message string) { messages = append(messages, message) }
		err := api.claim("c2").Acquire(ctx, acquireTimeout, progress, allow)
		require.NoError(t, err, "the time behind another holder does not count against the timeout")
		assert.Greater(t, time.Since(start), claimDuration)
		assert.Equal(t, []string{"waiting for the maintenance lease: the lease is held for c1"}, messages)
	})
}

func TestACheckThatKeepsRefusingEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		claim := (&leaseAPI{}).claim("c1")
		errNoQuorum := errors.New("no quorum")
		err := claim.Acquire(t.Context(), acquireTimeout, ignoreProgress, func([]string) error { return errNoQuorum })
		assert.ErrorIs(t, err, wait.ErrDeadline)
		assert.ErrorIs(t, err, errNoQuorum)
		held, err := claim.Held(t.Context())
		require.NoError(t, err)
		assert.False(t, held)
	})
}

func TestTheCheckIsRepeatedAfterAConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		var seenHolders [][]string
		check := func(otherHolders []string) error {
			seenHolders = append(seenHolders, otherHolders)
			if len(seenHolders) == 1 {
				api.mustAcquire(t, "w2")
			}
			return nil
		}
		progress := func(message string) { assert.Fail(t, "a conflict is not worth a message", message) }
		require.NoError(t, api.claim("w1").Acquire(t.Context(), acquireTimeout, progress, check))
		assert.Equal(t, [][]string{nil, {"w2"}}, seenHolders)
		assert.Equal(t, "w1,w2", *api.stored.Spec.HolderIdentity)
	})
}

func TestARenewedClaimOutlastsItsDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		held, stop := api.mustAcquire(t, "c1").KeepAlive(t.Context())
		defer stop()
		time.Sleep(5 * claimDuration)
		assert.NoError(t, held.Err())
		assert.ErrorContains(t, tryAcquire(t, api.claim("c2")), "held for c1")
	})
}

func TestAClaimThatExpiresWhileTheAPIIsDown(t *testing.T) {
	outage := func(t *testing.T, api *leaseAPI) context.Context {
		held, stop := api.mustAcquire(t, "c1").KeepAlive(t.Context())
		t.Cleanup(stop)
		api.setDown(true)
		time.Sleep(2*claimDuration + time.Second)
		api.setDown(false)
		require.NoError(t, held.Err(), "the work goes on during the outage")
		return held
	}
	t.Run("is taken back", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			api := &leaseAPI{}
			held := outage(t, api)
			time.Sleep(claimDuration / 2)
			assert.NoError(t, held.Err())
			assert.ErrorContains(t, tryAcquire(t, api.claim("c2")), "held for c1")
		})
	})
	t.Run("is lost if another node comes first", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			api := &leaseAPI{}
			held := outage(t, api)
			api.mustAcquire(t, "c2")
			time.Sleep(claimDuration / 2)
			assert.ErrorIs(t, context.Cause(held), lease.ErrLost)
		})
	})
}

func TestARerunTakesOverAClaimAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		first := api.mustAcquire(t, "c1")
		held, stop := first.KeepAlive(t.Context())
		defer stop()

		rerun := api.claim("c1")
		rerun.Owner = "second run"
		require.NoError(t, tryAcquire(t, rerun))
		time.Sleep(claimDuration / 2)
		assert.ErrorIs(t, context.Cause(held), lease.ErrLost)

		require.NoError(t, first.Release(t.Context(), true))
		stillHeld, err := rerun.Held(t.Context())
		require.NoError(t, err)
		assert.True(t, stillHeld, "the first run does not release the second run's claim")
	})
}

func TestAFailureStopsTheRestOfItsRunOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		failing := api.mustAcquire(t, "w1")
		sameRun := api.claim("w2")
		time.Sleep(time.Second)
		require.NoError(t, failing.Release(t.Context(), true))
		time.Sleep(time.Second)

		assert.EqualError(t, tryAcquire(t, sameRun), "w2 was left alone, because w1 failed")
		assert.NoError(t, tryAcquire(t, api.claim("w2")), "a later run may try again")
	})
}

// Two releases of Slipway may work on one cluster at the same time.
func TestTheStoredFormStaysTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		api.mustAcquire(t, "c1")
		expires := time.Now().Add(claimDuration).Format(time.RFC3339)
		assert.Equal(t, "slipway-gate", api.stored.Name)
		assert.JSONEq(t, `{"holds": {"c1": {"owner": "first run", "alone": true, "expires": "`+expires+`"}}}`,
			api.stored.Annotations["slipway/gate"])
	})
}
