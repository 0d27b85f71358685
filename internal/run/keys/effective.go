package keys

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/names"
)

// settings is a config in which each meaning has one spelling.
type settings struct {
	config.Stack
	nodes  []config.Node
	byName map[string]config.Node
}

// effective evens out the defaults that only the components know, so that writing one out is no edit. It copies each
// section that it changes.
func effective(project, stack string, given *config.Stack) *settings {
	s := &settings{Stack: *given, nodes: given.Cluster.Nodes(), byName: map[string]config.Node{}}
	defaultName := project + "-" + stack
	forgetDefault(&s.Cluster.Name, names.Fit(defaultName, names.MaxCluster))
	forgetDefault(&s.Backup.Prefix, stack)
	if s.UpCloud != nil {
		s.nodes = s.UpCloud.Nodes()
		s.Cluster.Pools = nil // They are a copy of upcloud.pools.
		s.UpCloud = new(*s.UpCloud)
		forgetDefault(&s.UpCloud.Prefix, names.Fit(defaultName, names.MaxPrefix))
		s.evenUpCloud()
	}
	for _, node := range s.nodes {
		s.byName[node.Name] = node
	}
	s.Cluster.Pools = maps.Clone(s.Cluster.Pools)
	for name, pool := range s.Cluster.Pools {
		pool.Count = countOf(pool)
		s.Cluster.Pools[name] = pool
	}
	s.evenVersions()
	s.evenCharts()
	s.Ingress.Service.Type = cmp.Or(s.Ingress.Service.Type, s.defaultServiceType())
	forgetDefault(&s.Ingress.Service.ExternalTrafficPolicy, s.defaultTrafficPolicy())
	return s
}

func forgetDefault(value *string, usual string) {
	if *value == usual {
		*value = ""
	}
}

func countOf(pool config.Pool) *int {
	if len(pool.Names) > 0 {
		return nil
	}
	return new(pool.Size())
}

func (s *settings) evenUpCloud() {
	s.UpCloud.Pools = maps.Clone(s.UpCloud.Pools)
	for name, pool := range s.UpCloud.Pools {
		pool.Count = countOf(pool.Shape())
		s.UpCloud.Pools[name] = pool
	}

	s.UpCloud.Generations = maps.Clone(s.UpCloud.Generations)
	maps.DeleteFunc(s.UpCloud.Generations, func(_ string, generation int) bool { return generation <= 1 })

	// The frontends that only stand for ingress.tcp are judged there.
	balancer := &s.UpCloud.LoadBalancer
	balancer.Frontends = maps.Clone(balancer.Frontends)
	for _, port := range s.Ingress.TCP {
		name := fmt.Sprint("tcp-", port.Port)
		implied := config.Frontend{
			Port:          port.Port,
			TargetPort:    port.NodePort,
			Public:        new(true),
			ProxyProtocol: balancer.SendsProxyHeader(),
		}
		if balancer.ServesIngress() && reflect.DeepEqual(balancer.Frontends[name], implied) {
			delete(balancer.Frontends, name)
		}
	}
}

// evenVersions names the releases that are installed.
func (s *settings) evenVersions() {
	cluster := &s.Cluster
	if cluster.Kubeadm == nil {
		cluster.Version = cluster.Minor()
		return
	}
	cluster.Version = downloads.Kubernetes.Patch(cluster.Version)
	cluster.Kubeadm = new(*cluster.Kubeadm)
	cluster.Kubeadm.Containerd = downloads.Containerd.Patch(cluster.Kubeadm.Containerd)
	cluster.Kubeadm.Runc = downloads.Runc.Patch(cluster.Kubeadm.Runc)
}

func (s *settings) evenCharts() {
	forgetPin(&s.Cluster.MetalLB.Chart, chart.MetalLB)
	forgetPin(&s.Cluster.MetricsServer.Chart, chart.MetricsServer)
	forgetPin(&s.CertManager.Chart, chart.CertManager)
	forgetPin(&s.GitOps.Chart, chart.Flux)
	if s.Cluster.Cilium != nil {
		s.Cluster.Cilium = new(*s.Cluster.Cilium)
		forgetPin(&s.Cluster.Cilium.Chart, chart.Cilium)
	}
	if s.Ingress.Traefik != nil {
		s.Ingress.Traefik = new(*s.Ingress.Traefik)
		forgetPin(&s.Ingress.Traefik.Chart, chart.Traefik)
	}
}

func forgetPin(override *config.Chart, pin chart.Pin) {
	forgetDefault(&override.Repository, pin.Repository)
	forgetDefault(&override.Name, pin.Name)
	if strings.TrimPrefix(override.Version, "v") == strings.TrimPrefix(pin.Version, "v") {
		override.Version = ""
	}
}

// entersAtOneNode tells that the ingress's traffic may all come to the node ports of one node.
func (s *settings) entersAtOneNode() bool {
	provider := s.Cluster.Provider
	return provider == config.ProviderKind || provider == config.ProviderHosts && !s.Cluster.MetalLB.On()
}

// defaultServiceType is empty for a cloud of the user's own, which decides that itself.
func (s *settings) defaultServiceType() string {
	switch {
	case s.Cluster.Provider == config.ProviderCloud:
		return ""
	case s.entersAtOneNode() || s.Cluster.Provider == config.ProviderUpCloud:
		return nodePort
	}
	return loadBalancer
}

func (s *settings) defaultTrafficPolicy() string {
	if s.entersAtOneNode() && s.Ingress.Service.Type == nodePort {
		return "Cluster"
	}
	return "Local"
}
