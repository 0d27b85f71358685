package cli

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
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
	ingress, _ := outputs["ingressURL"].Value.(string)
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		answered := fmt.Sprint(urls[name])
		if !isLocal(answered) || !isLocal(ingress) {
			fmt.Fprintf(a.out, "\nThe add-on %s answers for %s at %s.\n", name, answered, ingress)
			continue
		}
		fmt.Fprintf(a.out, "\nThe add-on %s answers:\n\n  curl --cacert <(%s) %s\n",
			name, authority, shellescape.Quote(answered))
	}
	return nil
}

// isLocal tells whether curl takes a URL to this machine, with no DNS record.
func isLocal(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := parsed.Hostname()
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}
