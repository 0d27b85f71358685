package main

import (
	"context"

	config "github.com/cert-manager/cert-manager/internal/apis/config/cainjector"
	"github.com/cert-manager/cert-manager/internal/apis/config/cainjector/validation"
	"github.com/cert-manager/cert-manager/internal/kube"
	certmanager "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/cainjector/configfile"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	logf "github.com/cert-manager/cert-manager/pkg/logs"
	"github.com/cert-manager/cert-manager/pkg/util"
	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func injectorSettings(args []string) (*config.CAInjectorConfiguration, error) {
	file := configfile.New()
	if err := loadConfig(file, "cainjector.config.cert-manager.io", "CAInjectorConfiguration", args); err != nil {
		return nil, err
	}
	settings := file.Config
	flags := newFlags()
	addSharedFlags(flags, &settings.LeaderElectionConfig, &settings.FeatureGates)
	logf.AddFlags(&settings.Logging, flags)
	flags.StringVar(&settings.MetricsListenAddress, "metrics-listen-address", settings.MetricsListenAddress, "")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	problems := validation.ValidateCAInjectorConfiguration(settings, nil)
	if err := applySettings(problems, settings.FeatureGates, &settings.Logging); err != nil {
		return nil, err
	}
	return settings, nil
}

func runInjector(ctx context.Context, args []string) error {
	settings, err := injectorSettings(args)
	if err != nil {
		return err
	}
	access, err := kube.BuildClientConfig("", kubeconfig(settings.KubeConfig))
	if err != nil {
		return err
	}
	// The injector takes the name of its field manager from the user agent.
	access = util.RestConfigWithUserAgent(access, "cainjector")
	kinds := runtime.NewSchemeBuilder(certmanager.AddToScheme, apiextensions.AddToScheme, apiregistration.AddToScheme)
	if err := kinds.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	// A cache could still lack a Secret whose creation has just been announced, and the injector does not look again.
	cache := &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	election := settings.LeaderElectionConfig
	manager, err := ctrl.NewManager(access, ctrl.Options{
		Scheme:                        scheme.Scheme,
		Client:                        client.Options{Cache: cache},
		Metrics:                       metrics.Options{BindAddress: settings.MetricsListenAddress},
		LeaderElection:                election.Enabled,
		LeaderElectionID:              "cert-manager-cainjector-leader-election", // the only Lease that its Role grants
		LeaderElectionNamespace:       election.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &election.LeaseDuration,
		RenewDeadline:                 &election.RenewDeadline,
		RetryPeriod:                   &election.RetryPeriod,
	})
	if err != nil {
		return err
	}
	into := settings.EnableInjectableConfig
	err = cainjector.RegisterAllInjectors(ctx, manager, cainjector.SetupOptions{
		EnableCertificatesDataSource: settings.EnableDataSourceConfig.Certificates,
		EnabledReconcilersFor: map[string]bool{
			cainjector.APIServiceName:                     into.APIServices,
			cainjector.CustomResourceDefinitionName:       into.CustomResourceDefinitions,
			cainjector.MutatingWebhookConfigurationName:   into.MutatingWebhookConfigurations,
			cainjector.ValidatingWebhookConfigurationName: into.ValidatingWebhookConfigurations,
		},
	})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
