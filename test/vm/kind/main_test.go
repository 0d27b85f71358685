//go:build vm

// Package kind runs Slipway's kind provider against a real Docker, which is inside a QEMU guest.
package kind

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
