package kubelet

import (
	"context"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	coordination "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// register runs only at the start, as in the real kubelet: a Node deleted later stays deleted.
func (k *kubelet) register(ctx context.Context) error {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: k.name, Labels: map[string]string{
			corev1.LabelHostname:   k.name,
			corev1.LabelOSStable:   runtime.GOOS,
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Spec: corev1.NodeSpec{ProviderID: k.ProviderID, Taints: k.Taints},
	}
	maps.Copy(node.Labels, k.labels)
	node.Status = k.readyStatus()
	_, err := k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return k.heartbeat(ctx)
}

func (k *kubelet) heartbeat(ctx context.Context) error {
	node, err := k.client.CoreV1().Nodes().Get(ctx, k.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	status := k.readyStatus()
	if !isUpToDate(node.Status, status) {
		node.Status = status
		_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	leaseErr := k.renewLease(ctx, node)
	return errors.Join(err, leaseErr)
}

// isUpToDate tells whether the API server's status of the node says what the current one does.
func isUpToDate(reported, current corev1.NodeStatus) bool {
	ready := slices.ContainsFunc(reported.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return ready && reported.NodeInfo == current.NodeInfo && slices.Equal(reported.Addresses, current.Addresses)
}

// readyStatus describes this host as a large node that is Ready.
func (k *kubelet) readyStatus() corev1.NodeStatus {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("16"),
		corev1.ResourceMemory:           resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	return corev1.NodeStatus{
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion:  k.version,
			OperatingSystem: runtime.GOOS,
			Architecture:    runtime.GOARCH,
			BootID:          firstLine("/proc/sys/kernel/random/boot_id"),
			MachineID:       firstLine("/etc/machine-id"),
		},
		Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: k.ip.String()},
			{Type: corev1.NodeHostName, Address: k.name},
		},
		Capacity:    capacity,
		Allocatable: capacity,
		Conditions: []corev1.NodeCondition{{
			Type:               corev1.NodeReady,
			Status:             corev1.ConditionTrue,
			Reason:             "KubeletReady",
			LastHeartbeatTime:  metav1.Now(),
			LastTransitionTime: metav1.Now(),
		}},
	}
}

func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

func (k *kubelet) renewLease(ctx context.Context, node *corev1.Node) error {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	spec := coordination.LeaseSpec{
		HolderIdentity:       &k.name,
		LeaseDurationSeconds: new(int32(40)),
		RenewTime:            new(metav1.NowMicro()),
	}
	lease, err := leases.Get(ctx, k.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		lease = &coordination.Lease{ObjectMeta: metav1.ObjectMeta{Name: k.name, OwnerReferences: ownedBy(node)}, Spec: spec}
		_, err = leases.Create(ctx, lease, metav1.CreateOptions{})
	case err == nil:
		lease.Spec = spec
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	return err
}

func ownedBy(node *corev1.Node) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
}
