// Package dnshosts is the resource for host entries in CoreDNS's Corefile, which CoreDNS reloads by itself.
package dnshosts

import (
	"context"
	"errors"
	"fmt"
	"strings"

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

// Preflight refuses a Corefile that cannot take the entries. A cluster that does not answer may be about to start.
func (Entries) Preflight(ctx context.Context, in protocol.DNSHosts) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	planned, err := planEdit(ctx, client, in.Hosts)
	if isRefusal(err) {
		return describe(err)
	}
	if len(planned.unseenImports) > 0 {
		lifecycle.Warn(ctx, "cluster.dnsHosts: the Corefile imports "+strings.Join(planned.unseenImports, ", ")+
			", which Slipway cannot read; if that uses the hosts plugin, CoreDNS will not start with these entries")
	}
	return nil
}

// Create adds the entries.
func (Entries) Create(ctx context.Context, _ string, in protocol.DNSHosts) (string, struct{}, error) {
	return "coredns", struct{}{}, write(ctx, in)
}

// Inspect notices entries that were lost, as when an upgrade wrote a new Corefile. It refuses one that
// cannot take them back.
func (Entries) Inspect(ctx context.Context, _ instance, next protocol.DNSHosts) (lifecycle.Change, error) {
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return lifecycle.Change{}, err
	}
	planned, err := planEdit(ctx, client, next.Hosts)
	switch {
	case isRefusal(err):
		return lifecycle.Change{}, describe(err)
	case err != nil:
		lifecycle.NotChecked(ctx, "cluster.dnsHosts", err)
	case planned.configMap != nil:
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
		planned, err := planEdit(ctx, client, in.Hosts)
		if err != nil || planned.configMap == nil {
			return err
		}
		_, err = client.ConfigMaps(metav1.NamespaceSystem).Update(ctx, planned.configMap, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return describe(err)
	}
	return nil
}

func describe(err error) error {
	return fmt.Errorf("cluster.dnsHosts: editing the ConfigMap kube-system/coredns: %w", err)
}

// unfitError is why a Corefile cannot take entries.
type unfitError struct{ error }

// isRefusal tells an answer that rules the entries out from a failure to get an answer.
func isRefusal(err error) bool {
	_, isUnfit := errors.AsType[unfitError](err)
	return isUnfit || apierrors.IsNotFound(err)
}

// edit is what it takes to give CoreDNS some entries.
type edit struct {
	// configMap is CoreDNS's with the entries in it, or nil if it has exactly those already.
	configMap *corev1.ConfigMap
	// unseenImports may use the hosts plugin, for all that is known.
	unseenImports []string
}

func planEdit(ctx context.Context, client *kube.Client, hosts map[string]string) (edit, error) {
	configMaps := client.ConfigMaps(metav1.NamespaceSystem)
	configMap, err := configMaps.Get(ctx, mainConfigMap, metav1.GetOptions{})
	if err != nil {
		return edit{}, err
	}
	imported := &imports{files: map[string]map[string]string{mainConfigMap: configMap.Data}}
	if len(hosts) > 0 && strings.Contains(configMap.Data[corefileKey], "import") {
		custom, err := configMaps.Get(ctx, customConfigMap, metav1.GetOptions{})
		if err == nil {
			imported.files[customConfigMap] = custom.Data
		} else if !apierrors.IsNotFound(err) {
			return edit{}, err
		}
	}
	corefile, err := withHosts(configMap.Data[corefileKey], hosts, imported)
	if err != nil {
		return edit{}, unfitError{err}
	}
	planned := edit{unseenImports: imported.unseen}
	if corefile != configMap.Data[corefileKey] {
		configMap.Data[corefileKey] = corefile
		planned.configMap = configMap
	}
	return planned, nil
}
