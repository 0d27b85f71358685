package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

// container is a node or the load balancer of a cluster.
type container struct {
	id      string
	running bool
}

// observe returns the cluster's state and the IDs of its containers that are left.
func observe(ctx context.Context, current instance) (protocol.Status, []string, error) {
	engine, err := containers.Find(ctx, string(current.Outputs.ActiveEngine))
	if err != nil {
		return "", nil, err
	}
	found, err := listContainers(ctx, engine, current.ID)
	if err != nil {
		return "", nil, err
	}
	status := protocol.Running
	var ours []string
	for _, candidate := range found {
		if slices.Contains(current.Outputs.ContainerIDs, candidate.id) {
			ours = append(ours, candidate.id)
			if !candidate.running {
				status = protocol.Stopped
			}
		}
	}
	if len(ours) < len(current.Outputs.ContainerIDs) {
		status = protocol.Missing
	}
	return status, ours, nil
}

func requireFreeName(ctx context.Context, engine containers.Engine, name string) error {
	found, err := containerNames(ctx, engine, name)
	if err != nil || len(found) == 0 {
		return err
	}
	return fmt.Errorf("cluster.name: a kind cluster %q is already there, and this stack does not hold it; "+
		"choose another name, or delete it with `%s rm --force --volumes %s`", name, engine, strings.Join(found, " "))
}

// listContainers returns the containers of the cluster that has this name now, whoever made it.
func listContainers(ctx context.Context, engine containers.Engine, name string) ([]container, error) {
	names, err := containerNames(ctx, engine, name)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	states, err := engine.Run(ctx, append([]string{"inspect", "--format", "{{.Id}} {{.State.Running}}"}, names...)...)
	if err != nil {
		return nil, err
	}
	var found []container
	for line := range strings.Lines(states) {
		id, running, _ := strings.Cut(strings.TrimSpace(line), " ")
		found = append(found, container{id: id, running: running == "true"})
	}
	return found, nil
}

func containerNames(ctx context.Context, engine containers.Engine, name string) ([]string, error) {
	list := func(provider *cluster.Provider, _ string) ([]nodes.Node, error) { return provider.ListNodes(name) }
	found, err := call(ctx, engine, "listing the kind cluster's nodes", queryTimeout, list)
	names := make([]string, len(found))
	for i, node := range found {
		names[i] = node.String()
	}
	slices.Sort(names)
	return names, err
}

func remove(ctx context.Context, engine containers.Engine, name string) error {
	deleteCluster := func(provider *cluster.Provider, kubeconfigPath string) (struct{}, error) {
		return struct{}{}, provider.Delete(name, kubeconfigPath)
	}
	_, err := call(ctx, engine, "deleting the kind cluster", readyTimeout, deleteCluster)
	if err == nil {
		forgetMaker(name)
	}
	return err
}
