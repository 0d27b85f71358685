// Package kind is the resource for a cluster whose nodes are containers, built on the kind library.
package kind

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const (
	createTimeout = 30 * time.Minute // The node image is about a gigabyte.
	readyTimeout  = 3 * time.Minute
	queryTimeout  = time.Minute
)

// Cluster implements [lifecycle.Resource]. Its ID is the cluster's name.
type Cluster struct{}

// Outputs is what the state keeps of a cluster.
type Outputs = protocol.KindOutputs

type instance = lifecycle.Instance[protocol.Kind, Outputs]

// Schema leaves only the nodes' labels and taints to change in place.
func (Cluster) Schema() lifecycle.Schema {
	return lifecycle.Schema{Immutable: protocol.Immutable[protocol.KindCluster], Secret: []string{"kubeconfig"}}
}

// Preflight checks the mounts, and that there is a container engine that can run the network plugin.
func (Cluster) Preflight(ctx context.Context, in protocol.Kind) error {
	engine, err := containers.Find(ctx, in.Engine)
	if err != nil {
		return err
	}
	if err := checkCNI(ctx, engine, in.CNI); err != nil {
		return err
	}
	_, err = clusterConfig(in)
	return err
}

func checkCNI(ctx context.Context, engine containers.Engine, cni config.CNI) error {
	info, err := engine.Info(ctx)
	if err != nil {
		return err
	}
	return info.CheckCNI(cni)
}

// Create makes the cluster. It never adopts or deletes one that is already there.
func (Cluster) Create(ctx context.Context, urn string, in protocol.Kind) (string, Outputs, error) {
	engine, err := containers.Find(ctx, in.Engine)
	if err != nil {
		return "", Outputs{}, err
	}
	if err := requireFreeName(ctx, engine, in.Name); err != nil {
		return "", Outputs{}, err
	}
	file, err := makerOf(urn, in.Name)
	if err != nil {
		return "", Outputs{}, err
	}
	if err := file.record(); err != nil {
		return "", Outputs{}, err
	}
	out, err := create(ctx, engine, in)
	if err != nil {
		// The state will not hold it, so nothing may stay behind.
		removeErr := remove(context.WithoutCancel(ctx), engine, in.Name)
		return "", Outputs{}, errors.Join(err, removeErr)
	}
	return in.Name, out, nil
}

func create(ctx context.Context, engine containers.Engine, in protocol.Kind) (Outputs, error) {
	out := Outputs{ActiveEngine: engine}
	layout, err := clusterConfig(in)
	if err != nil {
		return out, err
	}
	createCluster := func(provider *cluster.Provider, kubeconfigPath string) (struct{}, error) {
		return struct{}{}, provider.Create(in.Name,
			cluster.CreateWithV1Alpha4Config(layout), cluster.CreateWithKubeconfigPath(kubeconfigPath))
	}
	_, err = call(ctx, engine, "creating the kind cluster", createTimeout, createCluster)
	if err != nil {
		// kind says no more than this, and has deleted the node with its log.
		if strings.Contains(err.Error(), "could not find a log line that matches") {
			err = fmt.Errorf("%w\na node exited, or did not boot within kind's 30 seconds; "+
				"if this machine is busy, try again, and otherwise see https://kind.sigs.k8s.io/docs/user/known-issues/", err)
		}
		return out, err
	}
	made, err := listContainers(ctx, engine, in.Name)
	if err != nil {
		return out, err
	}
	for _, container := range made {
		out.ContainerIDs = append(out.ContainerIDs, container.id)
	}
	out.AddressPool, err = claimPool(ctx, engine, in.Name)
	if err != nil {
		return out, err
	}
	out.Access, err = configure(ctx, engine, protocol.Kind{}, in)
	return out, err
}

