package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// Disks says where the cloud has attached the disks of a CSI driver. The driver must use a node's name as its ID.
type Disks struct {
	Driver string
	// Nodes has the node of each disk that is attached, by volume handle.
	Nodes map[string]string
}

func (c *Client) attachments() dynamic.ResourceInterface {
	return c.Dynamic.Resource(storagev1.SchemeGroupVersion.WithResource("volumeattachments"))
}

// CorrectAttachments makes the cluster's VolumeAttachments match where the disks are, and returns the handles of the
// disks for which the cluster has no volume. It moves no disk. The controller manager does that safely afterwards, but
// it reads the VolumeAttachments only when it starts.
func (c *Client) CorrectAttachments(ctx context.Context, disks Disks) ([]string, error) {
	volumes, err := c.PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	recorded, err := c.attachedNodes(ctx)
	if err != nil {
		return nil, err
	}
	withoutVolume := maps.Clone(disks.Nodes)
	for _, volume := range volumes.Items {
		csi := volume.Spec.CSI
		if csi == nil || csi.Driver != disks.Driver {
			continue
		}
		delete(withoutVolume, csi.VolumeHandle)
		actualNode := disks.Nodes[csi.VolumeHandle]
		if err := c.correctVolume(ctx, &volume, recorded[volume.Name], actualNode); err != nil {
			return nil, fmt.Errorf("recording where volume %s is attached: %w", volume.Name, err)
		}
	}
	return slices.Sorted(maps.Keys(withoutVolume)), nil
}

// attachedNodes lists, by volume, the nodes that have a VolumeAttachment for it.
func (c *Client) attachedNodes(ctx context.Context) (map[string][]string, error) {
	list, err := c.attachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	nodes := map[string][]string{}
	for _, item := range list.Items {
		volume, _, _ := unstructured.NestedString(item.Object, "spec", "source", "persistentVolumeName")
		node, _, _ := unstructured.NestedString(item.Object, "spec", "nodeName")
		nodes[volume] = append(nodes[volume], node)
	}
	return nodes, nil
}

// correctVolume replaces the recorded nodes of a volume by the actual one, which is empty for a detached disk.
func (c *Client) correctVolume(
	ctx context.Context, volume *corev1.PersistentVolume, recorded []string, node string,
) error {
	for _, other := range recorded {
		if other == node {
			continue
		}
		if err := c.deleteAttachment(ctx, attachment{volume, other}); err != nil {
			return err
		}
	}
	switch {
	case node == "":
		return nil
	case slices.Contains(recorded, node):
		return c.markDetachedIfNodeIsGone(ctx, attachment{volume, node})
	default:
		return c.createAttachment(ctx, attachment{volume, node})
	}
}

// attachment is a CSI volume on a node. Its methods derive the same names for it as Kubernetes does.
type attachment struct {
	volume *corev1.PersistentVolume
	node   string
}

func (a attachment) name() string {
	csi := a.volume.Spec.CSI
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(csi.VolumeHandle+csi.Driver+a.node)))
}

func (a attachment) nameOnNode() corev1.UniqueVolumeName {
	csi := a.volume.Spec.CSI
	return corev1.UniqueVolumeName("kubernetes.io/csi/" + csi.Driver + "^" + csi.VolumeHandle)
}

func (c *Client) deleteAttachment(ctx context.Context, a attachment) error {
	err := c.editNodeStatus(ctx, a.node, func(status *corev1.NodeStatus) {
		status.VolumesAttached = slices.DeleteFunc(status.VolumesAttached, func(v corev1.AttachedVolume) bool {
			return v.Name == a.nameOnNode()
		})
	})
	if err != nil {
		return err
	}
	err = c.attachments().Delete(ctx, a.name(), metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Client) createAttachment(ctx context.Context, a attachment) error {
	// The disk counts as mounted, and so stays attached, until the kubelet says otherwise.
	err := c.editNodeStatus(ctx, a.node, func(status *corev1.NodeStatus) {
		if !slices.Contains(status.VolumesInUse, a.nameOnNode()) {
			status.VolumesInUse = append(status.VolumesInUse, a.nameOnNode())
		}
	})
	if err != nil {
		return err
	}
	driver := a.volume.Spec.CSI.Driver
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&storagev1.VolumeAttachment{
		TypeMeta: metav1.TypeMeta{APIVersion: storagev1.SchemeGroupVersion.String(), Kind: "VolumeAttachment"},
		// The attacher would add these, but may not run yet. Without them, deleting the record would detach nothing.
		ObjectMeta: metav1.ObjectMeta{
			Name:        a.name(),
			Finalizers:  []string{"external-attacher/" + strings.ReplaceAll(driver, ".", "-")},
			Annotations: map[string]string{"csi.alpha.kubernetes.io/node-id": a.node},
		},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: driver,
			NodeName: a.node,
			Source:   storagev1.VolumeAttachmentSource{PersistentVolumeName: &a.volume.Name},
		},
	})
	if err != nil {
		return err
	}
	_, err = c.attachments().Create(ctx, &unstructured.Unstructured{Object: object}, metav1.CreateOptions{})
	return err
}

// markDetachedIfNodeIsGone makes the attacher check the disk again, since a node that joins under the same name may
// be another server.
func (c *Client) markDetachedIfNodeIsGone(ctx context.Context, a attachment) error {
	_, err := c.Nodes().Get(ctx, a.node, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	detached := []byte(`{"status":{"attached":false}}`)
	_, err = c.attachments().Patch(ctx, a.name(), types.MergePatchType, detached, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// editNodeStatus edits the status of a node, unless the node is gone.
func (c *Client) editNodeStatus(ctx context.Context, name string, edit func(*corev1.NodeStatus)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := c.Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		edit(&node.Status)
		_, err = c.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
