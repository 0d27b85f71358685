// Package plugin is Slipway's Pulumi resource plugin. It provides the resources that no published plugin does: local
// clusters, the hosts and nodes of a cluster that kubeadm builds, generated keys, and waits for workloads. The
// components register them, and their type tokens begin with "slipway:".
//
// The slipway command serves the plugin in its own process, so a program that calls cli.Main needs nothing more. Under
// plain `pulumi up`, Pulumi compiles and starts the plugin from a folder of the project. That folder holds a
// PulumiPlugin.yaml with the line "runtime: go", and this main.go:
//
//	package main
//
//	import "github.com/slipway-platform/slipway/provider/plugin"
//
//	func main() { plugin.Main() }
//
// The project's Pulumi.yaml names the folder:
//
//	plugins:
//	  providers:
//	    - name: slipway
//	      path: provider
package plugin

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/answer"
	"github.com/slipway-platform/slipway/provider/internal/coredns"
	"github.com/slipway-platform/slipway/provider/internal/crds"
	"github.com/slipway-platform/slipway/provider/internal/dnshosts"
	"github.com/slipway-platform/slipway/provider/internal/existing"
	"github.com/slipway-platform/slipway/provider/internal/flux"
	"github.com/slipway-platform/slipway/provider/internal/guard"
	"github.com/slipway-platform/slipway/provider/internal/keys"
	"github.com/slipway-platform/slipway/provider/internal/kind"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
	"github.com/slipway-platform/slipway/provider/internal/nodes"
	"github.com/slipway-platform/slipway/provider/internal/rollout"
	"github.com/slipway-platform/slipway/provider/internal/sandbox"
)

// Name is the plugin's name, and the first part of its type tokens.
const Name = "slipway"

// Serve listens on loopback until ctx ends, and returns the port. engine is the address to log to, or empty if
// the engine attaches later.
func Serve(ctx context.Context, engine string) (int, error) {
	return serve(ctx, engine, nodes.ClusterCheck{OneRun: true})
}

// ServeRestoring is [Serve] for the slipway command. That can split a rebuild of servers into several runs of the
// engine, so this plugin does not refuse an edit that is too large for one. restore is nil unless the command is
// `slipway restore`.
func ServeRestoring(ctx context.Context, engine string, restore *kubeadm.Pending) (int, error) {
	return serve(ctx, engine, nodes.ClusterCheck{Restore: restore})
}

func serve(ctx context.Context, engine string, check nodes.ClusterCheck) (int, error) {
	restore := check.Restore
	service := lifecycle.NewServer(map[string]lifecycle.Handler{
		protocol.KindCluster:      lifecycle.Handle(kind.Cluster{}),
		protocol.SandboxCluster:   lifecycle.Handle(sandbox.Cluster{}),
		protocol.ExistingCluster:  lifecycle.Handle(existing.Cluster{}),
		protocol.GuardType:        lifecycle.Handle(guard.Guard{}),
		protocol.CRDBundleType:    lifecycle.Handle(crds.Bundle{}),
		protocol.DNSHostsType:     lifecycle.Handle(dnshosts.Entries{}),
		protocol.CoreDNSType:      lifecycle.Handle(coredns.Spread{}),
		protocol.FluxInstallType:  lifecycle.Handle(flux.Install{}),
		protocol.FluxSyncType:     lifecycle.Handle(flux.Sync{}),
		protocol.RolloutType:      lifecycle.Handle(rollout.Rollout{}),
		protocol.WorkloadsType:    lifecycle.Handle(rollout.Workloads{}),
		protocol.AnswerType:       lifecycle.Handle(answer.Answer{}),
		protocol.SSHKeyType:       lifecycle.Handle(keys.SSH{}),
		protocol.IdentityType:     lifecycle.Handle(keys.Identity{}),
		protocol.ClusterCheckType: lifecycle.Handle(check),
		protocol.HostType:         lifecycle.Handle(nodes.Host{}),
		protocol.BootstrapType:    lifecycle.Handle(nodes.Bootstrap{Restore: restore}),
		protocol.NodeType:         lifecycle.Handle(&nodes.Node{Restore: restore}),
		protocol.AccessType:       lifecycle.Handle(nodes.AdminKubeconfig{}),
		protocol.AuthorityType:    lifecycle.Handle(keys.Authority{}),
	})
	if engine != "" {
		if _, err := service.Attach(ctx, &pulumirpc.PluginAttach{Address: engine}); err != nil {
			return 0, err
		}
	}
	stop := make(chan bool)
	context.AfterFunc(ctx, func() { close(stop) })
	register := func(server *grpc.Server) error {
		pulumirpc.RegisterResourceProviderServer(server, service)
		return nil
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: register})
	return handle.Port, err
}
