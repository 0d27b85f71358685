package cluster

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// uncheckedVariable lets servers restart although their cluster does not answer.
const uncheckedVariable = "SLIPWAY_RESTART_UNCHECKED"

// restartDetector is the Restarts function of a cloud's Spec.
type restartDetector func(before, after resource.PropertyMap) (hostname string, restarts bool)

// restarter drains a node before the cloud's plugin restarts its server, and uncordons it afterwards. In between it
// holds the cluster's lease, so servers restart only in turn.
type restarter struct {
	ctx      *pulumi.Context
	gate     *Gate
	restarts restartDetector
	// began is when the run began. A restart that starts late must still see an earlier node's failure.
	began time.Time

	mu sync.Mutex
	// running has the restarts that have begun, by their server.
	running map[pulumi.URN]*kubeadm.Restart
}

// registerRestartHooks returns the option that binds a restarter to a server.
func (g *Gate) registerRestartHooks(ctx *pulumi.Context, restarts restartDetector) (pulumi.ResourceOption, error) {
	if restarts == nil || ctx.RunningWithMocks() {
		return pulumi.Composite(), nil
	}
	r := &restarter{
		ctx:      ctx,
		gate:     g,
		restarts: restarts,
		began:    time.Now(),
		running:  map[pulumi.URN]*kubeadm.Restart{},
	}
	before, err := ctx.RegisterResourceHook(g.name+"-before-restart", r.beforeUpdate, nil)
	if err != nil {
		return nil, err
	}
	after, err := ctx.RegisterResourceHook(g.name+"-after-restart", r.afterUpdate, nil)
	if err != nil {
		return nil, err
	}
	failed, err := ctx.RegisterErrorHook(g.name+"-failed-restart", r.afterFailure)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
		BeforeUpdate: []*pulumi.ResourceHook{before},
		AfterUpdate:  []*pulumi.ResourceHook{after},
		OnError:      []*pulumi.ErrorHook{failed},
	}), nil
}

func (r *restarter) beforeUpdate(args *pulumi.ResourceHookArgs) error {
	node, restarts := r.restarts(args.OldInputs, args.NewInputs)
	if !restarts {
		return nil
	}
	connection, err := r.connection()
	if err != nil {
		return err
	}
	progress := func(message string) {
		_ = r.ctx.Log.Info(message, &pulumi.LogArgs{Resource: r.gate, Ephemeral: true})
	}
	env := kubeadm.Env{Began: r.began, Progress: progress}
	restart, err := kubeadm.BeginRestart(r.ctx.Context(), connection, env, node)
	if errors.Is(err, kubeadm.ErrUnchecked) {
		return r.withoutCluster(node, err)
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[args.URN] = restart
	return nil
}

// withoutCluster decides about a restart when the cluster does not answer.
func (r *restarter) withoutCluster(node string, cause error) error {
	if os.Getenv(uncheckedVariable) != "" {
		message := node + " restarts without a drain, as " + uncheckedVariable + " is set."
		return r.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: r.gate})
	}
	return fmt.Errorf("%w\n%s was not restarted. If there is no cluster yet, or it is down for want of this edit, "+
		"run `up` once with %s=1", cause, node, uncheckedVariable)
}

func (r *restarter) afterUpdate(args *pulumi.ResourceHookArgs) error {
	restart := r.take(args.URN)
	if restart == nil {
		return nil
	}
	return restart.End(r.ctx.Context())
}

func (r *restarter) afterFailure(args *pulumi.ErrorHookArgs) (retry bool, err error) {
	restart := r.take(args.URN)
	if restart != nil {
		restart.Fail(r.ctx.Context())
	}
	return false, nil
}

// take removes and returns a server's restart. It returns nil if the update restarted no node.
func (r *restarter) take(server pulumi.URN) *kubeadm.Restart {
	r.mu.Lock()
	defer r.mu.Unlock()
	restart := r.running[server]
	delete(r.running, server)
	return restart
}

// connection reads the gate's outputs. They are known by now, because the server depends on the gate's check.
func (r *restarter) connection() (protocol.Connection, error) {
	args := r.gate.connection
	api, err := hook.Value(r.ctx.Context(), args.API)
	if err != nil {
		return protocol.Connection{}, err
	}
	identity, err := hook.Value(r.ctx.Context(), args.Identity)
	if err != nil {
		return protocol.Connection{}, err
	}
	sshKey, err := hook.Value(r.ctx.Context(), args.SSHKey)
	if err != nil {
		return protocol.Connection{}, err
	}
	return protocol.Connection{
		Identity:       identity,
		SSHKey:         sshKey,
		API:            api,
		TimeoutSeconds: args.TimeoutSeconds,
		DrainSeconds:   args.DrainSeconds,
		MaxUnavailable: args.MaxUnavailable,
	}, nil
}
