//go:build seeds

package kubeadm_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// outcome is how one random edit has ended.
type outcome string

const (
	converged   outcome = "converged"
	nothingToDo outcome = "nothing to do"
	refused     outcome = "refused"
	blocked     outcome = "blocked"
)

// The simulated hosts themselves fail a test for a second init, for a quorum that an operation has broken, and for a
// node that is taken out of service while maxUnavailable workers, or another control plane, cannot run pods.
func TestRandomEditsDeathsAndCuts(t *testing.T) {
	var names []string
	for seed := range 200 {
		names = append(names, fmt.Sprint("seed ", seed))
	}
	var mu sync.Mutex
	counts := map[outcome]int{}
	runSubtests(t, names, func(t *testing.T, seed int) {
		history := newRandomHistory(t, uint64(seed))
		// The serial number makes new names, and starts above those of the first nodes.
		for serial := 6; serial < 10; serial++ {
			result := history.editOnce(t, serial)
			mu.Lock()
			counts[result]++
			mu.Unlock()
			if !history.engine.HasQuorum() {
				return
			}
		}
	})
	t.Log(counts)
	for _, result := range []outcome{converged, refused, blocked} {
		assert.Greater(t, counts[result], 20, result)
	}
}

// randomHistory is one cluster to which random things happen.
type randomHistory struct {
	engine *fakeEngine
	stack  stackFile
	dead   map[string]bool
	// faults is a source of its own, so that the number of steps does not change which edits a seed makes.
	random, faults *rand.Rand
}

func newRandomHistory(t *testing.T, seed uint64) *randomHistory {
	history := &randomHistory{
		engine: newEngine(t),
		dead:   map[string]bool{},
		random: rand.New(rand.NewPCG(seed, 1)),
		faults: rand.New(rand.NewPCG(seed, 2)),
	}
	count := oneOf(history.random, 1, 2, 3, 3, 3, 5)
	controlPlanes := []string{"c1", "c2", "c3", "c4", "c5"}[:count]
	history.stack = stackOf(append(controlPlanes, "w1", "w2", "w3")...)
	history.engine.connection.MaxUnavailable = oneOf(history.random, 1, 1, 2)
	require.NoError(t, history.engine.upWithRetry(history.stack))
	return history
}

func oneOf[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// editOnce may kill a host. It then makes a random edit with random faults, and runs again without any.
func (h *randomHistory) editOnce(t *testing.T, serial int) outcome {
	if h.random.IntN(4) == 0 {
		victim := oneOf(h.random, slices.Sorted(maps.Keys(h.engine.servers))...)
		h.dead[victim] = true
		h.engine.Kill(victim)
	}
	next := h.stack.clone()
	for i := range oneOf(h.random, 1, 1, 2) {
		h.changeSomething(&next, serial, i)
	}
	t.Logf("dead: %v, next: %+v", h.dead, next)
	serversBefore := maps.Clone(h.engine.servers)

	h.engine.Inject(h.randomFault)
	_ = h.engine.up(next)
	h.engine.Inject(nil)
	userUndoesEdit := h.random.IntN(5) == 0 && maps.Equal(h.stack.generations, next.generations)
	if userUndoesEdit {
		next = h.stack
	}
	err := h.engine.upWithRetry(next)

	hasLostItsServer := func(name string, _ bool) bool { return h.engine.servers[name] != serversBefore[name] }
	maps.DeleteFunc(h.dead, hasLostItsServer)
	if err != nil && refusedEdit.MatchString(err.Error()) {
		return refused
	}
	h.stack = next
	if err != nil {
		require.NotEmpty(t, h.dead, "only a dead host may block an edit: %v", err)
		require.Regexp(t, blockedByDeadHost, err.Error())
		return blocked
	}
	if !h.engine.HasQuorum() {
		return nothingToDo
	}
	h.engine.assertMatches(t, next, slices.Collect(maps.Keys(h.dead))...)
	return converged
}

// randomFault gives one step in twenty one of the five faults.
func (h *randomHistory) randomFault(string, string) hosts.Fault {
	if h.faults.IntN(20) > 0 {
		return hosts.None
	}
	return hosts.Fault(1 + h.faults.IntN(5))
}

// pickNode prefers a dead node, as a user would.
func (h *randomHistory) pickNode() string {
	names := h.stack.nodes()
	firstDead := slices.IndexFunc(names, func(name string) bool { return h.dead[name] })
	if firstDead >= 0 && h.random.IntN(4) > 0 {
		return names[firstDead]
	}
	return oneOf(h.random, names...)
}

func (h *randomHistory) changeSomething(stack *stackFile, serial, index int) {
	name := h.pickNode()
	newSuffix := fmt.Sprintf("%d%d", serial, index)
	switch h.random.IntN(11) {
	case 0: // Add a control plane.
		stack.generations["c"+newSuffix] = 1
	case 1: // Add a worker.
		stack.generations["w"+newSuffix] = 1
	case 2, 3: // Remove a node, unless it is the last control plane.
		delete(stack.generations, name)
		if len(stack.controlPlanes()) == 0 {
			stack.generations[name] = 1
		}
	case 4: // Swap a node for one of another name.
		delete(stack.generations, name)
		stack.generations[name[:1]+newSuffix] = 1
	case 5: // Rebuild a node.
		stack.generations[name]++
	case 6:
		stack.version = oneOf(h.random, "1.33.5", "1.34.3", "1.34.3", "1.35.1")
	case 7:
		stack.apiServerFlag = fmt.Sprint(serial)
	case 8:
		stack.osUpdates = fmt.Sprint(serial)
	default: // Rebuild all nodes of a role.
		for _, other := range stack.nodes() {
			if isControlPlane(other) == isControlPlane(name) {
				stack.generations[other]++
			}
		}
	}
}
