package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

const (
	gatewayAPIFile = "standard-install.yaml"
	gatewayAPIURL  = "https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.6.1/" + gatewayAPIFile
)

// networking is what must be ready before any add-on starts. It is a component of its own, so that its children
// inherit the cluster's provider.
type networking struct {
	pulumi.ResourceState

	ctx      *pulumi.Context
	name     string
	settings config.Cluster
	gitOps   config.GitOps
	info     Info
	api      apiAddress
	bare     *bareCluster
}

func (n *networking) register(opts ...pulumi.ResourceOption) error {
	if err := n.ctx.RegisterComponentResource("slipway:index:Networking", n.name, n, opts...); err != nil {
		return err
	}
	// The CRDs come before the network plugin, because Cilium's chart looks for them.
	crds, err := n.gatewayAPI()
	if err != nil {
		return err
	}
	cloudController, err := n.cloudController()
	if err != nil {
		return err
	}
	network, err := n.networkPlugin(slices.Concat(crds, cloudController))
	if err != nil {
		return err
	}
	if err := n.storageDriver(network); err != nil {
		return err
	}
	approver, err := n.certificateApprover(network)
	if err != nil {
		return err
	}
	if err := n.dnsHosts(); err != nil {
		return err
	}
	if err := n.coreDNS(network); err != nil {
		return err
	}
	if err := n.metalLB(pulumi.DependsOn(network)); err != nil {
		return err
	}
	if err := n.metricsServer(pulumi.DependsOn(slices.Concat(network, approver))); err != nil {
		return err
	}
	return n.ctx.RegisterResourceOutputs(n, pulumi.Map{})
}

// networkPlugin installs the plugin if that is Slipway's job, and returns what other pods must wait for.
func (n *networking) networkPlugin(after []pulumi.Resource) ([]pulumi.Resource, error) {
	if n.settings.CNI == config.CNICilium {
		return n.cilium(pulumi.DependsOn(after))
	}
	startsWithoutPlugin := n.settings.Provider == config.ProviderKind || n.bare.servers != nil
	if n.settings.CNI == config.CNINone && startsWithoutPlugin {
		n.warn("cluster.cni is none, so no pod starts, and add-ons time out, until you install a network plugin.")
	}
	return after, nil
}

func (n *networking) warn(message string) { _ = n.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: n}) }

func (n *networking) dnsHosts() error {
	if len(n.settings.DNSHosts) == 0 {
		return nil
	}
	hosts := pulumi.StringMap{}
	for name, address := range n.settings.DNSHosts {
		hosts[name] = pulumi.String(address.String())
	}
	_, err := bindings.NewDNSHosts(n.ctx, n.name+"-dns-hosts", bindings.DNSHostsArgs{
		Kubeconfig: n.bare.kubeconfig,
		Hosts:      hosts,
	}, pulumi.Parent(n))
	return err
}

func (n *networking) gatewayAPI() ([]pulumi.Resource, error) {
	settings := n.settings.GatewayAPI
	if !settings.Installs() {
		return nil, nil
	}
	source := gatewayAPIURL
	if dir := n.info.Charts.Dir; dir != "" {
		source = filepath.Join(dir, gatewayAPIFile)
	}
	source = cmp.Or(settings.Source, source)
	if !strings.Contains(source, "://") {
		if _, err := os.Stat(config.ExpandHome(source)); err != nil {
			return nil, fmt.Errorf("cluster.gatewayAPI.source: %q does not exist; save %s there, or set this key",
				source, gatewayAPIURL)
		}
	}
	bundle, err := bindings.NewCRDBundle(n.ctx, n.name+"-gateway-api", bindings.CRDBundleArgs{
		Kubeconfig: n.bare.kubeconfig,
		Source:     pulumi.String(source),
		SHA256:     settings.SHA256,
	}, pulumi.Parent(n))
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{bundle}, nil
}

func (n *networking) metricsServer(after pulumi.ResourceOption) error {
	settings := n.settings.MetricsServer
	if !settings.On() {
		return nil
	}
	replicas := n.info.Replicas(2)
	values := chart.Values{
		"replicas":            replicas,
		"podDisruptionBudget": chart.Values{"enabled": replicas > 1, "maxUnavailable": 1},
		"topologySpreadConstraints": []any{
			chart.Spread(workload.HostKey, "ScheduleAnyway", map[string]string{"app.kubernetes.io/name": "metrics-server"}),
		},
	}
	if n.settings.Provider == config.ProviderKind {
		// The kubelets of kind sign their own certificates.
		values["args"] = []any{"--kubelet-insecure-tls"}
	}
	if simulated(n.settings) {
		// An API that never answers would block the deletion of every namespace.
		values["apiService"] = chart.Values{"create": false}
	}
	images := map[string]string{"image.repository": "registry.k8s.io/metrics-server/metrics-server"}
	_, err := chart.Install(n.ctx, n.name+"-metrics-server", n, n.info.ChartTarget(), chart.Release{
		Pin:       chart.MetricsServer,
		Override:  settings.Chart,
		Name:      "metrics-server",
		Namespace: pulumi.String("kube-system"),
		Timeout:   settings.Timeout,
		Values:    chart.Merge(values, chart.Images(n.info.Charts, images)),
	}, after)
	return err
}
