// Command certmanager stands in for the five programs of cert-manager's chart, which no Go module holds. Its first
// argument names one. All the work is done by cert-manager's own packages; an argument that it does not know stops it.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	logf "github.com/cert-manager/cert-manager/pkg/logs"
	ctrl "sigs.k8s.io/controller-runtime"
)

// programs has the names of the chart's images, without their prefix.
var programs = map[string]func(ctx context.Context, args []string) error{
	"acmesolver":      runSolver,
	"cainjector":      runInjector,
	"controller":      runController,
	"startupapicheck": runCheck,
	"webhook":         runWebhook,
}

func main() {
	if len(os.Args) < 2 || programs[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "The first argument must be one of", slices.Sorted(maps.Keys(programs)))
		os.Exit(2)
	}
	name := os.Args[1]
	logf.InitLogs()
	ctrl.SetLogger(logf.Log)
	ctx := logf.NewContext(ctrl.SetupSignalHandler(), logf.Log, name)
	err := programs[name](ctx, os.Args[2:])
	logf.FlushLogs()
	if err != nil && ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}
