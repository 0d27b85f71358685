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

	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// runSubtests runs a subtest for each name, eight at a time. It ignores -parallel, because these tests mostly wait.
func runSubtests(t *testing.T, names []string, run func(t *testing.T, index int)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, 8)
	for index, name := range names {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { run(t, index) })
		})
	}
	running.Wait()
}

// stackEdit is an edit of a stack file. For a new cluster, before is the zero value.
type stackEdit struct {
	before, after stackFile
}

// interruption is a fault at one run of one step.
type interruption struct {
	// step is a host's name and a step, as in "c1 join".
	step string
	// occurrence counts from 1.
	occurrence int
	fault      hosts.Fault
}

func TestEveryStepCanBeCutAndRerun(t *testing.T) {
	start := stackOf("c1", "c2", "c3", "w1")
	upgraded := start.withVersion("1.34.3")
	upgraded.apiServerFlag = "2"
	upgraded.osUpdates = "now"
	twoOfEach := stackOf("c1", "c2", "w1", "w2")
	edits := map[string]stackEdit{
		"create":  {after: stackOf("c1", "c2", "w1")},
		"upgrade": {before: start, after: upgraded},
		"remove":  {before: start, after: stackOf("c2", "c3")},
		"rebuild": {before: twoOfEach, after: twoOfEach.rebuilt()},
	}
	for editName, edit := range edits {
		stepCounts := interruptAndRerun(t, edit, interruption{})
		interruptions := everyInterruption(stepCounts)
		require.Greater(t, len(interruptions), 20)
		var names []string
		for _, at := range interruptions {
			names = append(names, fmt.Sprint(editName, at))
		}
		runSubtests(t, names, func(t *testing.T, i int) { interruptAndRerun(t, edit, interruptions[i]) })
	}
}

// runsKubeadm matches the steps that can also fail halfway, or after they have done their work.
var runsKubeadm = regexp.MustCompile(`init|join|upgrade`)

func everyInterruption(stepCounts map[string]int) []interruption {
	var all []interruption
	for _, step := range slices.Sorted(maps.Keys(stepCounts)) {
		// The third control plane takes the same steps as the second.
		if strings.HasPrefix(step, "c3 ") {
			continue
		}
		faults := []hosts.Fault{hosts.CutBefore, hosts.CutAfter}
		if runsKubeadm.MatchString(step) {
			faults = append(faults, hosts.Half, hosts.Fail, hosts.Late)
		}
		for occurrence := 1; occurrence <= stepCounts[step]; occurrence++ {
			for _, fault := range faults {
				all = append(all, interruption{step: step, occurrence: occurrence, fault: fault})
			}
		}
	}
	return all
}

// interruptAndRerun makes an edit with one fault, and checks that the next run finishes it. It returns how often each
// step ran in the first run.
func interruptAndRerun(t *testing.T, edit stackEdit, at interruption) map[string]int {
	engine := newEngine(t)
	if edit.before.generations != nil {
		require.NoError(t, engine.upWithRetry(edit.before))
	}
	stepCounts := map[string]int{}
	engine.Inject(func(host, stepName string) hosts.Fault {
		step := host + " " + stepName
		stepCounts[step]++
		if step == at.step && stepCounts[step] == at.occurrence {
			return at.fault
		}
		return hosts.None
	})
	err := engine.up(edit.after)
	if err != nil && strings.Contains(err.Error(), "step ") {
		assert.Regexp(t, `host \w+ \(10[.\d]+\): step [\w-]+ `, err.Error())
		assert.NotRegexp(t, `[a-z0-9]{6}\.[a-z0-9]{16}`, err.Error(), "the error shows a bootstrap token")
	}

	engine.Inject(nil)
	require.NoError(t, engine.upWithRetry(edit.after))
	engine.assertMatches(t, edit.after)

	// Reading the log empties it.
	engine.Log()
	require.NoError(t, engine.up(edit.after))
	assert.Empty(t, engine.Log(), "a third run has nothing to do")
	return stepCounts
}
