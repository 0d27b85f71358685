package kubeadm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

const tokenLifetime = 15 * time.Minute

// join adds a host that holds no voter's data. Workers join all at once, and control planes in turn.
func (h *host) join(ctx context.Context, in protocol.Node, f facts) error {
	c := h.cluster
	if err := h.fit(f, in.PrivateAddress); err != nil {
		return err
	}
	twins, err := c.nodes(ctx, c.api, machineLabel+"="+f.machineID)
	if err != nil {
		return err
	}
	for _, twin := range twins {
		if twin.Name != in.Name {
			return fmt.Errorf("host %s has the machine ID of node %s, as a clone does; empty its /etc/machine-id and reboot it", in.Name, twin.Name)
		}
	}
	if in.Role != config.ControlPlane {
		return h.joinAnew(ctx, in, f)
	}
	if err := c.prune(ctx, in.Placement); err != nil {
		return err
	}
	mayGrow := func([]string) error {
		members, err := c.survey(ctx)
		if err != nil {
			return err
		}
		return members.CanGrow()
	}
	return c.inGate(ctx, in.Name, true, mayGrow, func(ctx context.Context) error {
		if err := c.dropLearners(ctx); err != nil {
			return err
		}
		return h.joinAnew(ctx, in, f)
	})
}

func (h *host) joinAnew(ctx context.Context, in protocol.Node, f facts) error {
	c := h.cluster
	if f.used() {
		if err := h.run(ctx, "reset", values{"keep": yes(true)}); err != nil {
			return err
		}
	}
	if err := h.install(ctx, f, in.Setup); err != nil {
		return err
	}
	// Its predecessor's, or that of a join that was cut.
	if err := c.api.Nodes().Delete(ctx, in.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	token, revoke, err := c.token(ctx)
	if err != nil {
		return err
	}
	if err = h.joinWith(ctx, in, token); !errors.Is(err, errCut) {
		revoke() // a join that goes on still needs it
	}
	if err != nil {
		return err
	}
	return h.awaitMember(ctx, in)
}

func (h *host) joinWith(ctx context.Context, in protocol.Node, token string) error {
	c := h.cluster
	joinFile, err := c.joinFile(in, token)
	if err != nil {
		return err
	}
	files := append(c.nodeFiles(in.Placement, in.Setup), joinFile)
	if in.Role == config.ControlPlane {
		if err := c.addLearner(ctx, in.PrivateAddress); err != nil {
			return err
		}
		files = append(files, c.controlPlaneFiles(in.Placement, in.Setup, in.Software.Version)...)
	}
	return h.run(ctx, "join", values{"files": flatten(files...), "address": {in.PrivateAddress}})
}

// awaitMember does not wait for Ready, which takes the network plugin.
func (h *host) awaitMember(ctx context.Context, in protocol.Node) error {
	c := h.cluster
	return h.explain(ctx, wait.Patiently(ctx, "node "+in.Name+" to be a member", c.Timeout(), func() error {
		if _, err := c.api.Nodes().Get(ctx, in.Name, metav1.GetOptions{}); err != nil || in.Role != config.ControlPlane {
			return err
		}
		return c.controlPlaneWell(ctx, in.PrivateAddress)
	}))
}

// token makes one for a single join.
func (c *Cluster) token(ctx context.Context) (token string, revoke func(), err error) {
	random := strings.ToLower(rand.Text())
	id, secret := random[:6], random[6:22]
	secrets, name := c.api.Secrets(metav1.NamespaceSystem), "bootstrap-token-"+id
	_, err = secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"token-id": id, "token-secret": secret, "expiration": time.Now().Add(tokenLifetime).UTC().Format(time.RFC3339),
			"usage-bootstrap-authentication": "true", "usage-bootstrap-signing": "true",
			"auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
		},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", nil, fmt.Errorf("making a token to join with: %w", err)
	}
	return id + "." + secret, func() { _ = secrets.Delete(ctx, name, metav1.DeleteOptions{}) }, nil
}
