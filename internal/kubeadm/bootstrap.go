package kubeadm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// candidate is a control plane's host, as Start found it.
type candidate struct {
	*host
	place protocol.Placement
	facts facts
}

// candidates connects to each host. Close those that it returns, even with an error.
func (c *Cluster) candidates(ctx context.Context, places []protocol.Placement) ([]candidate, error) {
	var all []candidate
	for _, place := range places {
		h, err := c.connect(ctx, place.Name, place.Route, c.Patience())
		if err != nil {
			return all, err
		}
		f, err := h.observeOwn(ctx)
		if err == nil {
			err = h.fit(f, place.PrivateAddress)
		}
		if err != nil {
			h.Close()
			return all, err
		}
		all = append(all, candidate{h, place, f})
	}
	return all, nil
}

func closeAll(all []candidate) {
	for _, plane := range all {
		plane.Close()
	}
}

// Bootstrap makes the cluster if there is certainly none, finishes or adopts one with our keys, and refuses in any doubt.
// Nothing else runs `kubeadm init` on a host without data. It returns the cluster's UID.
func (c *Cluster) Bootstrap(ctx context.Context, in protocol.Bootstrap) (string, error) {
	all, err := c.candidates(ctx, in.ControlPlanes)
	defer closeAll(all)
	if err != nil {
		return "", fmt.Errorf("%w\nNo cluster is started while a control plane cannot be seen to be blank or ours", err)
	}
	withData := slices.DeleteFunc(slices.Clone(all), func(plane candidate) bool { return !plane.facts.etcdData })
	_, answer := c.quick.Access(ctx)
	if _, foreign := errors.AsType[*tls.CertificateVerificationError](answer); foreign && len(withData) == 0 {
		return "", fmt.Errorf("another cluster or server answers at %s, so none was started; give this one an endpoint of its own: %w", c.API, answer)
	}
	switch {
	case len(withData) == 1:
		err = c.initialise(ctx, in, withData[0])
	case len(withData) == 0 && answer != nil:
		err = c.initialise(ctx, in, all[0])
	}
	if err != nil {
		return "", err
	}
	access, err := c.awaitEndpoint(ctx)
	if err != nil {
		return "", err
	}
	return access.UID, c.UpdateSettings(ctx, in)
}

func (c *Cluster) awaitEndpoint(ctx context.Context) (access protocol.Access, err error) {
	c.say("waiting for the API at %s", c.API)
	err = wait.Patiently(ctx, "the API to answer at "+c.API, c.Timeout(), func() (err error) {
		access, err = c.quick.Access(ctx)
		return err
	})
	if err != nil {
		err = fmt.Errorf("%w\nThe load balancer must pass TCP to port 6443 of the control planes, and let this machine in", err)
	}
	return access, err
}

// initialise leaves a finished cluster alone. The roster is written last, and so tells that it is finished.
func (c *Cluster) initialise(ctx context.Context, in protocol.Bootstrap, first candidate) error {
	api, err := c.apiOf(first.Dial, first.place.PrivateAddress)
	if err != nil {
		return err
	}
	switch f := first.facts; {
	case f.etcdData:
		if stored, err := c.roster(ctx, api); err == nil {
			// A wrong endpoint shows only after the init. Until a node has been added, the cluster holds nothing.
			differs := CheckFixed(stored.Fixed, in.ClusterSpec.Fixed)
			if nodes, err := c.nodes(ctx, api, ""); differs == nil || err != nil || len(nodes) > 0 {
				return differs
			}
			if err := first.run(ctx, "reset", nil); err != nil {
				return err
			}
			break
		}
		if f.version != "" && f.version != in.Software.Version {
			return fmt.Errorf("cluster.version: host %s has begun a cluster of %s; set it back until that is up, or destroy the stack", first.name, f.version)
		}
	case f.used():
		if err := first.run(ctx, "reset", nil); err != nil {
			return err
		}
	}
	if err := first.install(ctx, first.facts, in.Setup); err != nil {
		return err
	}
	return c.startFirst(ctx, in, first, func(*kube.Client) error { return nil })
}

