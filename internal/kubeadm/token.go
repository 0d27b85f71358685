package kubeadm

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const tokenLifetime = 15 * time.Minute

// bootstrapToken lets one node join. It is a secret.
type bootstrapToken struct {
	id, secret string
}

func createBootstrapToken(ctx context.Context, api apiClient) (bootstrapToken, error) {
	random := strings.ToLower(rand.Text())
	token := bootstrapToken{id: random[:6], secret: random[6:22]}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: token.secretName()},
		Type:       corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"token-id":                       token.id,
			"token-secret":                   token.secret,
			"expiration":                     time.Now().Add(tokenLifetime).UTC().Format(time.RFC3339),
			"usage-bootstrap-authentication": "true",
			"usage-bootstrap-signing":        "true",
			"auth-extra-groups":              "system:bootstrappers:kubeadm:default-node-token",
		},
	}
	_, err := api.Secrets(metav1.NamespaceSystem).Create(ctx, secret, metav1.CreateOptions{})
	// The Secret exists already if the request was repeated after its first answer was lost.
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return bootstrapToken{}, fmt.Errorf("making a token to join with: %w", err)
	}
	return token, nil
}

// text returns the token as kubeadm takes it.
func (t bootstrapToken) text() string { return t.id + "." + t.secret }

func (t bootstrapToken) secretName() string { return "bootstrap-token-" + t.id }

// revoke ignores a failure, because the token soon expires anyway.
func (t bootstrapToken) revoke(ctx context.Context, api apiClient) {
	_ = api.Secrets(metav1.NamespaceSystem).Delete(ctx, t.secretName(), metav1.DeleteOptions{})
}
