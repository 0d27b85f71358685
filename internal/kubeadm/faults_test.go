package kubeadm_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// subtests runs many at once, whatever -parallel says: they mostly wait.
func subtests(t *testing.T, count int, name func(int) string, run func(*testing.T, int)) {
	var running sync.WaitGroup
	room := make(chan bool, 8)
	for i := range count {
		room <- true
		running.Go(func() {
			defer func() { <-room }()
			t.Run(name(i), func(t *testing.T) { run(t, i) })
		})
	}
	running.Wait()
}

// rerun tries once more, and with more time unless a dead host is in the way: the machine may be busy.
func (e *engine) rerun(s stack) error {
	err := e.up(s)
	if err == nil || refusal.MatchString(err.Error()) {
		return err
	}
	if !blocked.MatchString(err.Error()) {
		defer func(short protocol.Connection) { e.reach = short }(e.reach)
		e.reach.TimeoutSeconds, e.reach.DrainSeconds = 40, 20
	}
	return e.up(s)
}

func TestEveryStepCanBeCutAndRerun(t *testing.T) {
	start := stackOf("c1", "c2", "c3", "w1")
	upgraded := start.edited(func(s *stack) { s.version, s.flag, s.osUpdates = "1.34.3", "2", "now" })
	for name, c := range map[string]struct{ before, after stack }{
		"create": {after: stackOf("c1", "c2", "w1")}, "upgrade": {start, upgraded}, "remove": {start, stackOf("c2", "c3")},
		"rebuild": {stackOf("c1", "c2", "w1", "w2"), stackOf("c1", "c2", "w1", "w2").rebuilt()},
	} {
		// trial hits the nth step of a kind, and returns how many there were of each.
		trial := func(t *testing.T, kind string, n int, fault hosts.Fault) map[string]int {
			e, counts := newEngine(t), map[string]int{}
			if c.before.nodes != nil {
				require.NoError(t, e.rerun(c.before))
			}
			e.Inject(func(host, step string) hosts.Fault {
				if counts[host+" "+step]++; host+" "+step == kind && counts[kind] == n {
					return fault
				}
				return hosts.None
			})
			if err := e.up(c.after); err != nil && strings.Contains(err.Error(), "step ") {
				assert.Regexp(t, `host \w+ \(10[.\d]+\): step [\w-]+ `, err.Error())
				assert.NotRegexp(t, `[a-z0-9]{6}\.[a-z0-9]{16}`, err.Error(), "a token")
			}
			e.Inject(nil)
			require.NoError(t, e.rerun(c.after))
			e.assertIs(t, c.after, nil)
			e.Log()
			require.NoError(t, e.up(c.after))
			assert.Empty(t, e.Log())
			return counts
		}
		type cut struct {
			kind  string
			n     int
			fault hosts.Fault
		}
		var cuts []cut
		counts := trial(t, "", 0, hosts.None)
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			faults := []hosts.Fault{hosts.CutBefore, hosts.CutAfter}
			if regexp.MustCompile(`init|join|upgrade`).MatchString(kind) {
				faults = append(faults, hosts.Half, hosts.Fail, hosts.Late)
			}
			for n := range counts[kind] {
				for _, fault := range faults {
					if !strings.HasPrefix(kind, "c3 ") { // which does as c2 does
						cuts = append(cuts, cut{kind, n + 1, fault})
					}
				}
			}
		}
		require.Greater(t, len(cuts), 20)
		subtests(t, len(cuts), func(i int) string { return fmt.Sprint(name, cuts[i]) }, func(t *testing.T, i int) { trial(t, cuts[i].kind, cuts[i].n, cuts[i].fault) })
	}
}

// refusal matches the edits that are refused whatever the hosts do.
var refusal = regexp.MustCompile(`is a downgrade|skips a minor|together with a change of nodes|replaced in one run|only control plane`)

// blocked matches the refusals that a dead host explains.
var blocked = regexp.MustCompile(`host \w+: waited \S+ for SSH|\w+ is down|node \w+ is not Ready|no quorum|the API to answer`)
