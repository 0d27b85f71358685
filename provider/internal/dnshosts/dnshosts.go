// Package dnshosts is the resource for host entries in CoreDNS's Corefile, which CoreDNS reloads by itself.
package dnshosts

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const corefileKey = "Corefile"

// Entries implements [lifecycle.Resource].
type Entries struct {
	lifecycle.Passive[protocol.DNSHosts, struct{}]
}

type instance = lifecycle.Instance[protocol.DNSHosts, struct{}]

// Create adds the entries.
func (Entries) Create(ctx context.Context, _ string, in protocol.DNSHosts) (string, struct{}, error) {
	return "coredns", struct{}{}, write(ctx, in)
}

// Inspect notices entries that were lost, as when an upgrade wrote a new Corefile.
func (Entries) Inspect(ctx context.Context, _ instance, next protocol.DNSHosts) (lifecycle.Change, error) {
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return lifecycle.Change{}, err
	}
	// If the Corefile cannot be read, there is no sign that an update is needed.
	if edited, _ := editedConfigMap(ctx, client, next.Hosts); edited != nil {
		return lifecycle.Change{Property: "hosts"}, nil
	}
	return lifecycle.Change{}, nil
}

// Update replaces the entries.
func (Entries) Update(ctx context.Context, _ instance, next protocol.DNSHosts) (struct{}, error) {
	return struct{}{}, write(ctx, next)
}

// Delete takes the entries out.
func (Entries) Delete(ctx context.Context, current instance) error {
	err := write(ctx, protocol.DNSHosts{InCluster: current.Inputs.InCluster})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func write(ctx context.Context, in protocol.DNSHosts) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		edited, err := editedConfigMap(ctx, client, in.Hosts)
		if err != nil || edited == nil {
			return err
		}
		_, err = client.ConfigMaps(metav1.NamespaceSystem).Update(ctx, edited, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("cluster.dnsHosts: editing the ConfigMap kube-system/coredns: %w", err)
	}
	return nil
}

// editedConfigMap returns CoreDNS's ConfigMap with the entries in it, or nil if it has exactly those already.
func editedConfigMap(ctx context.Context, client *kube.Client, hosts map[string]string) (*corev1.ConfigMap, error) {
	configMap, err := client.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	corefile, err := withHosts(configMap.Data[corefileKey], hosts)
	if err != nil || corefile == configMap.Data[corefileKey] {
		return nil, err
	}
	configMap.Data[corefileKey] = corefile
	return configMap, nil
}
