package kubeadm

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
)

// apiClient talks to the Kubernetes API at one address, as an administrator.
type apiClient struct {
	*kube.Client
	// address is the HOST:PORT of the load balancer or of one control plane.
	address string
}

// apiDialer makes the API clients of one Cluster, and closes their connections.
type apiDialer struct {
	tls        *tls.Config
	transports []*http.Transport
}

// endpoint returns a client of the cluster's load balancer, which repeats a failed request for as long as retryFor.
func (d *apiDialer) endpoint(address string, dial sshclient.Dialer, retryFor time.Duration) (apiClient, error) {
	transport := &http.Transport{DialContext: dial, Proxy: http.ProxyFromEnvironment, TLSClientConfig: d.tls}
	return d.newClient(address, transport, retryFor)
}

// direct returns a client of one control plane's own API server. dial must lead into the nodes' network.
func (d *apiDialer) direct(privateAddress string, dial sshclient.Dialer) (apiClient, error) {
	address := net.JoinHostPort(privateAddress, strconv.Itoa(config.APIPort))
	transport := &http.Transport{DialContext: dial, TLSClientConfig: d.tls}
	return d.newClient(address, transport, noRetries)
}

func (d *apiDialer) newClient(address string, transport *http.Transport, retryFor time.Duration) (apiClient, error) {
	d.transports = append(d.transports, transport)
	client, err := kube.New(&rest.Config{
		Host:          "https://" + address,
		Transport:     retryTransport{Transport: transport, retryFor: retryFor},
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	})
	if err != nil {
		return apiClient{}, err
	}
	return apiClient{Client: client, address: address}, nil
}

func (d *apiDialer) close() {
	for _, transport := range d.transports {
		transport.CloseIdleConnections()
	}
}

// configMapEntry names one key of a ConfigMap.
type configMapEntry struct {
	namespace, name, key string
}

func (api apiClient) readEntry(ctx context.Context, entry configMapEntry) (string, error) {
	configMap, err := api.ConfigMaps(entry.namespace).Get(ctx, entry.name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return configMap.Data[entry.key], nil
}

// entryEdit returns the new text of a ConfigMap's entry. The old text is empty if there was none.
type entryEdit func(old string) (string, error)

// editEntry changes one entry, and creates its ConfigMap if that is missing. It starts again if somebody else has
// written to the ConfigMap meanwhile.
func (api apiClient) editEntry(ctx context.Context, entry configMapEntry, edit entryEdit) error {
	lostRace := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	}
	return retry.OnError(retry.DefaultBackoff, lostRace, func() error {
		configMaps := api.ConfigMaps(entry.namespace)
		configMap, err := configMaps.Get(ctx, entry.name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return api.createEntry(ctx, entry, edit)
		}
		if err != nil {
			return err
		}
		text, err := edit(configMap.Data[entry.key])
		if err != nil {
			return err
		}
		if text == configMap.Data[entry.key] {
			return nil
		}
		configMap.Data[entry.key] = text
		_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		return err
	})
}

func (api apiClient) createEntry(ctx context.Context, entry configMapEntry, edit entryEdit) error {
	text, err := edit("")
	if err != nil {
		return err
	}
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: entry.name},
		Data:       map[string]string{entry.key: text},
	}
	_, err = api.ConfigMaps(entry.namespace).Create(ctx, configMap, metav1.CreateOptions{})
	return err
}

// ignoreNotFound is for deletions, which have reached their goal if the object is gone already.
func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
