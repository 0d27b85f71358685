//go:build addons

// Package charts checks Slipway's releases with Helm's own CLI.
package charts

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
