//go:build linux

package guest

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// ApproveKubelet stands in for the approver, whose program is not at hand, and checks that a request would pass it.
// It returns an error while the guest's kubelet has asked for no serving certificate.
func (g *Guest) ApproveKubelet(ctx context.Context, t *testing.T, client kubernetes.Interface) error {
	t.Helper()
	requests := client.CertificatesV1().CertificateSigningRequests()
	selector := "spec.signerName=" + certificatesv1.KubeletServingSignerName
	list, err := requests.List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return err
	}
	asked := false
	for _, request := range list.Items {
		if request.Spec.Username != "system:node:"+g.Name {
			continue
		}
		asked = true
		if len(request.Status.Conditions) > 0 {
			continue
		}
		block, _ := pem.Decode(request.Spec.Request)
		parsed, err := x509.ParseCertificateRequest(block.Bytes)
		require.NoError(t, err)
		assert.Equal(t, []string{g.Name}, parsed.DNSNames)
		assert.Equal(t, "["+g.PrivateAddress+"]", fmt.Sprint(parsed.IPAddresses))
		request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
			{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue},
		}
		if _, err := requests.UpdateApproval(ctx, request.Name, &request, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if !asked {
		return errors.New("the kubelet has asked for no serving certificate")
	}
	return nil
}
