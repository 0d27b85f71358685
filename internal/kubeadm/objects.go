package kubeadm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// What Slipway notes on a Node.
const (
	serverKey, addressKey = "slipway/server", "slipway/address"
	// shapeKey holds the labels and taints that are ours to take away.
	shapeKey = "slipway/shape"
	// disturbedKey is there from the gate until the node is well again, and says whether it was cordoned before.
	disturbedKey = "slipway/disturbed"
	machineLabel = "slipway/machine-id"
)

func isControlPlane(node *corev1.Node) bool {
	_, is := node.Labels[config.ControlPlaneKey]
	return is
}

func kubeletVersion(node *corev1.Node) string {
	version, _, _ := strings.Cut(strings.TrimPrefix(node.Status.NodeInfo.KubeletVersion, "v"), "-")
	version, _, _ = strings.Cut(version, "+")
	return version
}

// nodes lists those of ours that a label selector matches.
func (c *Cluster) nodes(ctx context.Context, api *kube.Client, selector string) ([]corev1.Node, error) {
	list, err := api.Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(n corev1.Node) bool { return n.Annotations[serverKey] == "" }), nil
}

// node returns nil if there is none.
func (c *Cluster) node(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("node %s: %w", name, err)
	}
	return node, nil
}

// editNode does nothing to a node that is gone.
func (c *Cluster) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 20 // its kubelet and the controllers write to a new node too
	return retry.RetryOnConflict(backoff, func() error {
		node, err := c.node(ctx, name)
		if node != nil {
			edit(node)
			_, err = c.api.Nodes().Update(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}

// label does what a kubelet may not do for itself.
func (c *Cluster) label(ctx context.Context, place protocol.Placement, f facts) error {
	shape, err := json.Marshal(place.Node)
	if err != nil {
		return err
	}
	roster, err := c.roster(ctx, c.api)
	if err != nil {
		return err
	}
	return c.editNode(ctx, place.Name, func(node *corev1.Node) {
		// A successor counts as out of service until it is seen to take pods.
		if node.Annotations[serverKey] == "" && !slices.Contains(roster.Joining, place.Name) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, disturbedKey, wasOpen)
		}
		var previous config.Node
		_ = json.Unmarshal([]byte(node.Annotations[shapeKey]), &previous)
		kube.Shape(node, previous, place.Node)
		node.Labels[machineLabel] = f.machineID
		if strings.HasPrefix(kubeletVersion(node), "1.33.") { // its kubeadm needs this on a Node that was registered again
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, "kubeadm.alpha.kubernetes.io/cri-socket", criSocket)
		}
		for key, value := range map[string]string{shapeKey: string(shape), serverKey: place.Server, addressKey: place.PrivateAddress} {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
	})
}

func isReady(node corev1.Node) bool { return kube.Readiness(&node).Status == corev1.ConditionTrue }

// SettledNodes names the nodes that are in the cluster and that no run has left half done. It asks only once.
func (c *Cluster) SettledNodes(ctx context.Context) (map[string]bool, error) {
	nodes, err := c.nodes(ctx, c.quick, config.PoolLabel)
	settled := map[string]bool{}
	for _, node := range nodes {
		settled[node.Name] = node.Annotations[disturbedKey] == ""
	}
	return settled, err
}
