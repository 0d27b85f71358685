// Package bench holds the benchmarks that `make bench` runs. Each takes several samples, and reports their median.
package bench

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) {
	flag.Parse()
	// Without -bench nothing here runs, so the harness need not build anything.
	if flag.Lookup("test.bench").Value.String() != "" {
		harness.Main(m)
	}
}

const samples = 5

func seconds(do func()) float64 {
	start := time.Now()
	do()
	return time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
