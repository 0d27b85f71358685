package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/protocol"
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
	backing  *backing
	// fleet is set where kubeadm builds the cluster, and machines too if that is at UpCloud.
	fleet    *fleet
	machines *machines.Machines
}

func (n *networking) deploy(opts ...pulumi.ResourceOption) error {
	if err := n.ctx.RegisterComponentResource("slipway:index:Networking", n.name, n, opts...); err != nil {
		return err
	}
	// The CRDs come first, as Cilium's chart looks for them. No other pod starts without the network plugin.
	crds, err := n.gatewayAPI()
	if err != nil {
		return err
	}
	cloud, err := n.cloudController()
	if err != nil {
		return err
	}
	network := slices.Concat(crds, cloud)
	if n.settings.CNI == config.CNICilium {
		if network, err = n.cilium(pulumi.DependsOn(network)); err != nil {
			return err
		}
	} else if n.settings.CNI == config.CNINone && (n.settings.Provider == config.ProviderKind || n.fleet != nil) {
		n.warn("cluster.cni is none, so no pod starts, and add-ons time out, until you install a network plugin.")
	}
	approver, err := n.nodeServices(network)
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

func (n *networking) warn(message string) { _ = n.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: n}) }

func (n *networking) dnsHosts() error {
	if len(n.settings.DNSHosts) == 0 {
		return nil
	}
	in := protocol.DNSHosts{Hosts: map[string]string{}}
	for name, address := range n.settings.DNSHosts {
		in.Hosts[name] = address.String()
	}
	_, err := protocol.Register(n.ctx, protocol.DNSHostsType, n.name+"-dns-hosts", in, protocol.In(n.info.Kubeconfig), pulumi.Parent(n))
	return err
}

func (n *networking) gatewayAPI() ([]pulumi.Resource, error) {
	s := n.settings.GatewayAPI
	if !s.Installs() {
		return nil, nil
	}
	source := gatewayAPIURL
	if dir := n.info.Charts.Dir; dir != "" {
		source = filepath.Join(dir, gatewayAPIFile)
	}
	source = cmp.Or(s.Source, source)
	if _, err := os.Stat(config.ExpandHome(source)); err != nil && !strings.Contains(source, "://") {
		return nil, fmt.Errorf("cluster.gatewayAPI.source: %q does not exist; save %s there, or set this key", source, gatewayAPIURL)
	}
	in := protocol.CRDBundle{Source: source, SHA256: s.SHA256}
	bundle, err := protocol.Register(n.ctx, protocol.CRDBundleType, n.name+"-gateway-api", in, protocol.In(n.info.Kubeconfig), pulumi.Parent(n))
	return []pulumi.Resource{bundle}, err
}

func (n *networking) metricsServer(after pulumi.ResourceOption) error {
	s := n.settings.MetricsServer
	if !s.On() {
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
		values["args"] = []any{"--kubelet-insecure-tls"} // its kubelets sign their own certificates
	}
	if simulated(n.settings) {
		values["apiService"] = chart.Values{"create": false} // an API that never answers blocks deleting any namespace
	}
	_, err := chart.Install(n.ctx, n.name+"-metrics-server", n, n.info.ChartTarget(), chart.Release{
		Pin: chart.MetricsServer, Override: s.Chart, Name: "metrics-server", Namespace: pulumi.String("kube-system"), Timeout: s.Timeout,
		Values: chart.Merge(values, chart.Images(n.info.Charts, map[string]string{"image.repository": "registry.k8s.io/metrics-server/metrics-server"})),
	}, after)
	return err
}

// simulated tells that no container runs in the cluster.
func simulated(s config.Cluster) bool { return s.Rehearsal || s.Provider == config.ProviderSandbox }
