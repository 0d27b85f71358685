package main

import (
	"fmt"
	"slices"

	config "github.com/cert-manager/cert-manager/internal/apis/config/controller"
	"github.com/cert-manager/cert-manager/internal/apis/config/controller/validation"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/configfile"
	dns "github.com/cert-manager/cert-manager/pkg/issuer/acme/dns/util"
	logf "github.com/cert-manager/cert-manager/pkg/logs"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
)

type controllerConfig = config.ControllerConfiguration

func controllerSettings(args []string) (*controllerConfig, error) {
	file := configfile.New()
	if err := loadConfig(file, "controller.config.cert-manager.io", "ControllerConfiguration", args); err != nil {
		return nil, err
	}
	settings := file.Config
	if err := controllerFlags(settings).Parse(args); err != nil {
		return nil, err
	}
	if !slices.Equal(settings.Controllers, []string{"*"}) {
		return nil, fmt.Errorf("controllers is %q, but this program runs only the default ones", settings.Controllers)
	}
	problems := validation.ValidateControllerConfiguration(settings, nil)
	if err := applySettings(problems, settings.FeatureGates, &settings.Logging); err != nil {
		return nil, err
	}
	return settings, nil
}

// controllerFlags has the flags that the chart writes for Slipway's values, and those that move a listener or resolver.
func controllerFlags(settings *controllerConfig) *pflag.FlagSet {
	flags := newFlags()
	addSharedFlags(flags, &settings.LeaderElectionConfig.LeaderElectionConfig, &settings.FeatureGates)
	logf.AddFlags(&settings.Logging, flags)
	for name, value := range map[string]*string{
		"acme-http01-solver-image":        &settings.ACMEHTTP01Config.SolverImage,
		"cluster-resource-namespace":      &settings.ClusterResourceNamespace,
		"default-issuer-group":            &settings.IngressShimConfig.DefaultIssuerGroup,
		"default-issuer-kind":             &settings.IngressShimConfig.DefaultIssuerKind,
		"default-issuer-name":             &settings.IngressShimConfig.DefaultIssuerName,
		"internal-healthz-listen-address": &settings.HealthzListenAddress,
	} {
		flags.StringVar(value, name, *value, "")
	}
	dns01 := &settings.ACMEDNS01Config
	flags.StringSliceVar(&dns01.RecursiveNameservers, "dns01-recursive-nameservers", dns01.RecursiveNameservers, "")
	flags.BoolVar(&dns01.RecursiveNameserversOnly, "dns01-recursive-nameservers-only", dns01.RecursiveNameserversOnly, "")
	flags.IntVar(&settings.MaxConcurrentChallenges, "max-concurrent-challenges", settings.MaxConcurrentChallenges, "")
	return flags
}

// contextOptions puts the settings into the form that the controllers read.
func contextOptions(settings *controllerConfig) (controller.ContextOptions, error) {
	options := controller.ContextOptions{
		APIServerHost:      settings.APIServerHost,
		Kubeconfig:         kubeconfig(settings.KubeConfig),
		KubernetesAPIBurst: settings.KubernetesAPIBurst,
		KubernetesAPIQPS:   settings.KubernetesAPIQPS,
	}
	options.MaxConcurrentChallenges = settings.MaxConcurrentChallenges
	options.ClusterResourceNamespace = settings.ClusterResourceNamespace
	options.EnableGatewayAPI = settings.GatewayAPIConfig.Enabled

	options.EnableOwnerRef = settings.EnableCertificateOwnerRef
	options.CopiedAnnotationPrefixes = settings.CopiedAnnotationPrefixes
	options.CertificateRequestMinimumBackoffDuration = settings.CertificateRequestMinimumBackoffDuration
	options.CertificateRequestMaximumBackoffDuration = settings.CertificateRequestMaximumBackoffDuration

	shim := settings.IngressShimConfig
	options.DefaultIssuerGroup = shim.DefaultIssuerGroup
	options.DefaultIssuerKind = shim.DefaultIssuerKind
	options.DefaultIssuerName = shim.DefaultIssuerName
	options.DefaultAutoCertificateAnnotations = shim.DefaultAutoCertificateAnnotations
	options.GatewayAPIExtraProtocols = sets.New(settings.GatewayAPIConfig.ExtraProtocols...)

	dns01 := settings.ACMEDNS01Config
	options.DNS01CheckAuthoritative = !dns01.RecursiveNameserversOnly
	options.DNS01CheckRetryPeriod = dns01.CheckRetryPeriod
	options.DNS01Nameservers = dns01.RecursiveNameservers
	if len(options.DNS01Nameservers) == 0 {
		options.DNS01Nameservers = dns.RecursiveNameservers
	}

	http01 := settings.ACMEHTTP01Config
	options.ACMEHTTP01SolverRunAsNonRoot = http01.SolverRunAsNonRoot
	options.HTTP01SolverImage = http01.SolverImage
	options.HTTP01SolverNameservers = http01.SolverNameservers
	for quantity, text := range map[*resource.Quantity]string{
		&options.HTTP01SolverResourceLimitsCPU:     http01.SolverResourceLimitsCPU,
		&options.HTTP01SolverResourceLimitsMemory:  http01.SolverResourceLimitsMemory,
		&options.HTTP01SolverResourceRequestCPU:    http01.SolverResourceRequestCPU,
		&options.HTTP01SolverResourceRequestMemory: http01.SolverResourceRequestMemory,
	} {
		parsed, err := resource.ParseQuantity(text)
		if err != nil {
			return controller.ContextOptions{}, err
		}
		*quantity = parsed
	}
	return options, nil
}
