package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	defaults "github.com/cert-manager/cert-manager/internal/apis/config/controller/v1alpha1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	gateways "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/gateways"
	"github.com/cert-manager/cert-manager/pkg/healthz"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	// Each kind of issuer registers itself.
	_ "github.com/cert-manager/cert-manager/pkg/issuer/acme"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
)

// runController serves its health port at once, and starts the controllers when it leads. It serves no metrics.
func runController(ctx context.Context, args []string) error {
	settings, err := controllerSettings(args)
	if err != nil {
		return err
	}
	options, err := contextOptions(settings)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	factory, err := controller.NewContextFactory(ctx, options)
	if err != nil {
		return err
	}
	shared, err := factory.Build()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.HealthzListenAddress)
	if err != nil {
		return err
	}
	health := healthz.NewServer(settings.LeaderElectionConfig.HealthzTimeout)
	group.Go(func() error { return health.Start(ctx, listener) })

	leading := make(chan struct{})
	group.Go(func() error { return lead(ctx, shared, settings, leading) })
	group.Go(func() error {
		select {
		case <-ctx.Done():
			return nil
		case <-leading:
			return startControllers(ctx, group, factory, shared, settings.NumberOfConcurrentWorkers)
		}
	})
	return group.Wait()
}

// lead closes leading when this process holds the Lease, and fails when it no longer does.
func lead(ctx context.Context, shared *controller.Context, settings *controllerConfig, leading chan<- struct{}) error {
	election := settings.LeaderElectionConfig
	if !election.Enabled {
		close(leading)
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			// This is the only Lease that its Role grants.
			LeaseMeta:  metav1.ObjectMeta{Namespace: election.Namespace, Name: "cert-manager-controller"},
			Client:     shared.Client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: host},
		},
		LeaseDuration:   election.LeaseDuration,
		RenewDeadline:   election.RenewDeadline,
		RetryPeriod:     election.RetryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(leading) },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	elector.Run(ctx)
	return errors.New("lost the Lease")
}

func startControllers(
	ctx context.Context,
	group *errgroup.Group,
	factory *controller.ContextFactory,
	shared *controller.Context,
	workers int,
) error {
	names := slices.Clone(defaults.DefaultEnabledControllers)
	if shared.EnableGatewayAPI {
		names = append(names, gateways.ControllerName)
	}
	for _, name := range names {
		loop, err := controller.Known()[name](factory)
		if err != nil {
			return fmt.Errorf("controller %s: %w", name, err)
		}
		group.Go(func() error { return loop.Run(workers, ctx) })
	}
	// Informers start last, as each controller adds those that it needs.
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
	shared.HTTP01ResourceMetadataInformersFactory.Start(ctx.Done())
	if shared.EnableGatewayAPI {
		shared.GWShared.Start(ctx.Done())
	}
	return nil
}