// Read notes whether the cluster runs, is stopped or was deleted by hand.
func (Cluster) Read(ctx context.Context, current instance) (Outputs, error) {
	status, _, err := observe(ctx, current)
	if err != nil {
		return Outputs{}, err
	}
	out := current.Outputs
	out.Status = status
	if out.Status == protocol.Missing {
		lifecycle.Warn(ctx, "The kind cluster was deleted, whole or in part. `up` builds it again, and `destroy` forgets it.")
	}
	return out, nil
}

// Inspect asks to start a stopped cluster, and to replace one that is gone or belongs in the other engine.
func (Cluster) Inspect(ctx context.Context, current instance, next protocol.Kind) (lifecycle.Change, error) {
	moved := next.Engine != "auto" && containers.Engine(next.Engine) != current.Outputs.ActiveEngine
	if moved || next.Name != current.ID {
		// Create would refuse too, but only after this cluster is deleted.
		engine, err := containers.Find(ctx, next.Engine)
		if err != nil {
			return lifecycle.Change{}, err
		}
		if err := requireFreeName(ctx, engine, next.Name); err != nil {
			return lifecycle.Change{}, err
		}
	}
	// An unfit network plugin is only a warning here. The cluster exists, and changing the plugin would replace it.
	if err := checkCNI(ctx, current.Outputs.ActiveEngine, next.CNI); err != nil && !moved {
		lifecycle.Warn(ctx, err.Error())
	}
	status, _, err := observe(ctx, current)
	switch {
	case err != nil:
		return lifecycle.Change{}, err
	case moved:
		return lifecycle.Change{Property: "activeEngine", Replace: true}, nil
	case status != protocol.Running || current.Outputs.Status != protocol.Running:
		return lifecycle.Change{Property: "status", Replace: status == protocol.Missing}, nil
	}
	return lifecycle.Change{}, nil
}

// Update starts stopped nodes and gives all their new labels and taints.
func (Cluster) Update(ctx context.Context, current instance, next protocol.Kind) (Outputs, error) {
	out := current.Outputs
	status, ours, err := observe(ctx, current)
	if err != nil {
		return out, err
	}
	if status == protocol.Stopped {
		lifecycle.Progress(ctx, "Starting the nodes")
		if _, err := out.ActiveEngine.Run(ctx, append([]string{"start"}, ours...)...); err != nil {
			return out, err
		}
	}
	out.Access, err = configure(ctx, out.ActiveEngine, current.Inputs, next)
	return out, err
}

// Delete removes what is left of the cluster, and spares a later one of the same name.
func (Cluster) Delete(ctx context.Context, current instance) error {
	_, ours, err := observe(ctx, current)
	if err != nil || len(ours) == 0 {
		return err
	}
	return remove(ctx, current.Outputs.ActiveEngine, current.ID)
}

// configure waits for the API server and sets the nodes' labels and taints. It does not wait for them to be
// Ready, which needs the network plugin.
func configure(ctx context.Context, engine containers.Engine, previous, next protocol.Kind) (protocol.Access, error) {
	read := func(provider *cluster.Provider, _ string) (string, error) {
		return provider.KubeConfig(next.Name, false)
	}
	var kubeconfig string
	err := wait.For(ctx, "the first control plane's kubeconfig", queryTimeout, func(ctx context.Context) error {
		var err error
		kubeconfig, err = call(ctx, engine, "reading it", queryTimeout, read)
		return err
	})
	if err != nil {
		return protocol.Access{}, err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return protocol.Access{}, err
	}
	lifecycle.Progress(ctx, "Waiting for the control plane")
	access, err := client.AwaitReady(ctx, readyTimeout)
	if err != nil {
		return protocol.Access{}, err
	}
	old := nodesByKindName(previous)
	for name, node := range nodesByKindName(next) {
		err := wait.For(ctx, "node "+name, readyTimeout, func(ctx context.Context) error {
			return client.UpdateLabelsAndTaints(ctx, name, old[name], node)
		})
		if err != nil {
			return protocol.Access{}, err
		}
	}
	return access, nil
}
