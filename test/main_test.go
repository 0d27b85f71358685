// Package test runs Slipway with the real Pulumi engine against real servers on loopback.
package test

import (
	"strings"
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// Short names for the helpers that most tests here use.
var (
	offline     = harness.Offline
	planOf      = harness.PlanOf
	runningPods = harness.RunningPods
	stackFile   = harness.StackFile
)

// bareSandboxWith is [harness.BareSandbox] with further settings in its cluster section.
func bareSandboxWith(settings string) string {
	return strings.Replace(harness.BareSandbox, "provider: sandbox", "provider: sandbox, "+settings, 1)
}
