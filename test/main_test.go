// Package test runs Slipway with the real Pulumi engine against real servers on loopback.
package test

import (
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