// startFirst runs `kubeadm init`, which keeps any data that the host has, and calls tidy before it is finished.
func (c *Cluster) startFirst(ctx context.Context, in protocol.Bootstrap, first candidate, tidy func(*kube.Client) error) error {
	api, err := c.apiOf(first.Dial, first.place.PrivateAddress)
	if err != nil {
		return err
	}
	files := append(c.nodeFiles(first.place, in.Setup), c.controlPlaneFiles(first.place, in.Setup, in.Software.Version)...)
	if err := first.run(ctx, "init", values{"files": flatten(files...), "address": {first.place.PrivateAddress}}); err != nil {
		return err
	}
	return first.explain(ctx, wait.Patiently(ctx, "the new API server", c.Timeout()/4, func() error {
		if err := advertise(ctx, api, in.Endpoint); err != nil {
			return err
		}
		if err := tidy(api); err != nil {
			return err
		}
		return c.publish(ctx, api, in.ClusterSpec, in.ControlPlanes)
	}))
}

// advertise sends joining nodes to the endpoint. kubeadm took the first control plane's own address from its kubeconfig.
func advertise(ctx context.Context, api *kube.Client, endpoint string) error {
	return editText(ctx, api, metav1.NamespacePublic, "cluster-info", "kubeconfig", func(old string) (string, error) {
		info, err := clientcmd.Load([]byte(old))
		if err != nil || len(info.Clusters) == 0 {
			return "", errors.Join(errors.New("the ConfigMap cluster-info names no cluster"), err)
		}
		for _, cluster := range info.Clusters {
			cluster.Server = "https://" + endpoint
		}
		data, err := clientcmd.Write(*info)
		return string(data), err
	})
}

// UpdateSettings checks an edit and stores what concerns the whole cluster. Each node then follows by itself.
func (c *Cluster) UpdateSettings(ctx context.Context, in protocol.Bootstrap) error {
	switch err := c.Check(ctx, in.ClusterSpec); {
	case errors.Is(err, errNoNodes):
	case errors.Is(err, ErrUnchecked):
		return fmt.Errorf("%w\nNothing can change while the API is down: bring the control planes back, or run `slipway restore`", err)
	case err != nil:
		return err
	}
	err := editText(ctx, c.api, metav1.NamespaceSystem, kubeadmConfig, kubeadmConfigKey, func(old string) (string, error) {
		running, err := versionIn(old) // only an upgrade moves it
		settings, _ := clusterSettings(in.Setup, running)
		return document(settings), err
	})
	if err != nil {
		return err
	}
	return c.publish(ctx, c.api, in.ClusterSpec, in.ControlPlanes)
}

// Teardown is the last look at a cluster that is being destroyed. It says what may outlast the stack, and never fails.
func (c *Cluster) Teardown(ctx context.Context, in protocol.Bootstrap) {
	_ = c.api.ConfigMaps(metav1.NamespaceSystem).Delete(ctx, rosterName, metav1.DeleteOptions{})
	const made = "Volumes and load balancers that were made from inside the cluster are not deleted with it, and may still be billed"
	if in.Backup != nil {
		c.warn("The backups at %s/%s stay, and may still be billed.", in.Backup.Endpoint, in.Backup.Bucket)
	}
	leftovers, err := c.leftovers(ctx)
	if in.ControlPlanes[0].Machine != "" && (err != nil || len(leftovers) > 0) {
		defer c.warn("A load balancer that is left keeps its network from being deleted. If `destroy` stops there, " +
			"delete that load balancer at UpCloud and run it again.")
	}
	switch {
	case err != nil && in.ControlPlanes[0].Machine != "":
		c.warn("%s. The API did not answer, so look at UpCloud for storage labelled cluster=%s and load balancers labelled ccm_cluster_name=%[2]s.", made, in.ControlPlane.Name)
	case err != nil:
		c.warn("%s. The API did not answer, so they cannot be listed.", made)
	case len(leftovers) > 0:
		c.warn("%s:\n%s", made, strings.Join(leftovers, "\n"))
	}
}

func (c *Cluster) leftovers(ctx context.Context) ([]string, error) {
	volumes, err := c.quick.PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	services, err := c.quick.Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var found []string
	for _, v := range volumes.Items {
		if csi := v.Spec.CSI; csi != nil {
			found = append(found, fmt.Sprintf("  volume %s of %s (%s)", csi.VolumeHandle, csi.Driver, v.Name))
		}
	}
	for _, s := range services.Items {
		if s.Spec.Type == corev1.ServiceTypeLoadBalancer {
			found = append(found, fmt.Sprintf("  the load balancer of Service %s/%s", s.Namespace, s.Name))
		}
	}
	return found, nil
}
