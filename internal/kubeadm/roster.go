package kubeadm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const rosterName, rosterKey = "slipway-cluster", "roster"

// Peer is a control plane that the stack wants.
type Peer struct {
	Name    string         `json:"name"`
	Address string         `json:"address"`
	Route   protocol.Route `json:"route"`
}

// PeersOf takes control planes.
func PeersOf(places []protocol.Placement) []Peer {
	var peers []Peer
	for _, place := range places {
		peers = append(peers, Peer{place.Name, place.PrivateAddress, place.Route})
	}
	return peers
}

// roster is what the stack wants now, kept in the cluster: a delete sees only its old inputs, and a hook sees none.
type roster struct {
	protocol.ClusterSpec
	Peers []Peer `json:"peers"`
	// Joining are the nodes that the latest edit adds. They have never served, so the gate does not miss them.
	Joining []string `json:"joining,omitempty"`
	// Limits are today's, which a node that leaves must heed in place of those that it was made with.
	Limits limits `json:"limits,omitzero"`
	// Bastion is the present one, and OldBastions are the host keys of those before it.
	Bastion     *protocol.Route `json:"bastion,omitempty"`
	OldBastions []string        `json:"oldBastions,omitempty"`
}

// limits are the part of a [protocol.Connection] that a stack file can change.
type limits struct {
	TimeoutSeconds int `json:"timeoutSeconds"`
	DrainSeconds   int `json:"drainSeconds"`
	MaxUnavailable int `json:"maxUnavailable"`
}

func (c *Cluster) limits() limits {
	return limits{TimeoutSeconds: c.TimeoutSeconds, DrainSeconds: c.DrainSeconds, MaxUnavailable: c.MaxUnavailable}
}

func (c *Cluster) heed(l limits) {
	if l != (limits{}) {
		c.TimeoutSeconds, c.DrainSeconds, c.MaxUnavailable = l.TimeoutSeconds, l.DrainSeconds, l.MaxUnavailable
	}
}

// want takes over what the stack wants, and notes which of its nodes are new.
func (r *roster) want(wanted protocol.ClusterSpec) {
	known := map[string]bool{}
	for _, member := range r.Members {
		known[member.Name] = true
	}
	for _, member := range wanted.Members {
		if !known[member.Name] {
			r.Joining = append(r.Joining, member.Name)
		}
	}
	r.ClusterSpec = wanted
}

// wants takes the empty server for any.
func (r roster) wants(name, server string) bool {
	return slices.ContainsFunc(r.Members, func(m protocol.Member) bool { return m.Name == name && (server == "" || m.Server == server) })
}

func (c *Cluster) roster(ctx context.Context, api *kube.Client) (roster, error) {
	var r roster
	stored, err := api.ConfigMaps(metav1.NamespaceSystem).Get(ctx, rosterName, metav1.GetOptions{})
	if err != nil {
		return r, fmt.Errorf("reading the cluster's roster at %s: %w", c.API, err)
	}
	return r, json.Unmarshal([]byte(stored.Data[rosterKey]), &r)
}

// editText changes one entry of a ConfigMap, and makes that if it is not there.
func editText(ctx context.Context, api *kube.Client, namespace, name, key string, edit func(string) (string, error)) error {
	maps := api.ConfigMaps(namespace)
	return retry.OnError(retry.DefaultBackoff, func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }, func() error {
		stored, err := maps.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			text, err := edit("")
			if err == nil {
				_, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: text}}, metav1.CreateOptions{})
			}
			return err
		}
		if err != nil {
			return err
		}
		text, err := edit(stored.Data[key])
		if err == nil && text != stored.Data[key] {
			stored.Data[key] = text
			_, err = maps.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	})
}

func editRoster(ctx context.Context, api *kube.Client, edit func(*roster)) error {
	return editText(ctx, api, metav1.NamespaceSystem, rosterName, rosterKey, func(old string) (string, error) {
		var r roster
		_ = json.Unmarshal([]byte(old), &r)
		edit(&r)
		data, err := json.Marshal(r)
		return string(data), err
	})
}

// publish stores what the stack wants, and where its control planes are.
func (c *Cluster) publish(ctx context.Context, api *kube.Client, wanted protocol.ClusterSpec, places []protocol.Placement) error {
	return editRoster(ctx, api, func(r *roster) {
		r.want(wanted)
		r.Limits = c.limits()
		r.Peers = PeersOf(places)
		for i, peer := range r.Peers {
			r.Peers[i].Route = r.rerouted(peer.Route)
		}
	})
}

const kubeadmConfig, kubeadmConfigKey = "kubeadm-config", "ClusterConfiguration"

func versionIn(settings string) (string, error) {
	var stored clusterConfiguration
	if err := yaml.Unmarshal([]byte(settings), &stored); err != nil || stored.KubernetesVersion == "" {
		return "", errors.Join(errors.New("the ConfigMap "+kubeadmConfig+" names no version"), err)
	}
	return strings.TrimPrefix(stored.KubernetesVersion, "v"), nil
}

// version is the one that the first control plane was last upgraded to.
func version(ctx context.Context, api *kube.Client) (string, error) {
	stored, err := api.ConfigMaps(metav1.NamespaceSystem).Get(ctx, kubeadmConfig, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return versionIn(stored.Data[kubeadmConfigKey])
}
