//go:build seeds

package test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestACutAtEveryEvent(t *testing.T) {
	t.Run("sandbox", func(t *testing.T) {
		t.Parallel()
		newCutSandbox(t).cutEverywhere()
	})
	t.Run("existing", func(t *testing.T) {
		t.Parallel()
		host := harness.NewProject(t, "sandbox", harness.BareSandbox)
		host.Run("up")
		newCutExisting(t, host).cutEverywhere()
	})
}

var opposite = map[string]string{"up": "destroy", "destroy": "up"}

// cutEverywhere cuts each run at its first event that has had no cut. Steps run side by side, so a cut lets some
// events pass, which get theirs in a later round. It ends when a whole up and a whole destroy have no such event.
func (s *cutStack) cutEverywhere() {
	isNew := func(event string) bool { return !s.cutAt[event] }
	command := "up"
	// The first of three uncut runs in a row may have had only a part to do.
	for uncut := 0; uncut < 3; {
		if !s.runUntil(command, s.anyCut(), isNew, nil) {
			uncut++
			command = opposite[command]
			continue
		}
		uncut = 0
		switch s.random.IntN(20) {
		case 0, 1:
			command = opposite[command]
		case 2, 3:
			s.edit()
		case 4, 5:
			// This cut may fall into the recovery itself, which has no events.
			delay := time.Duration(s.random.Int64N(int64(3 * time.Second)))
			s.runUntil(command, s.anyCut(), isNew, time.After(delay))
		case 6:
			s.finish([]string{"up", "destroy"}[s.random.IntN(2)])
		}
	}
	s.t.Logf("%d cuts, at %d events", s.count, len(s.cutAt))
}

func TestAnInterruptWaitsForASlowStep(t *testing.T) {
	t.Parallel()
	p := newMachinesProject(t, cloudStack{}.String())
	run, answer := beginBuying(t, p, "machines-apps-2")
	run.SignalGroup(syscall.SIGINT)
	// The Automation API would kill the engine after ten seconds.
	time.Sleep(12 * time.Second)
	answer()
	out, err := run.Wait()
	require.Error(t, err)
	assert.Contains(t, out, "Stopping once the steps under way have ended")

	assert.NotContains(t, p.apply(cloudStack{}), "create Server machines-apps-2")
}
