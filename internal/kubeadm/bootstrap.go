package kubeadm

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// Bootstrap creates the cluster if it is certain that there is none. It finishes or adopts a cluster that has this
// stack's keys, and refuses in every other case. No other operation runs `kubeadm init` on a host without data.
// It returns the cluster's UID.
func (c *Cluster) Bootstrap(ctx context.Context, in protocol.Bootstrap) (string, error) {
	controlPlanes, err := connectControlPlanes(ctx, c.hosts, in.ControlPlanes)
	if err != nil {
		return "", fmt.Errorf("%w\nNo cluster is started until every control plane answers, "+
			"since one that does not may already run a cluster", err)
	}
	defer closeControlPlanes(controlPlanes)

	boot := c.newBootstrap(in)
	if err := boot.initIfNeeded(ctx, controlPlanes); err != nil {
		return "", err
	}
	uid, err := boot.awaitEndpoint(ctx)
	if err != nil {
		return "", err
	}
	err = c.UpdateSettings(ctx, in)
	return uid, err
}

// UpdateSettings checks an edit, and stores in the cluster what concerns all nodes. It changes no node: each is
// brought up to date by its own [Cluster.ReconcileNode].
func (c *Cluster) UpdateSettings(ctx context.Context, in protocol.Bootstrap) error {
	err := c.Check(ctx, in.ClusterSpec)
	switch {
	case errors.Is(err, errNoNodes):
		// A new cluster has nothing that an edit could harm.
	case errors.Is(err, ErrUnchecked):
		return fmt.Errorf("%w\nNothing can change while the API is down: "+
			"bring the control planes back, or run `slipway restore`", err)
	case err != nil:
		return err
	}

	err = c.api.editEntry(ctx, kubeadmConfigEntry, func(old string) (string, error) {
		// The stored version stays, because only `kubeadm upgrade` may raise it.
		running, err := versionIn(old)
		if err != nil {
			return "", err
		}
		settings, _ := clusterSettings(in.Setup, running)
		return toYAML(settings), nil
	})
	if err != nil {
		return err
	}
	return publishSpec(ctx, c.api, in, *c.limits)
}

// controlPlaneHost is the host of a control plane, with the facts that were gathered when it was connected to.
type controlPlaneHost struct {
	*host
	placement protocol.Placement
	facts     hostFacts
}

// connectControlPlanes succeeds only if every host answers, and is blank or ours.
func connectControlPlanes(
	ctx context.Context, hosts *hostDialer, placements []protocol.Placement,
) ([]controlPlaneHost, error) {
	var connected []controlPlaneHost
	for _, placement := range placements {
		controlPlane, err := connectControlPlane(ctx, hosts, placement)
		if err != nil {
			closeControlPlanes(connected)
			return nil, err
		}
		connected = append(connected, controlPlane)
	}
	return connected, nil
}

func connectControlPlane(
	ctx context.Context, hosts *hostDialer, placement protocol.Placement,
) (controlPlaneHost, error) {
	host, err := hosts.connect(ctx, placement.Name, placement.Route)
	if err != nil {
		return controlPlaneHost{}, err
	}
	facts, err := host.gatherOwnFacts(ctx)
	if err != nil {
		host.close()
		return controlPlaneHost{}, err
	}
	if err := host.checkCanBeNode(facts, placement.PrivateAddress); err != nil {
		host.close()
		return controlPlaneHost{}, err
	}
	return controlPlaneHost{host: host, placement: placement, facts: facts}, nil
}

func closeControlPlanes(controlPlanes []controlPlaneHost) {
	for _, controlPlane := range controlPlanes {
		controlPlane.close()
	}
}

// bootstrap starts the first control plane of a new cluster, or of one that is being restored.
type bootstrap struct {
	in protocol.Bootstrap

	apiOnce   apiClient
	apiDialer *apiDialer
	files     renderer
	limits    *limits
	report    reporter
}

func (c *Cluster) newBootstrap(in protocol.Bootstrap) *bootstrap {
	return &bootstrap{
		in:        in,
		apiOnce:   c.apiOnce,
		apiDialer: c.apiDialer,
		files:     c.files,
		limits:    c.limits,
		report:    c.report,
	}
}

// initIfNeeded decides whether `kubeadm init` has to run, and on which host.
func (b *bootstrap) initIfNeeded(ctx context.Context, controlPlanes []controlPlaneHost) error {
	var withData []controlPlaneHost
	for _, controlPlane := range controlPlanes {
		if controlPlane.facts.hasEtcdData {
			withData = append(withData, controlPlane)
		}
	}
	_, endpointErr := b.apiOnce.Access(ctx)

	switch {
	case len(withData) > 1:
		// A second control plane can have joined only after the init had finished.
		return nil
	case len(withData) == 1:
		return b.resumeInit(ctx, withData[0])
	case isForeignCertificate(endpointErr):
		return fmt.Errorf("another cluster or server answers at %s, so none was started; "+
			"give this one an endpoint of its own: %w", b.apiOnce.address, endpointErr)
	case endpointErr == nil:
		// The cluster runs on other hosts, and these will join it.
		return nil
	default:
		return b.initWithoutData(ctx, controlPlanes[0])
	}
}

