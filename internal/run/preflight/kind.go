package preflight

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/project"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

// kindClusters lists the stack's kind clusters. Without a plan it goes by the settings, so that one mistake in the
// program does not hide what else is missing.
func kindClusters(result Result) []protocol.Kind {
	var clusters []protocol.Kind
	for _, resource := range result.OfType(protocol.KindCluster) {
		clusters = append(clusters, plan.Inputs[protocol.Kind](resource))
	}
	if result.Plan == nil && result.Settings != nil && result.Settings.Cluster.Kind != nil {
		settings := result.Settings.Cluster
		clusters = append(clusters, protocol.Kind{
			Engine:       settings.Kind.Engine,
			Nodes:        settings.Nodes(),
			PortMappings: settings.Kind.AllPortMappings(),
			CNI:          settings.CNI,
		})
	}
	return clusters
}

// checkContainerEngine fails unless there is a container engine that can run a kind cluster.
func checkContainerEngine(ctx context.Context, stack *project.Stack, cluster protocol.Kind, warn func(string)) error {
	containerEngine, err := containers.Find(ctx, cluster.Engine)
	if err != nil {
		return err
	}
	info, err := containerEngine.Info(ctx)
	if err != nil {
		return err
	}
	if warning := info.CheckMemory(cluster.Nodes); warning != "" {
		warn(warning)
	}
	if !isBeforeFirstKindCluster(stack) {
		// The cluster may run in the other container engine, which only Slipway's plugin knows.
		return nil
	}
	return info.CheckCNI(cluster.CNI)
}

// isBeforeFirstKindCluster is false for a stack that is not local, because its state is not open yet.
func isBeforeFirstKindCluster(stack *project.Stack) bool {
	if !stack.IsLocal() {
		return false
	}
	return !engine.LocalHolds(stack.Project.Dir, stack.Project.Name, stack.Name, protocol.KindCluster)
}

// takenPorts looks only before a stack's first kind cluster. After that, the cluster itself holds the ports.
func takenPorts(ctx context.Context, stack *project.Stack, clusters []protocol.Kind) []error {
	if len(clusters) == 0 || !isBeforeFirstKindCluster(stack) {
		return nil
	}
	const inUse = "port %d of this machine is in use; stop what listens there, or choose another under cluster.kind"
	var taken []error
	for _, cluster := range clusters {
		for _, mapping := range cluster.PortMappings {
			if isTaken(ctx, mapping) {
				taken = append(taken, fmt.Errorf(inUse, mapping.HostPort))
			}
		}
	}
	return taken
}

// isTaken can tell only for a TCP port on loopback.
func isTaken(ctx context.Context, mapping config.PortMapping) bool {
	host := mapping.ListenAddress
	if host.IsUnspecified() {
		host = netip.MustParseAddr("127.0.0.1")
	}
	if mapping.Protocol != "TCP" || !host.IsLoopback() {
		return false
	}
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host.String(), strconv.Itoa(mapping.HostPort)))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}
