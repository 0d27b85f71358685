package test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/upcloud"
)

// cutAtEvent cuts a command at the first event whose name has a text.
func (c *cutter) cutAtEvent(command string, how cut, text string) {
	c.t.Helper()
	wasCut := c.runUntil(command, how, func(event string) bool { return strings.Contains(event, text) }, nil)
	require.True(c.t, wasCut, "%s had no event %q", command, text)
}

// `make test-interrupt` cuts at every event. These are the cuts that need most of the recovery, and a few others.
func TestInterruptedRunsMendThemselves(t *testing.T) {
	t.Parallel()
	s := newCutSandbox(t)
	for range 2 {
		left := 1 + s.random.IntN(25)
		isDue := func(event string) bool {
			if strings.Contains(event, "create") {
				left--
			}
			return left == 0
		}
		require.True(t, s.runUntil("up", s.anyCut(), isDue, nil))
	}
	s.cutAtEvent("up", powerCut, "before create GitRepository")
	s.finish("up")

	// The state forgets objects, as a cut destroy makes it, and the next run wants other values in them. Plain Pulumi
	// does not force its way past their earlier field manager. Its preview does, unless it is told not to.
	s.Pulumi("state", "delete", "--yes", "--target-dependents", s.urnOf("GitRepository"))
	s.edit()
	s.Env = append(s.Env, "PULUMI_K8S_ENABLE_PATCH_FORCE=false")
	s.Run("up", "--skip-preview")

	s.cutAtEvent("destroy", s.anyCut(), "after delete Kustomization")
	s.finish("destroy")
}

func (s *cutStack) urnOf(kind string) string {
	for _, recorded := range s.State() {
		if string(recorded.Type.Name()) == kind {
			return string(recorded.URN)
		}
	}
	require.FailNow(s.t, "the state has no "+kind)
	return ""
}

func TestADestroyRemovesASandboxThatAKilledRunBegan(t *testing.T) {
	t.Parallel()
	const name = "half-made"
	p := harness.NewProject(t, "sandbox", bareSandboxWith("name: "+name))
	others := harness.Sandboxes(t, name)
	run := p.Begin(nil, "up")
	var dir string
	harness.Eventually(t, "the sandbox's first process", func(context.Context) error {
		for _, dir = range harness.Sandboxes(t, name) {
			if !slices.Contains(others, dir) && len(harness.Processes(t, dir)) > 0 {
				return nil
			}
		}
		return errors.New("there is none")
	})
	run.Signal(syscall.SIGKILL)
	_, _ = run.Wait()

	assert.Contains(t, p.Fail("destroy"), "run `slipway cancel`")
	assert.DirExists(t, dir, "while the stack is locked, another run may be making it")
	p.Run("cancel")
	// An engine that outlives the command by a moment leaves no pending step. An import drops that step too.
	p.Pulumi("stack", "import", "--file", p.WriteFile("state.json", p.Pulumi("stack", "export")))
	assert.Empty(t, complaintsIn(p.Run("destroy")))
	assert.Empty(t, harness.Processes(t, dir))
	assert.NoDirExists(t, dir)
}

// printedCommand matches a command that an error offers.
var printedCommand = regexp.MustCompile(`(?m)^  (cp .*)$`)

func TestTheStateOfAStackAfterMishaps(t *testing.T) {
	t.Parallel()
	const planted = "planted value that is no label"
	charts := harness.StandInCharts(t)
	values := "{deployment: {podLabels: {x: " + harness.Secret(planted) + "}}}"
	p := harness.NewProject(t, "sandbox", traefikOnly(charts, "enabled: false"))
	p.Run("up")
	state := filepath.Join(p.Dir, ".pulumi/stacks/slipway/sandbox.json")
	dir := p.SandboxDir()

	t.Run("a damaged state is named, and the way back works", func(t *testing.T) {
		for problem, damage := range map[string]func() error{
			"is cut short": func() error { return errors.Join(os.Truncate(state, 4096), os.Truncate(state+".bak", 4096)) },
			"is empty":     func() error { return errors.Join(os.Truncate(state, 0), os.Truncate(state+".attrs", 0)) },
			"is missing":   func() error { return os.Remove(state) },
		} {
			require.NoError(t, damage())
			assert.Contains(t, p.Fail("destroy"), problem)
			out := p.Fail("up")
			assert.Contains(t, out, problem)
			wayBack := printedCommand.FindStringSubmatch(string(out))
			require.NotNil(t, wayBack)
			_, err := p.Exec("sh", "-c", wayBack[1])
			require.NoError(t, err)
			p.Run("kubeconfig")
		}
		p.Run("up", "--refresh").AssertEmpty(t)
	})

	t.Run("a secret that the API server rejects is not stored", func(t *testing.T) {
		p.Configure(traefikOnly(charts, "traefik: {chart: {values: "+values+"}}"))
		// The preview would catch this value, but not one that only the real request is refused for.
		assert.Contains(t, p.Fail("up", "--skip-preview"), "Invalid value")
		p.AssertNoLeak(planted)

		// A failed upgrade leaves the inputs from before it, which had no secret.
		p.Configure(traefikOnly(charts, "enabled: true"))
		p.Run("up")
		p.Configure(traefikOnly(charts, "traefik: {chart: {values: "+values+"}}"))
		assert.Contains(t, p.Fail("up", "--skip-preview"), "Invalid value")
		p.AssertNoLeak(planted)
		info, err := os.Stat(state)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	})

	t.Run("a broken stack file does not block destroy", func(t *testing.T) {
		p.WriteFile("Pulumi.sandbox.yaml", "config: [\n")
		p.Run("destroy")
		assert.NoDirExists(t, dir)
	})
}

// beginBuying starts an up, and returns once the cloud has made a server. Its plugin says so only after answer.
func beginBuying(t *testing.T, p cloudProject, server string) (run *harness.Running, answer func()) {
	bought, answered := make(chan struct{}), make(chan struct{})
	p.Watch(func(verb string, object upcloud.Object) {
		if verb == "create" && object.Kind == "Server" && object.Name == server {
			close(bought)
			<-answered
		}
	})
	run = p.Begin(nil, "up", "--yes")
	select {
	case <-bought:
	case <-run.Ended:
		require.FailNow(t, "the run bought no such server", run.Output())
	}
	return run, func() { close(answered) }
}

func TestASecondInterruptStopsAtOnceAndHidesNoServer(t *testing.T) {
	t.Parallel()
	p := newMachinesProject(t, cloudStack{}.String())
	run, answer := beginBuying(t, p, "machines-apps-2")
	for ended := false; !ended; {
		run.Signal(syscall.SIGINT)
		select {
		case <-run.Ended:
			ended = true
		case <-time.After(time.Second):
		}
	}
	assert.Contains(t, run.Output(), "stopped at once")
	harness.Eventually(t, "the engine to end", func(context.Context) error {
		if len(p.Helpers()) > 0 {
			return errors.New("it runs")
		}
		return nil
	})
	answer()

	p.Run("cancel")
	// The first run takes the pending create out of the state.
	for range 2 {
		assert.Regexp(t, `not in its state: .*server "slipway-prod-apps-2"`, p.Fail("up", "--yes"))
	}
}
