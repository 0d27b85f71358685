package kubelet

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	certificates "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	clientPEM  = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	servingPEM = "/var/lib/kubelet/pki/kubelet-server-current.pem"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkKubeconfigs fails if there is no usable kubeconfig. The real kubelet then exits too, and runs no static pod.
func (k *kubelet) checkKubeconfigs() error {
	if k.hasCredentials() || exists(k.bootstrapKubeconfig) {
		return nil
	}
	return fmt.Errorf("%s is not usable, and there is no %s", k.kubeconfig, k.bootstrapKubeconfig)
}

func (k *kubelet) hasCredentials() bool {
	_, _, err := load(k.kubeconfig)
	return err == nil
}

func load(path string) (*rest.Config, kubernetes.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, nil, err
	}
	config.Timeout = 10 * time.Second
	config.ContentType = runtime.ContentTypeProtobuf
	config.QPS = 50
	config.Burst = 100
	client, err := kubernetes.NewForConfig(config)
	return config, client, err
}

func (k *kubelet) connect(ctx context.Context) error {
	if !k.hasCredentials() {
		if err := k.bootstrap(ctx); err != nil {
			return err
		}
	}
	config, client, err := load(k.kubeconfig)
	if err != nil {
		return err
	}
	k.client = client
	if exists(clientPEM) {
		return nil
	}
	// kubeadm init embeds the first certificate, and points kubelet.conf at this file once it appears.
	return keyutil.WriteKey(clientPEM, slices.Concat(config.CertData, config.KeyData))
}

func (k *kubelet) bootstrap(ctx context.Context) error {
	config, client, err := load(k.bootstrapKubeconfig)
	if err != nil {
		return err
	}
	pem, err := k.request(ctx, client, certificateRequest{
		signer: certificates.KubeAPIServerClientKubeletSignerName,
		usage:  certificates.UsageClientAuth,
	})
	if err != nil {
		return err
	}
	if err := keyutil.WriteKey(clientPEM, pem); err != nil {
		return err
	}
	cluster := &api.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"default-cluster": cluster},
		AuthInfos:      map[string]*api.AuthInfo{"default-auth": {ClientCertificate: clientPEM, ClientKey: clientPEM}},
		Contexts:       map[string]*api.Context{"default-context": {Cluster: "default-cluster", AuthInfo: "default-auth"}},
		CurrentContext: "default-context",
	}, k.kubeconfig)
}

// requestServingCertificate gives the approver a request to approve. The stand-in never uses the certificate.
func (k *kubelet) requestServingCertificate(ctx context.Context) error {
	if exists(servingPEM) {
		return nil
	}
	pem, err := k.request(ctx, k.client, certificateRequest{
		signer: certificates.KubeletServingSignerName,
		usage:  certificates.UsageServerAuth,
		names:  []string{k.name},
		ips:    []net.IP{k.ip},
	})
	if err != nil {
		return err
	}
	return keyutil.WriteKey(servingPEM, pem)
}

type certificateRequest struct {
	signer string
	usage  certificates.KeyUsage
	names  []string
	ips    []net.IP
}

// request returns a signed certificate followed by its key.
func (k *kubelet) request(ctx context.Context, client kubernetes.Interface, spec certificateRequest) ([]byte, error) {
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	subject := &pkix.Name{CommonName: "system:node:" + k.name, Organization: []string{"system:nodes"}}
	request, err := cert.MakeCSR(key, subject, spec.names, spec.ips)
	if err != nil {
		return nil, err
	}
	requests := client.CertificatesV1().CertificateSigningRequests()
	created, err := requests.Create(ctx, &certificates.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
		Spec: certificates.CertificateSigningRequestSpec{
			Request:    request,
			SignerName: spec.signer,
			Usages:     []certificates.KeyUsage{certificates.UsageDigitalSignature, spec.usage},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	var signed []byte
	err = wait.PollUntilContextTimeout(ctx, time.Second, 15*time.Minute, false, func(ctx context.Context) (bool, error) {
		if current, err := requests.Get(ctx, created.Name, metav1.GetOptions{}); err == nil {
			signed = current.Status.Certificate
		}
		return len(signed) > 0, nil
	})
	return slices.Concat(signed, keyPEM), err
}
