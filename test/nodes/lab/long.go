//go:build linux && nodeslong

package lab

import "github.com/slipway-platform/slipway/internal/toolchain"

// LaterKubernetes are the releases after [NewKubernetes] that hosts can run, one for each minor.
var LaterKubernetes = toolchain.BuiltKubernetes
