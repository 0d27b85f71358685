package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/engine"
)

// showURLs says how to request the add-ons' URLs, which have answered by now.
func (a *app) showURLs(ctx context.Context, t *target, stack *engine.Stack, cfg *config.Stack) error {
	hasURL := func(addon config.Addon) bool { return addon.URL != "" }
	if cfg != nil && !slices.ContainsFunc(slices.Collect(maps.Values(cfg.Addons)), hasURL) {
		return nil // reading the outputs takes a while
	}
	outputs, err := stack.Outputs(ctx)
	if err != nil {
		return failed("reading the outputs", err)
	}
	urls, _ := outputs["addonURLs"].Value.(map[string]any)
	authority := shellescape.QuoteCommand([]string{os.Args[0], "output", "--stack", t.stack, "caCertificate"})
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		url := shellescape.Quote(fmt.Sprint(urls[name]))
		fmt.Fprintf(a.out, "\nThe add-on %s answers:\n\n  curl --cacert <(%s) %s\n", name, authority, url)
	}
	return nil
}
