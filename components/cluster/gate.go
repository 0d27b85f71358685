package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Gate is the part of a cluster on servers that must come before them: its keys, the check that refuses an unsafe
// edit, and the hooks that let servers restart only in turn. Give one to Machines for the upcloud provider.
type Gate struct {
	pulumi.ResourceState

	name     string
	settings config.Cluster
	backup   config.Backup
	protect  bool
	wanted   protocol.ClusterSpec
	// sizes has, by node, the settings for whose change the cloud stops its server.
	sizes map[string]string
	// api and the two keys complete a protocol.Connection.
	api, identity, sshKey pulumi.StringInput
	authority             pulumi.StringOutput
	outline               pulumi.Resource
	restarts              sync.Map
	began                 time.Time
}

// NewGate takes the name and Args that the Cluster will get. It registers nothing until Machines calls Watch.
func NewGate(name string, args *Args) *Gate {
	return &Gate{name: name, settings: args.Settings, backup: args.Backup, began: time.Now()}
}

// Watch implements [machines.Gate].
func (g *Gate) Watch(ctx *pulumi.Context, m *machines.Machines) (_ pulumi.ResourceOption, err error) {
	if g.settings, err = config.Resolve("cluster", g.settings); err != nil {
		return nil, err
	}
	if g.settings.Provider != config.ProviderUpCloud {
		return nil, fmt.Errorf("cluster.provider: %q does not run on Machines; use upcloud", g.settings.Provider)
	}
	g.settings.Name = cmp.Or(g.settings.Name, names.OfStack(ctx, g.name, "cluster", maxName))
	g.protect, g.sshKey, g.api = m.Settings.Protects(), m.SSHKey, pulumi.Sprintf("%s:%d", m.PublicName, config.APIPort)
	var members []protocol.Member
	g.sizes = map[string]string{}
	for _, node := range m.Settings.Nodes() {
		member, pool := upCloudMember(m, node), m.Settings.Pools[node.Pool()]
		members = append(members, member)
		g.sizes[member.Name] = fmt.Sprintln(pool.Plan, pool.CPU, pool.Memory, pool.DiskSize, m.Settings.IPv6)
	}
	if err := g.register(ctx, members, nil); err != nil {
		return nil, err
	}
	after := pulumi.DependsOn([]pulumi.Resource{g.outline})
	if ctx.RunningWithMocks() {
		return after, nil
	}
	hooks, err := g.hooks(ctx)
	return pulumi.Composite(after, pulumi.ResourceHooks(hooks)), err
}

func (g *Gate) register(ctx *pulumi.Context, members []protocol.Member, fixed map[string]string, opts ...pulumi.ResourceOption) error {
	s := g.settings
	backup, err := config.Resolve("backup", g.backup)
	if err != nil {
		return err
	}
	g.wanted = protocol.ClusterSpec{Version: downloads.Patch(s.Version), Backups: backup.On(), Members: members, Fixed: map[string]string{
		"cluster.provider": string(s.Provider), "cluster.name": s.Name, "cluster.cni": string(s.CNI),
		"cluster.podCIDR": s.PodCIDR.String(), "cluster.serviceCIDR": s.ServiceCIDR.String(),
	}}
	maps.Copy(g.wanted.Fixed, fixed)
	if err := ctx.RegisterComponentResource("slipway:index:Gate", g.name, g, opts...); err != nil {
		return err
	}
	keys, err := protocol.NewKey(ctx, protocol.IdentityType, g.name, pulumi.Composite(pulumi.Parent(g), pulumi.Protect(g.protect)))
	if err != nil {
		return err
	}
	g.identity, g.authority = keys.Private, keys.Public
	outline := protocol.ClusterCheck{Connection: g.limits(), ClusterSpec: g.wanted, Restarts: g.restartFingerprints()}
	g.outline, err = protocol.Register(ctx, protocol.ClusterCheckType, g.name, outline, g.reach(nil), pulumi.Parent(g))
	if err != nil {
		return err
	}
	return ctx.RegisterResourceOutputs(g, pulumi.Map{})
}

