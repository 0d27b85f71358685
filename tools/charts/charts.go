// Package charts pins the Go modules that hold upstream's charts and CRDs, which the tests read as files.
// It is never compiled: its imports keep `go mod tidy` from dropping those modules.
package charts

import (
	_ "github.com/cert-manager/cert-manager/pkg/apis/meta" // deploy/charts
	_ "github.com/cilium/cilium/pkg/u8proto"               // install/kubernetes
	_ "go.universe.tf/metallb/api/v1beta1"                 // charts
	_ "sigs.k8s.io/gateway-api/pkg/consts"                 // config/crd
	_ "sigs.k8s.io/metrics-server/pkg/utils"               // charts
)
