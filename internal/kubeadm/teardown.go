package kubeadm

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/protocol"
)

const leftoversWarning = "Volumes and load balancers that were made from inside the cluster are not deleted with it, " +
	"and may still be billed"

// Teardown is the first step in destroying a cluster. It warns of what may outlast the stack, and never fails.
func (c *Cluster) Teardown(ctx context.Context, in protocol.Bootstrap) {
	// Without a stored spec, ReleaseHost does not try to remove the nodes one by one.
	_ = c.api.ConfigMaps(storedSpecEntry.namespace).Delete(ctx, storedSpecEntry.name, metav1.DeleteOptions{})

	if in.Backup != nil {
		c.report.warnf("The backups at %s/%s stay, and may still be billed.", in.Backup.Endpoint, in.Backup.Bucket)
	}

	leftovers, err := listLeftovers(ctx, c.apiOnce)
	hint := in.LeftoverHint()
	switch {
	case err != nil && hint != "":
		c.report.warnf("%s. The API did not answer, so look %s.", leftoversWarning, hint)
	case err != nil:
		c.report.warnf("%s. The API did not answer, so they cannot be listed.", leftoversWarning)
	case len(leftovers) > 0:
		c.report.warnf("%s:\n%s", leftoversWarning, strings.Join(leftovers, "\n"))
	default:
		return
	}
	stackOwnsNetwork := in.ControlPlanes[0].Machine != ""
	if stackOwnsNetwork {
		c.report.warnf("A load balancer that is left keeps its network from being deleted. If `destroy` stops there, " +
			"delete that load balancer in your cloud account and run it again.")
	}
}

// listLeftovers returns a line for each volume and each load balancer that a controller in the cluster has created.
func listLeftovers(ctx context.Context, api apiClient) ([]string, error) {
	volumes, err := api.PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	services, err := api.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, volume := range volumes.Items {
		if csi := volume.Spec.CSI; csi != nil {
			lines = append(lines, fmt.Sprintf("  volume %s of %s (%s)", csi.VolumeHandle, csi.Driver, volume.Name))
		}
	}
	for _, service := range services.Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			lines = append(lines, fmt.Sprintf("  the load balancer of Service %s/%s", service.Namespace, service.Name))
		}
	}
	return lines, nil
}