// restartFingerprints let the ClusterCheck see that an edit restarts nodes, besides replacing others.
func (g *Gate) restartFingerprints() map[string]string {
	k := g.settings.Kubeadm
	// These settings are plain data, which always marshals.
	controlPlane, _ := json.Marshal(controlPlaneSettings(g.settings, ""))
	fingerprints := map[string]string{}
	for _, member := range g.wanted.Members {
		settings := fmt.Appendln(nil, g.sizes[member.Name], k.KubeletArgs, k.OSUpdates, k.Containerd, k.Runc)
		if member.Role == config.ControlPlane {
			settings = append(settings, controlPlane...)
		}
		fingerprints[member.Name] = fmt.Sprintf("%.4x", sha256.Sum256(settings))
	}
	return fingerprints
}

// limits is the part of a protocol.Connection that is known now.
func (g *Gate) limits() protocol.Connection {
	k := g.settings.Kubeadm
	return protocol.Connection{TimeoutSeconds: int(k.Timeout.Seconds()), DrainSeconds: int(k.DrainTimeout.Seconds()), MaxUnavailable: k.MaxUnavailable}
}

// reach adds the rest to a resource's inputs.
func (g *Gate) reach(more pulumi.Map) pulumi.Map {
	inputs := pulumi.Map{"api": g.api, "identity": pulumi.ToSecret(g.identity), "sshKey": pulumi.ToSecret(g.sshKey)}
	maps.Copy(inputs, more)
	return inputs
}

// hooks put the restart by which UpCloud resizes a server inside the gate.
func (g *Gate) hooks(ctx *pulumi.Context) (*pulumi.ResourceHookBinding, error) {
	before, beforeErr := ctx.RegisterResourceHook(g.name+"-before-restart", func(args *pulumi.ResourceHookArgs) error {
		if node, restarts := machines.Restarts(args.OldInputs, args.NewInputs); restarts {
			return g.beginRestart(ctx, args.URN, node)
		}
		return nil
	}, nil)
	after, afterErr := ctx.RegisterResourceHook(g.name+"-after-restart", func(args *pulumi.ResourceHookArgs) error {
		return g.endRestart(ctx.Context(), args.URN, true)
	}, nil)
	failed, failedErr := ctx.RegisterErrorHook(g.name+"-failed-restart", func(args *pulumi.ErrorHookArgs) (retry bool, err error) {
		return false, g.endRestart(ctx.Context(), args.URN, false)
	})
	return &pulumi.ResourceHookBinding{
		BeforeUpdate: []*pulumi.ResourceHook{before}, AfterUpdate: []*pulumi.ResourceHook{after}, OnError: []*pulumi.ErrorHook{failed},
	}, cmp.Or(beforeErr, afterErr, failedErr)
}

// ungated names the variable that lets servers restart when their cluster does not answer.
const ungated = "SLIPWAY_RESTART_UNCHECKED"

func (g *Gate) beginRestart(ctx *pulumi.Context, server pulumi.URN, node string) error {
	reach := g.limits()
	var errs [3]error
	reach.API, errs[0] = hook.Value(ctx.Context(), g.api)
	reach.Identity, errs[1] = hook.Value(ctx.Context(), g.identity)
	reach.SSHKey, errs[2] = hook.Value(ctx.Context(), g.sshKey)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	restart, err := kubeadm.BeginRestart(ctx.Context(), reach, kubeadm.Env{Began: g.began, Progress: func(message string) {
		_ = ctx.Log.Info(message, &pulumi.LogArgs{Resource: g, Ephemeral: true})
	}}, node)
	switch {
	case errors.Is(err, kubeadm.ErrUnchecked) && os.Getenv(ungated) != "":
		return ctx.Log.Warn(node+" restarts without a drain, as "+ungated+" is set.", &pulumi.LogArgs{Resource: g})
	case errors.Is(err, kubeadm.ErrUnchecked):
		return fmt.Errorf("%w\n%s was not restarted. If there is no cluster yet, or it is down for want of this edit, run `up` once with %s=1", err, node, ungated)
	case restart != nil:
		g.restarts.Store(server, restart)
	}
	return err
}

func (g *Gate) endRestart(ctx context.Context, server pulumi.URN, done bool) error {
	restart, begun := g.restarts.LoadAndDelete(server)
	if !begun {
		return nil
	}
	if !done {
		restart.(*kubeadm.Restart).Fail(ctx)
		return nil
	}
	return restart.(*kubeadm.Restart).End(ctx)
}
