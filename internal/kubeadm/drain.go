package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// drainer takes a node out of service, and brings it back. A node may be drained only under the lease.
type drainer struct {
	api        apiClient
	probe      *controlPlaneProbe
	membership *membership
	limits     *limits
	report     reporter
}

// markInMaintenance notes on a Node that work on it has begun, so that the next run finishes the work if this one is
// interrupted. It reports whether the mark is new.
func (d *drainer) markInMaintenance(ctx context.Context, name string) (bool, error) {
	isNew := false
	err := d.api.editNode(ctx, name, func(node *corev1.Node) {
		isNew = !inMaintenance(node)
		if !isNew {
			return
		}
		before := wasSchedulable
		if node.Spec.Unschedulable {
			before = wasCordoned
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, maintenanceAnnotation, before)
	})
	return isNew, err
}

// drain marks a node as in maintenance, and moves its pods and the leadership of etcd elsewhere. If the pods cannot
// be moved, a node that was in service before is uncordoned again.
func (d *drainer) drain(ctx context.Context, node *corev1.Node) error {
	wasInService, err := d.markInMaintenance(ctx, node.Name)
	if err != nil {
		return err
	}
	someNodes, err := d.api.Nodes().List(ctx, metav1.ListOptions{Limit: 2})
	if err != nil {
		return err
	}
	if len(someNodes.Items) < 2 {
		// The pods of the only node have nowhere to go.
		return nil
	}

	d.report.progressf("%s: draining", node.Name)
	if err := d.api.Drain(ctx, node.Name, d.limits.drainTimeout()); err != nil {
		if wasInService {
			uncordonErr := d.uncordon(context.WithoutCancel(ctx), node.Name)
			err = errors.Join(err, uncordonErr)
		}
		return fmt.Errorf("%w\nThe server was kept as it is", err)
	}
	if isControlPlane(node) {
		d.membership.moveLeaderAway(ctx, addressOf(node))
	}
	return nil
}

// awaitVolumesDetached keeps a server from being deleted while a pod's volume is attached to it. It does not wait for
// an unreachable node, which would never detach one.
func (d *drainer) awaitVolumesDetached(ctx context.Context, name string) error {
	return wait.Patiently(ctx, "the volumes of node "+name+" to be detached", d.limits.stepTimeout()/2, func() error {
		node, err := d.api.findNode(ctx, name)
		if err != nil {
			return err
		}
		if node == nil || kube.Unreachable(node) {
			return nil
		}
		var attached []string
		for _, volume := range node.Status.VolumesAttached {
			attached = append(attached, string(volume.Name))
		}
		if len(attached) > 0 {
			return fmt.Errorf("still attached: %s; stop the pods that use them, or the server if it cannot stop them",
				strings.Join(attached, ", "))
		}
		return nil
	})
}

// statusCheck says why a Node's status is still the one from before the work, and so proves nothing.
type statusCheck func(node *corev1.Node) error

// returnToService waits until a node is healthy and gives a new pod an address, and then uncordons it.
func (d *drainer) returnToService(ctx context.Context, name string, checkStatus statusCheck) error {
	d.report.progressf("%s: waiting until it is healthy", name)
	var health clusterHealth
	err := wait.Patiently(ctx, "node "+name+" to be healthy again", d.limits.stepTimeout(), func() error {
		var err error
		health, err = readHealth(ctx, d.api)
		if err != nil {
			return err
		}
		return d.checkRecovered(ctx, health, name, checkStatus)
	})
	if err != nil {
		return err
	}

	if reason := health.checkNode(name); reason != nil {
		d.report.warnf("No node can run pods yet, so nothing shows that %s can: %v", name, reason)
		return d.uncordon(ctx, name)
	}
	if err := probeNetwork(ctx, d.api, health.agents, name, d.limits.stepTimeout()); err != nil {
		return err
	}
	return d.uncordon(ctx, name)
}

func (d *drainer) checkRecovered(
	ctx context.Context, health clusterHealth, name string, checkStatus statusCheck,
) error {
	// If no node can run pods, the network plugin is still to be installed, and that happens only after this node is
	// done. A running kubelet is then the most that can be asked for.
	awaitsNetworkPlugin := health.kubeletRuns(name) && !health.anyCanRunPods()
	if !awaitsNetworkPlugin {
		if err := health.checkNode(name); err != nil {
			return err
		}
	}
	node := health.nodes[name]
	if err := checkStatus(node); err != nil {
		return err
	}
	if isControlPlane(node) {
		return d.probe.checkControlPlane(ctx, addressOf(node))
	}
	return nil
}

// uncordon ends a node's maintenance. A node that an operator had cordoned stays cordoned.
func (d *drainer) uncordon(ctx context.Context, name string) error {
	return d.api.editNode(ctx, name, func(node *corev1.Node) {
		if node.Annotations[maintenanceAnnotation] == wasSchedulable {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, maintenanceAnnotation)
	})
}
