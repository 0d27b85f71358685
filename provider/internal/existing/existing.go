// Package existing is the resource for a cluster that the user names. It only ever reads.
package existing

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Cluster implements [lifecycle.Resource].
type Cluster struct{}

type instance = lifecycle.Instance[protocol.Existing, protocol.Access]

// Schema has nothing immutable: another way to reach the same cluster is an update.
func (Cluster) Schema() lifecycle.Schema { return lifecycle.Schema{Secret: []string{"kubeconfig"}} }

// Preflight checks that the cluster answers.
func (Cluster) Preflight(ctx context.Context, in protocol.Existing) error {
	_, err := connect(ctx, in)
	return err
}

// Create records the cluster's kubeconfig and its UID.
func (Cluster) Create(ctx context.Context, _ string, in protocol.Existing) (string, protocol.Access, error) {
	access, err := connect(ctx, in)
	return access.UID, access, err
}

// Read keeps what is recorded. New credentials are an update, which also reaches the Kubernetes provider.
func (Cluster) Read(_ context.Context, current instance) (protocol.Access, error) {
	return current.Outputs, nil
}

// Inspect notices new credentials in the file, and refuses to follow a context to another cluster.
func (Cluster) Inspect(ctx context.Context, current instance, next protocol.Existing) (lifecycle.Change, error) {
	access, err := reconnect(ctx, current, next)
	if err != nil || access == current.Outputs {
		return lifecycle.Change{}, err
	}
	return lifecycle.Change{Property: "kubeconfig"}, nil
}

// Update records the new way to reach the same cluster.
func (Cluster) Update(ctx context.Context, current instance, next protocol.Existing) (protocol.Access, error) {
	return reconnect(ctx, current, next)
}

// reconnect connects with the new inputs, and fails if they lead to another cluster.
func reconnect(ctx context.Context, current instance, next protocol.Existing) (protocol.Access, error) {
	access, err := connect(ctx, next)
	if err != nil {
		return protocol.Access{}, err
	}
	if access.UID != current.Outputs.UID {
		return protocol.Access{}, fmt.Errorf("cluster.existing.context: %q reaches another cluster (%s) "+
			"than the one that holds this stack's add-ons (%s); point it back, or use a new stack for the other cluster",
			next.Context, access.Endpoint, current.Outputs.Endpoint)
	}
	return access, nil
}

// Delete leaves the cluster alone.
func (Cluster) Delete(context.Context, instance) error { return nil }

func connect(ctx context.Context, in protocol.Existing) (protocol.Access, error) {
	kubeconfig, err := extract(in)
	if err != nil {
		return protocol.Access{}, err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return protocol.Access{}, fmt.Errorf("cluster.existing: %w", err)
	}
	access, err := client.Access(ctx)
	if err != nil {
		return protocol.Access{}, fmt.Errorf(
			"cluster.existing.context: the cluster of %q cannot be used; check it with kubectl: %w", in.Context, err)
	}
	return access, nil
}

// extract returns a kubeconfig of the one named context with its files inlined, so that the state holds no other
// cluster's credentials.
func extract(in protocol.Existing) (string, error) {
	all, err := load(in)
	if err != nil {
		return "", err
	}
	if _, ok := all.Contexts[in.Context]; !ok {
		return "", fmt.Errorf("cluster.existing.context: %q is not in the kubeconfig; use one of: %s",
			in.Context, strings.Join(slices.Sorted(maps.Keys(all.Contexts)), ", "))
	}
	all.CurrentContext = in.Context
	const incomplete = "cluster.existing.context: %q is incomplete: %w"
	// The other contexts go first, so that their files are not read.
	if err := clientcmdapi.MinifyConfig(all); err != nil {
		return "", fmt.Errorf(incomplete, in.Context, err)
	}
	if err := clientcmdapi.FlattenConfig(all); err != nil {
		return "", fmt.Errorf(incomplete, in.Context, err)
	}
	for _, user := range all.AuthInfos {
		if user.AuthProvider != nil {
			// An issuer may take each refresh token only once, so using it here would end the user's own login.
			delete(user.AuthProvider.Config, "refresh-token")
		}
	}
	data, err := clientcmd.Write(*all)
	return string(data), err
}

func load(in protocol.Existing) (*clientcmdapi.Config, error) {
	key, data := "kubeconfigData", []byte(in.Data)
	if in.Path != "" {
		var err error
		key = "kubeconfig"
		data, err = config.ReadInput(in.Path)
		if err != nil {
			return nil, fmt.Errorf("cluster.existing.kubeconfig: %w", err)
		}
	}
	if err := config.CheckYAMLLimits(data); err != nil {
		return nil, fmt.Errorf("cluster.existing.%s: %w", key, err)
	}
	all, err := clientcmd.Load(data)
	if err != nil {
		// The parser's own message may quote credentials.
		return nil, fmt.Errorf(
			"cluster.existing.%s: is not a kubeconfig; check it with `kubectl config view --kubeconfig FILE`", key)
	}
	if in.Path == "" {
		return all, nil
	}
	// Paths in a kubeconfig are relative to the file.
	origin, err := filepath.Abs(config.ExpandHome(in.Path))
	if err != nil {
		return nil, err
	}
	for _, cluster := range all.Clusters {
		cluster.LocationOfOrigin = origin
	}
	for _, user := range all.AuthInfos {
		user.LocationOfOrigin = origin
	}
	if err := clientcmd.ResolveLocalPaths(all); err != nil {
		return nil, err
	}
	return all, nil
}
