package main

import (
	"errors"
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
	return settings, applySettings(problems, settings.FeatureGates, &settings.Logging)
}

// controllerFlags has those that the chart writes for Slipway's values, and those that move a listener or a resolver.
func controllerFlags(s *controllerConfig) *pflag.FlagSet {
	flags := newFlags()
	addSharedFlags(flags, &s.LeaderElectionConfig.LeaderElectionConfig, &s.FeatureGates)
	logf.AddFlags(&s.Logging, flags)
	for name, value := range map[string]*string{
		"acme-http01-solver-image":        &s.ACMEHTTP01Config.SolverImage,
		"cluster-resource-namespace":      &s.ClusterResourceNamespace,
		"default-issuer-group":            &s.IngressShimConfig.DefaultIssuerGroup,
		"default-issuer-kind":             &s.IngressShimConfig.DefaultIssuerKind,
		"default-issuer-name":             &s.IngressShimConfig.DefaultIssuerName,
		"internal-healthz-listen-address": &s.HealthzListenAddress,
	} {
		flags.StringVar(value, name, *value, "")
	}
	dns01 := &s.ACMEDNS01Config
	flags.StringSliceVar(&dns01.RecursiveNameservers, "dns01-recursive-nameservers", dns01.RecursiveNameservers, "")
	flags.BoolVar(&dns01.RecursiveNameserversOnly, "dns01-recursive-nameservers-only", dns01.RecursiveNameserversOnly, "")
	flags.IntVar(&s.MaxConcurrentChallenges, "max-concurrent-challenges", s.MaxConcurrentChallenges, "")
	return flags
}

// contextOptions puts the settings into the form that the controllers read.
func contextOptions(s *controllerConfig) (controller.ContextOptions, error) {
	options := controller.ContextOptions{
		APIServerHost:      s.APIServerHost,
		Kubeconfig:         kubeconfig(s.KubeConfig),
		KubernetesAPIBurst: s.KubernetesAPIBurst,
		KubernetesAPIQPS:   s.KubernetesAPIQPS,
	}
	options.MaxConcurrentChallenges = s.MaxConcurrentChallenges
	options.ClusterResourceNamespace = s.ClusterResourceNamespace
	options.EnableGatewayAPI = s.GatewayAPIConfig.Enabled

	options.EnableOwnerRef = s.EnableCertificateOwnerRef
	options.CopiedAnnotationPrefixes = s.CopiedAnnotationPrefixes
	options.CertificateRequestMinimumBackoffDuration = s.CertificateRequestMinimumBackoffDuration
	options.CertificateRequestMaximumBackoffDuration = s.CertificateRequestMaximumBackoffDuration

	shim := s.IngressShimConfig
	options.DefaultIssuerGroup = shim.DefaultIssuerGroup
	options.DefaultIssuerKind = shim.DefaultIssuerKind
	options.DefaultIssuerName = shim.DefaultIssuerName
	options.DefaultAutoCertificateAnnotations = shim.DefaultAutoCertificateAnnotations
	options.GatewayAPIExtraProtocols = sets.New(s.GatewayAPIConfig.ExtraProtocols...)

	dns01 := s.ACMEDNS01Config
	options.DNS01CheckAuthoritative = !dns01.RecursiveNameserversOnly
	options.DNS01CheckRetryPeriod = dns01.CheckRetryPeriod
	options.DNS01Nameservers = dns01.RecursiveNameservers
	if len(options.DNS01Nameservers) == 0 {
		options.DNS01Nameservers = dns.RecursiveNameservers
	}

	http01 := s.ACMEHTTP01Config
	options.ACMEHTTP01SolverRunAsNonRoot = http01.SolverRunAsNonRoot
	options.HTTP01SolverImage = http01.SolverImage
	options.HTTP01SolverNameservers = http01.SolverNameservers
	var errs [4]error
	options.HTTP01SolverResourceLimitsCPU, errs[0] = resource.ParseQuantity(http01.SolverResourceLimitsCPU)
	options.HTTP01SolverResourceLimitsMemory, errs[1] = resource.ParseQuantity(http01.SolverResourceLimitsMemory)
	options.HTTP01SolverResourceRequestCPU, errs[2] = resource.ParseQuantity(http01.SolverResourceRequestCPU)
	options.HTTP01SolverResourceRequestMemory, errs[3] = resource.ParseQuantity(http01.SolverResourceRequestMemory)
	return options, errors.Join(errs[:]...)
}
