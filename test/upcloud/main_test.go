//go:build upcloud

// Package upcloud holds Slipway to UpCloud's official plugin.
package upcloud

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
