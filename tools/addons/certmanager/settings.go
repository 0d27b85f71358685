package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/cert-manager/cert-manager/internal/apis/config/shared"
	logf "github.com/cert-manager/cert-manager/pkg/logs"
	"github.com/cert-manager/cert-manager/pkg/util/configfile"
	"github.com/cert-manager/cert-manager/pkg/util/feature"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation/field"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"
)

// loadConfig fills file from the one that --config names, or else with the defaults for its kind. Flags are parsed
// after it, so they win.
func loadConfig(file configfile.ConfigFile, group, kind string, args []string) error {
	flags := newFlags()
	flags.ParseErrorsAllowlist.UnknownFlags = true
	if err := flags.Parse(args); err != nil {
		return err
	}
	path := flags.Lookup("config").Value.String()
	if path == "" {
		return file.DecodeAndConfigure(fmt.Appendf(nil, "apiVersion: %s/v1alpha1\nkind: %s\n", group, kind))
	}
	loader, err := configfile.NewConfigurationFSLoader(nil, path)
	if err != nil {
		return err
	}
	return loader.Load(file)
}

// kubeconfig prefers the configured file to KUBECONFIG. With neither, a program uses its pod's ServiceAccount.
func kubeconfig(configured string) string { return cmp.Or(configured, os.Getenv("KUBECONFIG")) }

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("certmanager", pflag.ContinueOnError)
	flags.String("config", "", "the configuration file")
	return flags
}

// addSharedFlags adds what the chart passes to both the controller and the injector.
func addSharedFlags(flags *pflag.FlagSet, election *shared.LeaderElectionConfig, gates *map[string]bool) {
	flags.BoolVar(&election.Enabled, "leader-elect", election.Enabled, "")
	flags.StringVar(&election.Namespace, "leader-election-namespace", election.Namespace, "")
	flags.DurationVar(&election.LeaseDuration, "leader-election-lease-duration", election.LeaseDuration, "")
	flags.DurationVar(&election.RenewDeadline, "leader-election-renew-deadline", election.RenewDeadline, "")
	flags.DurationVar(&election.RetryPeriod, "leader-election-retry-period", election.RetryPeriod, "")
	flags.Var(cliflag.NewMapStringBool(gates), "feature-gates", "")
}

// applySettings sets what is global to the process, unless validation found problems.
func applySettings(problems field.ErrorList, gates map[string]bool, logging *logsapi.LoggingConfiguration) error {
	if len(problems) > 0 {
		return problems.ToAggregate()
	}
	if err := feature.DefaultMutableFeatureGate.SetFromMap(gates); err != nil {
		return err
	}
	return logf.ValidateAndApply(logging)
}
