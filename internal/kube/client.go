// Package kube is Slipway's own Kubernetes client, for what Pulumi's Kubernetes plugin does not do: it drains nodes,
// waits for workloads, explains why pods do not start, and repairs volume attachments after a restore.
package kube

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // It lets a kubeconfig name this auth-provider.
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
	config.AuthConfigPersister = unsavedTokens{}
	client, err := New(config)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	client.kubeconfig = kubeconfig
	return client, nil
}

// unsavedTokens takes the place of the file to which an auth-provider writes a token that it has renewed.
type unsavedTokens struct{}

func (unsavedTokens) Persist(map[string]string) error { return nil }

// New makes a client with a transport of the caller's.
func New(config *rest.Config) (*Client, error) {
	config.QPS = -1 // This turns the client's rate limit off.
	config.WarningHandler = rest.NoWarnings{}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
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

// Access returns the client's kubeconfig and endpoint, with the UID that identifies the cluster behind them.
func (c *Client) Access(ctx context.Context) (protocol.Access, error) {
	namespace, err := c.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return protocol.Access{}, err
	}
	return protocol.Access{
		Kubeconfig: c.kubeconfig,
		Endpoint:   c.endpoint,
		UID:        string(namespace.UID),
		Status:     protocol.Running,
	}, nil
}

// AwaitReady waits until the API server is ready and the controller manager has begun its work.
func (c *Client) AwaitReady(ctx context.Context, limit time.Duration) (protocol.Access, error) {
	var access protocol.Access
	err := wait.For(ctx, "the control plane at "+c.endpoint, limit, func(ctx context.Context) error {
		if err := c.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := c.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("the controller manager has not run yet: %w", err)
		}
		access, err = c.Access(ctx)
		return err
	})
	return access, err
}
