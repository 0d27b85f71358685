package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// preflight finds all that would fail a run, before minutes go into getting tools. deploying is false for a run
// that creates nothing. It returns nil for a stack that only the engine can read whole.
func (a *app) preflight(ctx context.Context, t *target, deploying bool) (*config.Stack, error) {
	file, err := t.read()
	if err != nil || file.ImportsEnvironment {
		return nil, err
	}
	cfg, err := file.Stack()
	if err != nil {
		return nil, err
	}
	if engine.IsLocal(t.stack) {
		if err := cfg.CheckPassphrase(config.PublicPassphrase); err != nil {
			return nil, err
		}
	}
	if t.stack == "dev" && file.HasSecrets {
		a.say("warning: the dev stack's passphrase is public, so anyone who has Pulumi.dev.yaml can read its secrets. Do not commit real ones.")
	}
	// What only a component can find, such as a missing chart, must not fail a run halfway.
	_, err = plan.Run(a.program, t.planned(file))
	if errors.Is(err, plan.ErrNeedsEngine) {
		a.say("warning: the offline check is skipped: " + err.Error())
		err = nil
	}
	missing := []error{err, a.checkContainerEngine(ctx, t, cfg.Cluster)}
	if cfg.Cluster.Provider == config.ProviderSandbox {
		missing = append(missing, toolchain.SandboxLacks()...)
	}
	missing = append(missing, missingCredentials(t, file, cfg)...)
	if deploying {
		missing = slices.Concat(missing, takenPorts(ctx, t, cfg), []error{cfg.Deployable(), cfg.CheckPassphrase(os.Getenv("PULUMI_CONFIG_PASSPHRASE"))})
	}
	return cfg, allOf(missing)
}

func allOf(missing []error) error {
	if missing = slices.DeleteFunc(missing, func(err error) bool { return err == nil }); len(missing) < 2 {
		return errors.Join(missing...)
	}
	text := "the stack cannot run yet:"
	for _, err := range missing {
		text += "\n- " + strings.ReplaceAll(err.Error(), "\n", "\n  ")
	}
	return errors.New(text)
}

func missingCredentials(t *target, file *config.File, cfg *config.Stack) (missing []error) {
	isSet := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
	}
	// A plugin that was started apart has an environment of its own.
	if cfg.Cluster.Provider.OnUpCloud() && !strings.Contains(os.Getenv("PULUMI_DEBUG_PROVIDERS"), "upcloud:") {
		_, err := api.Find(api.Configured(func(key string) string { return file.Values[key] }))
		missing = append(missing, err)
	}
	if engine.IsLocal(t.stack) {
		return missing
	}
	login, err := workspace.GetStoredCredentials()
	backend := cmp.Or(os.Getenv("PULUMI_BACKEND_URL"), t.backend, login.Current)
	// Pulumi Cloud keeps the key of the secrets by itself.
	hosted := strings.HasPrefix(backend, "http") || backend == "" && isSet("PULUMI_ACCESS_TOKEN")
	if backend == "" && !hosted && err == nil {
		missing = append(missing, errors.New("there is no backend for the state; set PULUMI_BACKEND_URL, or run `pulumi login`"))
	}
	needed := file.NeedsPassphrase || file.SecretsProvider == "" && !hosted
	if _, given := os.LookupEnv("PULUMI_CONFIG_PASSPHRASE"); needed && !given && !isSet("PULUMI_CONFIG_PASSPHRASE_FILE") {
		missing = append(missing, errors.New("PULUMI_CONFIG_PASSPHRASE is not set; export the passphrase of this stack's secrets"))
	}
	return missing
}

// takenPorts looks before a local stack's first kind cluster. After that, the cluster itself holds them.
func takenPorts(ctx context.Context, t *target, cfg *config.Stack) (taken []error) {
	if cfg.Cluster.Kind == nil || !beforeFirstKindCluster(t) {
		return nil
	}
	for _, m := range cfg.Cluster.Kind.AllPortMappings() {
		host := m.ListenAddress
		if host.IsUnspecified() {
			host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		if m.Protocol != "TCP" || !host.IsLoopback() {
			continue
		}
		dialer := net.Dialer{Timeout: time.Second}
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host.String(), fmt.Sprint(m.HostPort))); err == nil {
			_ = conn.Close()
			taken = append(taken, fmt.Errorf("port %d of this machine is in use; stop what listens there, or choose another under cluster.kind", m.HostPort))
		}
	}
	return taken
}
