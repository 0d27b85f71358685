// Package sandbox is the resource for a real Kubernetes control plane on loopback whose nodes kwok simulates.
package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const readyTimeout = 2 * time.Minute

// Cluster implements [lifecycle.Resource]. Its ID is the folder that holds the sandbox.
type Cluster struct{}

type instance = lifecycle.Instance[protocol.Sandbox, protocol.Access]

// Schema lets the nodes change in place.
func (Cluster) Schema() lifecycle.Schema {
	return lifecycle.Schema{Immutable: protocol.Immutable[protocol.SandboxCluster], Secret: []string{"kubeconfig"}}
}

// Preflight has nothing to check: Create gets the programs that it lacks.
func (Cluster) Preflight(context.Context, protocol.Sandbox) error { return nil }

// Create starts a new sandbox, which outlives the command.
func (Cluster) Create(ctx context.Context, urn string, in protocol.Sandbox) (string, protocol.Access, error) {
	dir, err := folderFor(urn, in.Name)
	if err != nil {
		return "", protocol.Access{}, err
	}
	if _, err := os.Stat(string(dir)); err == nil {
		lifecycle.Warn(ctx, "Removing a sandbox of this project and stack that the state does not hold: "+string(dir))
		if err := dir.remove(ctx); err != nil {
			return "", protocol.Access{}, err
		}
	}
	access, err := bringUp(ctx, dir, protocol.Sandbox{}, in)
	if err == nil {
		err = addStorageClass(ctx, access.Kubeconfig)
	}
	if err != nil {
		// The state will not hold the sandbox, so nothing may stay behind.
		removeErr := dir.remove(context.WithoutCancel(ctx))
		return "", protocol.Access{}, errors.Join(err, removeErr)
	}
	lifecycle.Info(ctx, "The sandbox has a real control plane and simulated nodes: "+
		"pods are scheduled and shown as Ready, but no container runs.")
	return string(dir), access, nil
}

// Abandon removes a sandbox that a killed run has begun. It goes by the URN, as the inputs may have been lost.
func (Cluster) Abandon(ctx context.Context, urn string, _ protocol.Sandbox) error {
	nameless, err := folderFor(urn, "")
	if err != nil {
		return err
	}
	parent, suffix := filepath.Split(string(nameless))
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			if err := folder(filepath.Join(parent, entry.Name())).remove(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read notes whether the sandbox runs.
func (Cluster) Read(ctx context.Context, current instance) (protocol.Access, error) {
	out := current.Outputs
	out.Status = folder(current.ID).status(ctx, out.Kubeconfig)
	return out, nil
}

// Inspect asks to start a stopped sandbox, as after a reboot, to replace one that is gone, and to restore its nodes.
func (Cluster) Inspect(ctx context.Context, current instance, _ protocol.Sandbox) (lifecycle.Change, error) {
	status := folder(current.ID).status(ctx, current.Outputs.Kubeconfig)
	if status != protocol.Running || current.Outputs.Status != protocol.Running {
		return lifecycle.Change{Property: "status", Replace: status == protocol.Missing}, nil
	}
	// An API that does not answer calls for an update too, which waits for it and says why it is silent.
	if err := checkNodes(ctx, current.Outputs.Kubeconfig, current.Inputs.Nodes); err != nil {
		return lifecycle.Change{Property: "nodes"}, nil //nolint:nilerr // An error here would refuse the update.
	}
	return lifecycle.Change{}, nil
}

// Update starts whatever has stopped and updates the nodes.
func (Cluster) Update(ctx context.Context, current instance, next protocol.Sandbox) (protocol.Access, error) {
	return bringUp(ctx, folder(current.ID), current.Inputs, next)
}

// Delete ends the processes and removes the folder, unless another sandbox has taken it since.
func (Cluster) Delete(ctx context.Context, current instance) error {
	dir := folder(current.ID)
	if kubeconfig, err := dir.kubeconfig(); err == nil && kubeconfig != current.Outputs.Kubeconfig {
		return nil
	}
	// A removal takes a moment, and half a sandbox is of no use.
	return dir.remove(context.WithoutCancel(ctx))
}

func bringUp(ctx context.Context, dir folder, previous, next protocol.Sandbox) (protocol.Access, error) {
	binaries, err := toolchain.Sandbox(ctx, func(message string) { lifecycle.Progress(ctx, message) })
	if err != nil {
		return protocol.Access{}, err
	}
	lifecycle.Progress(ctx, "Starting the control plane")
	if err := dir.start(ctx, binaries, next); err != nil {
		return protocol.Access{}, fmt.Errorf("%w%s", err, dir.logTails(ctx))
	}
	kubeconfig, err := dir.kubeconfig()
	if err != nil {
		return protocol.Access{}, err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return protocol.Access{}, err
	}
	access, err := client.AwaitReady(ctx, readyTimeout)
	if err == nil {
		err = syncNodes(ctx, client, previous.Nodes, next.Nodes)
	}
	if err == nil {
		err = ensureCorefile(ctx, client)
	}
	if err != nil {
		return protocol.Access{}, fmt.Errorf("%w%s", err, dir.logTails(ctx))
	}
	return access, nil
}

// folderFor returns the same folder each time for one stack in one checkout, so an interrupted Create leaks nothing.
func folderFor(urn, name string) (folder, error) {
	home, err := toolchain.Home()
	if err != nil {
		return "", err
	}
	project, err := os.Getwd()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(project + "\x00" + urn))
	return folder(filepath.Join(home, "sandboxes", fmt.Sprintf("%s-%x", name, sum[:4]))), nil
}
