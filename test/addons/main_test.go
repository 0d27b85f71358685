//go:build addons

// Package addons runs the add-ons' real programs against the sandbox's real API server.
package addons

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
