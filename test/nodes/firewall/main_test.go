//go:build nodes && linux

// Package firewall sends real connections through the planned rules, in network namespaces.
package firewall

import (
	"testing"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
