package kubeadm

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ReconcileNode makes a host the node that the stack asks for, from whatever state the host is in. It joins a host
// that is not in the cluster, and updates one that is. It never starts a cluster.
func (c *Cluster) ReconcileNode(ctx context.Context, in protocol.Node) error {
	host, err := c.hosts.connect(ctx, in.Name, in.Route)
	if err != nil {
		return err
	}
	defer host.close()
	facts, err := host.gatherOwnFacts(ctx)
	if err != nil {
		return err
	}
	node, err := c.api.findNode(ctx, in.Name)
	if err != nil {
		return err
	}

	join := c.newJoin(in, host, facts)
	hasJoined := facts.kubeletJoined && node != nil
	if in.Role == config.ControlPlane {
		// For a control plane, etcd decides: a voter with its data must never be reset, even if its Node is gone.
		hasJoined, err = join.keepOrRemoveEtcdMember(ctx)
		if err != nil {
			return err
		}
	}
	if !hasJoined {
		return join.run(ctx)
	}
	if node == nil {
		if err := join.registerAgain(ctx); err != nil {
			return err
		}
	}

	if err := applyNodeMetadata(ctx, c.api, in.Placement, facts.machineID); err != nil {
		return err
	}
	if err := host.scheduleBackups(ctx, in.Setup, facts.hasBackupSchedule); err != nil {
		return err
	}
	return c.newUpdate(in, host, facts).run(ctx)
}

// applyNodeMetadata sets a Node's labels, taints and annotations, which a kubelet may not all set for itself.
func applyNodeMetadata(ctx context.Context, api apiClient, placement protocol.Placement, machineID string) error {
	applied, err := json.Marshal(placement.Node)
	if err != nil {
		return err
	}
	stored, err := readStoredSpec(ctx, api)
	if err != nil {
		return err
	}
	return api.editNode(ctx, placement.Name, func(node *corev1.Node) {
		// A new Node that the stack is not adding replaces another. It counts as out of service until it can run pods.
		isReplacement := serverOf(node) == "" && !slices.Contains(stored.Joining, placement.Name)
		if isReplacement {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, maintenanceAnnotation, wasSchedulable)
		}

		// A new Node has no such annotation, and so no labels or taints to remove.
		var previous config.Node
		_ = json.Unmarshal([]byte(node.Annotations[appliedAnnotation]), &previous)
		kube.SetLabelsAndTaints(node, previous, placement.Node)
		node.Labels[machineIDLabel] = machineID

		// kubeadm 1.33 needs this annotation, which a Node that was registered again does not have.
		if strings.HasPrefix(kubeletVersion(node), "1.33.") {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, "kubeadm.alpha.kubernetes.io/cri-socket", criSocket)
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, appliedAnnotation, string(applied))
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, serverAnnotation, placement.Server)
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, addressAnnotation, placement.PrivateAddress)
	})
}
