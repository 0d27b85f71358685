//go:build release

// Package release builds and runs what a release ships, and restores what earlier ones wrote.
package release

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
