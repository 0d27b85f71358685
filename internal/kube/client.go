// Package kube is what Slipway does on a Kubernetes API server itself, beside Pulumi's Kubernetes plugin.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

const requestTimeout = 15 * time.Second

// Client talks to the one cluster of a kubeconfig.
type Client struct {
	corev1client.CoreV1Interface
	coordinationclient.LeasesGetter
	// Dynamic reaches objects of any kind.
	Dynamic dynamic.Interface
	mapper  *restmapper.DeferredDiscoveryRESTMapper

	kubeconfig, endpoint string
}

// Connect makes a client. It reads no file and no environment.
func Connect(kubeconfig string) (*Client, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.Timeout = requestTimeout
	client, err := New(config)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	client.kubeconfig = kubeconfig
	return client, nil
}

// New makes a client with a transport of the caller's.
func New(config *rest.Config) (*Client, error) {
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	leases, leasesErr := coordinationclient.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	kinds, kindsErr := discovery.NewDiscoveryClientForConfig(config)
	if err := cmp.Or(coreErr, objectsErr, kindsErr, leasesErr); err != nil {
		return nil, err
	}
	return &Client{
		CoreV1Interface: core,
		Dynamic:         objects,
		mapper:          restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds)),
		LeasesGetter:    leases,
		endpoint:        config.Host,
	}, nil
}

// Access asks the cluster who it is.
func (c *Client) Access(ctx context.Context) (protocol.Access, error) {
	namespace, err := c.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return protocol.Access{}, err
	}
	return protocol.Access{Kubeconfig: c.kubeconfig, Endpoint: c.endpoint, UID: string(namespace.UID), Status: protocol.Running}, nil
}

// AwaitReady waits until the API server is ready and the controller manager has begun its work.
func (c *Client) AwaitReady(ctx context.Context, limit time.Duration) (protocol.Access, error) {
	var access protocol.Access
	err := wait.For(ctx, "the control plane at "+c.endpoint, limit, func(ctx context.Context) (err error) {
		if err := c.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		if _, err := c.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
			return fmt.Errorf("the controller manager has not run yet: %w", err)
		}
		access, err = c.Access(ctx)
		return err
	})
	return access, err
}
