package recovery

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const releaseType = "kubernetes:helm.sh/v3:Release"

// cluster is the cluster of the stack's Cluster component. Without one, it holds nothing.
type cluster struct {
	provider apitype.ResourceV3
	// client and failure keep the result of the first attempt to connect.
	client  *kube.Client
	failure error
}

func clusterIn(state *engine.State) *cluster {
	provider, found := engine.ClusterProvider(state.Resources)
	if !found || provider.Parent == "" || provider.Parent.Type() != engine.ClusterComponentType {
		return &cluster{failure: errors.New("the stack has no cluster")}
	}
	return &cluster{provider: provider}
}

// holds tells whether a resource is an object or a release in this cluster.
func (c *cluster) holds(recorded apitype.ResourceV3) bool {
	return isInCluster(recorded) && recorded.Provider == string(c.provider.URN)+"::"+string(c.provider.ID)
}

// connect asks the cluster only once whether it answers.
func (c *cluster) connect(ctx context.Context) (*kube.Client, error) {
	if c.client == nil && c.failure == nil {
		c.client, c.failure = reach(ctx, c.provider)
	}
	return c.client, c.failure
}

func reach(ctx context.Context, provider apitype.ResourceV3) (*kube.Client, error) {
	kubeconfig, err := engine.KubeconfigOf(provider)
	if err != nil {
		return nil, err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return nil, err
	}
	if _, err := client.Access(ctx); err != nil {
		return nil, err
	}
	return client, nil
}

// isInCluster tells whether the Kubernetes plugin makes and deletes a whole object or a release for a resource.
func isInCluster(recorded apitype.ResourceV3) bool {
	isPatch := strings.HasSuffix(string(recorded.Type), "Patch")
	return recorded.Custom && !recorded.External && packageOf(recorded) == "kubernetes" && !isPatch
}

// properties are those inputs or outputs of an object or a release that tell which one it is.
type properties struct {
	// An object has these.
	APIVersion, Kind string
	Metadata         struct{ Name, Namespace string }
	// A release has these.
	Name, Namespace string
}

func (p properties) ref() kube.Ref {
	return kube.Ref{
		APIVersion: p.APIVersion,
		Kind:       p.Kind,
		Namespace:  cmp.Or(p.Metadata.Namespace, p.Namespace, metav1.NamespaceDefault),
		Name:       cmp.Or(p.Metadata.Name, p.Name),
	}
}