// initWithoutData starts a new cluster. It first clears what an earlier attempt may have left.
func (b *bootstrap) initWithoutData(ctx context.Context, first controlPlaneHost) error {
	if first.facts.hasClusterState() {
		if err := first.reset(ctx); err != nil {
			return err
		}
	}
	return b.installAndInit(ctx, first)
}

// resumeInit finishes an init that was interrupted, and leaves a finished cluster alone. The stored spec tells the
// two apart, because an init writes it last.
func (b *bootstrap) resumeInit(ctx context.Context, first controlPlaneHost) error {
	api, err := b.apiDialer.direct(first.placement.PrivateAddress, first.dial)
	if err != nil {
		return err
	}
	stored, err := readStoredSpec(ctx, api)
	if err == nil {
		return b.initAgainIfMisconfigured(ctx, first, api, stored)
	}
	begunVersion := first.facts.controlPlaneVersion
	if begunVersion != "" && begunVersion != b.in.Software.Version {
		return fmt.Errorf("cluster.version: host %s has begun a cluster of %s; "+
			"set it back until that is up, or destroy the stack", first.name, begunVersion)
	}
	return b.installAndInit(ctx, first)
}

// initAgainIfMisconfigured lets the user correct a setting that normally cannot change, such as a mistyped endpoint,
// which shows only after the init. That is safe only while no node has been added, so that the cluster holds nothing.
func (b *bootstrap) initAgainIfMisconfigured(
	ctx context.Context, first controlPlaneHost, api apiClient, stored storedSpec,
) error {
	refusal := CheckFixed(stored.Fixed, b.in.ClusterSpec.Fixed)
	if refusal == nil {
		return nil
	}
	nodes, err := api.listNodes(ctx, "")
	isCertainlyEmpty := err == nil && len(nodes) == 0
	if !isCertainlyEmpty {
		return refusal
	}
	if err := first.reset(ctx); err != nil {
		return err
	}
	return b.installAndInit(ctx, first)
}

func (b *bootstrap) installAndInit(ctx context.Context, first controlPlaneHost) error {
	if err := first.install(ctx, first.facts, b.in.Setup); err != nil {
		return err
	}
	noCleanUp := func(context.Context, apiClient) error { return nil }
	return b.runInit(ctx, first, noCleanUp)
}

// runInit runs `kubeadm init`, which keeps any etcd data that the host has. cleanUp gets the new API server before the
// cluster counts as finished, and may be called more than once.
func (b *bootstrap) runInit(
	ctx context.Context, first controlPlaneHost, cleanUp func(context.Context, apiClient) error,
) error {
	api, err := b.apiDialer.direct(first.placement.PrivateAddress, first.dial)
	if err != nil {
		return err
	}
	files := b.files.markerFiles(first.placement, b.in.Setup)
	files = append(files, b.files.controlPlaneFiles(first.placement, b.in.Setup, b.in.Software.Version)...)
	vars := scriptVars{"files": filesVar(files...), "address": {first.placement.PrivateAddress}}
	if err := first.run(ctx, "init", vars); err != nil {
		return err
	}

	err = wait.Patiently(ctx, "the new API server", b.limits.stepTimeout()/4, func() error {
		if err := advertiseEndpoint(ctx, api, b.in.Endpoint); err != nil {
			return err
		}
		if err := cleanUp(ctx, api); err != nil {
			return err
		}
		return publishSpec(ctx, api, b.in, *b.limits)
	})
	return first.withLogs(ctx, err)
}

// advertiseEndpoint sends joining nodes to the load balancer. kubeadm has put the first control plane's own address
// into cluster-info, because that is the address in the host's kubeconfig.
func advertiseEndpoint(ctx context.Context, api apiClient, endpoint string) error {
	clusterInfo := configMapEntry{namespace: metav1.NamespacePublic, name: "cluster-info", key: "kubeconfig"}
	return api.editEntry(ctx, clusterInfo, func(old string) (string, error) {
		kubeconfig, err := clientcmd.Load([]byte(old))
		if err != nil || len(kubeconfig.Clusters) == 0 {
			return "", errors.Join(errors.New("the ConfigMap cluster-info names no cluster"), err)
		}
		for _, cluster := range kubeconfig.Clusters {
			cluster.Server = "https://" + endpoint
		}
		data, err := clientcmd.Write(*kubeconfig)
		return string(data), err
	})
}

// awaitEndpoint waits until the API answers through the load balancer, and returns the cluster's UID.
func (b *bootstrap) awaitEndpoint(ctx context.Context) (string, error) {
	b.report.progressf("waiting for the API at %s", b.apiOnce.address)
	var access protocol.Access
	err := wait.Patiently(ctx, "the API to answer at "+b.apiOnce.address, b.limits.stepTimeout(), func() error {
		var err error
		access, err = b.apiOnce.Access(ctx)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%w\nThe load balancer must pass TCP to port 6443 of the control planes, "+
			"and let this machine in", err)
	}
	return access.UID, nil
}
