package kube

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Server is what an API server shows of itself.
type Server struct {
	Version string
	// Certificate is the one that it serves, or nil without TLS.
	Certificate *x509.Certificate
	// Failing names the readiness checks that fail, such as etcd.
	Failing []string
}

// Address is the HOST:PORT of the API server.
func (c *Client) Address() string { return c.RESTClient().Get().URL().Host }

// Probe asks the API server once, without retries, whether it is ready.
func (c *Client) Probe(ctx context.Context) (Server, error) {
	var server Server
	readyz := c.RESTClient().Get().AbsPath("/readyz").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, readyz.String(), nil)
	if err != nil {
		return server, err
	}
	// Only the plain HTTP client shows the connection's certificate.
	response, err := c.RESTClient().(*rest.RESTClient).Client.Do(request)
	if err != nil {
		return server, err
	}
	defer response.Body.Close()
	if response.TLS != nil {
		server.Certificate = response.TLS.PeerCertificates[0]
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	if err != nil {
		return server, err
	}
	for line := range strings.Lines(string(body)) {
		if failure, failed := strings.CutPrefix(line, "[-]"); failed {
			name, _, _ := strings.Cut(failure, " ")
			server.Failing = append(server.Failing, name)
		}
	}
	if response.StatusCode != http.StatusOK {
		return server, apierrors.NewGenericServerResponse(
			response.StatusCode, http.MethodGet, schema.GroupResource{}, "", response.Status, 0, false)
	}
	server.Version, err = c.serverVersion(ctx)
	return server, err
}

func (c *Client) serverVersion(ctx context.Context) (string, error) {
	body, err := c.RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var info version.Info
	if err := json.Unmarshal(body, &info); err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

// ClientCertificate returns the certificate in the kubeconfig, or nil if the kubeconfig logs in some other way.
func (c *Client) ClientCertificate() (*x509.Certificate, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(c.kubeconfig))
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(config.CertData)
	if block == nil {
		return nil, nil
	}
	return x509.ParseCertificate(block.Bytes)
}
