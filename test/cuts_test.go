package test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// cut is one way to end a run before its time.
type cut struct {
	name string
	do   func(*harness.Running)
	// leavesHelpers tells that nothing survives to clear up, so that the next run has to.
	leavesHelpers bool
}

var cuts = []cut{
	{name: "SIGINT", do: func(run *harness.Running) { run.Signal(syscall.SIGINT) }},
	{name: "SIGINT to the group", do: func(run *harness.Running) { run.SignalGroup(syscall.SIGINT) }},
	{name: "SIGINT twice", do: interruptTwice},
	{name: "SIGKILL", do: func(run *harness.Running) { run.Signal(syscall.SIGKILL) }},
	{name: "SIGKILL to the group", do: func(run *harness.Running) { run.SignalGroup(syscall.SIGKILL) }},
	powerCut,
}

var powerCut = cut{name: "SIGKILL to every process", do: (*harness.Running).KillAll, leavesHelpers: true}

func interruptTwice(run *harness.Running) {
	run.Signal(syscall.SIGINT)
	time.Sleep(300 * time.Millisecond) // Any sooner, the second counts as an echo of the first.
	run.Signal(syscall.SIGINT)
}

// complaint matches what a run that has recovered must not print.
var complaint = regexp.MustCompile(`(?m)^.*\b(error|warning|panic): .*$`)

// usualWarning matches those that any run may print, such as the plugin's progress while it waits for an object.
var usualWarning = regexp.MustCompile(
	`warning: using pulumi-resource-kubernetes from|lists Kubernetes up to|ing \([0-9.]+s\) warning: `)

func complaintsIn(out harness.Output) []string {
	var found []string
	for _, line := range complaint.FindAllString(string(out), -1) {
		if !usualWarning.MatchString(line) {
			found = append(found, line)
		}
	}
	return found
}

// cutter cuts the runs of one stack. Each run is also the recovery from the cut before it.
type cutter struct {
	*harness.Project
	t      *testing.T
	random *rand.Rand
	// eventLog is a named pipe to which the engine writes its events.
	eventLog string
	events   chan string
	// cutAt has the events that have had their cut.
	cutAt map[string]bool
	count int
	// check follows a command that has succeeded.
	check func(command string)
}

func newCutter(t *testing.T, p *harness.Project) *cutter {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SLIPWAY_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	t.Logf("SLIPWAY_SEED=%d", seed)
	c := &cutter{
		Project:  p,
		t:        t,
		random:   rand.New(rand.NewPCG(seed, 0)),
		eventLog: filepath.Join(t.TempDir(), "events"),
		events:   make(chan string, 10000),
		cutAt:    map[string]bool{},
	}
	require.NoError(t, syscall.Mkfifo(c.eventLog, 0o600))
	// Opened for writing too, the pipe does not end between two engines.
	pipe, err := os.OpenFile(c.eventLog, os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pipe.Close() })
	go func() {
		lines := bufio.NewScanner(pipe)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			if name := nameEvent(lines.Bytes()); name != "" {
				c.events <- name
			}
		}
	}()
	return c
}

// nameEvent returns nothing for a message, a preview, a step that changes nothing, and a line that a kill has cut.
func nameEvent(line []byte) string {
	var event apitype.EngineEvent
	if err := json.Unmarshal(line, &event); err != nil {
		return ""
	}
	switch {
	case event.ResourcePreEvent != nil && !event.ResourcePreEvent.Planning:
		return nameStep("before", event.ResourcePreEvent.Metadata)
	case event.ResOutputsEvent != nil && !event.ResOutputsEvent.Planning:
		return nameStep("after", event.ResOutputsEvent.Metadata)
	case event.PreludeEvent != nil:
		return "the prelude"
	case event.SummaryEvent != nil && !event.SummaryEvent.IsPreview:
		return "the summary"
	}
	return ""
}

func nameStep(when string, step apitype.StepEventMetadata) string {
	if step.Op != apitype.OpCreate && step.Op != apitype.OpDelete {
		return ""
	}
	urn := resource.URN(step.URN)
	return fmt.Sprintf("%s %s %s %s", when, step.Op, urn.Type().Name(), urn.Name())
}

// runUntil runs a command, and cuts it at the first event that isDue accepts or when alarm rings. It tells whether
// there was a cut. Up to that, the run must have nothing to complain of.
func (c *cutter) runUntil(command string, how cut, isDue func(event string) bool, alarm <-chan time.Time) bool {
	c.t.Helper()
	c.releaseLock()
	c.takeEvents()
	run := c.Begin([]string{"PULUMI_OPTION_EVENT_LOG=" + c.eventLog}, command, "--yes")
	moment := ""
	for moment == "" {
		select {
		case event := <-c.events:
			if isDue(command + ": " + event) {
				moment = event
			}
		case <-alarm:
			moment = "a random time"
		case <-run.Ended:
			out, err := run.Wait()
			require.NoError(c.t, err, "%s:\n%s", command, out)
			require.Empty(c.t, complaintsIn(out), "%s:\n%s", command, out)
			require.NoError(c.t, c.checkNothingLeft(c.t.Context()))
			c.check(command)
			return false
		}
	}

	// No signal can fall between events that the engine has written before the first of them is read.
	for _, event := range append(c.takeEvents(), moment) {
		c.cutAt[command+": "+event] = true
	}
	before := run.Output()
	how.do(run)
	c.count++
	c.t.Logf("cut %d: %s of %s at %s", c.count, how.name, command, moment)
	out, err := run.Wait()
	require.Empty(c.t, complaintsIn(before), "%s, before its cut:\n%s", command, out)
	require.NotRegexp(c.t, `(?m)^(panic|fatal error): `, string(out))
	if !how.leavesHelpers {
		harness.Eventually(c.t, "the run to leave nothing", c.checkNothingLeft)
	}
	if err == nil {
		// The signal came too late, so the run's word must hold.
		c.check(command)
	}
	return true
}

// finish runs a command to its end.
func (c *cutter) finish(command string) {
	c.t.Helper()
	c.runUntil(command, cut{}, func(string) bool { return false }, nil)
}

func (c *cutter) anyCut() cut { return cuts[c.random.IntN(len(cuts))] }

func (c *cutter) takeEvents() []string {
	var events []string
	for len(c.events) > 0 {
		events = append(events, <-c.events)
	}
	return events
}

// releaseLock runs `cancel`, but only where the user would be told to.
func (c *cutter) releaseLock() {
	locks, err := filepath.Glob(filepath.Join(c.Dir, ".pulumi/locks/*/*", c.Stack, "*"))
	require.NoError(c.t, err)
	for _, lock := range locks {
		if !strings.HasSuffix(lock, ".attrs") {
			c.Run("cancel")
			return
		}
	}
}

func (c *cutter) checkNothingLeft(context.Context) error {
	if helpers := c.Helpers(); len(helpers) > 0 {
		return fmt.Errorf("these still run: %v", helpers)
	}
	files, err := os.ReadDir(filepath.Join(c.Dir, "tmp"))
	if err == nil && len(files) > 0 {
		return fmt.Errorf("the temporary folder still has %v", files)
	}
	return err
}
