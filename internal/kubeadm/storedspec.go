package kubeadm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// storedSpecEntry is where a cluster keeps its storedSpec.
var storedSpecEntry = configMapEntry{namespace: metav1.NamespaceSystem, name: "slipway-cluster", key: "roster"}

// Peer is a control plane of the stack, with the way to reach it by SSH.
type Peer struct {
	Name    string         `json:"name"`
	Address string         `json:"address"`
	Route   protocol.Route `json:"route"`
}

// PeersOf returns a Peer for each control plane.
func PeersOf(controlPlanes []protocol.Placement) []Peer {
	var peers []Peer
	for _, placement := range controlPlanes {
		peers = append(peers, Peer{Name: placement.Name, Address: placement.PrivateAddress, Route: placement.Route})
	}
	return peers
}

// storedSpec is what the stack asks for at present, above all its list of nodes. It is kept in the cluster because
// some operations cannot learn it from Pulumi: a deletion gets only its old inputs, and a hook gets none.
type storedSpec struct {
	protocol.ClusterSpec
	Peers []Peer `json:"peers"`
	// Joining are the nodes that the latest edit adds. They have never run pods, so they do not count as out of service.
	Joining []string `json:"joining,omitempty"`
	// Limits are the current ones. The removal of a node uses them in place of those that the node was created with.
	Limits limits `json:"limits,omitzero"`
	// Bastion is the current bastion, and OldBastions are the host keys of those before it.
	Bastion     *protocol.Route `json:"bastion,omitempty"`
	OldBastions []string        `json:"oldBastions,omitempty"`
}

func readStoredSpec(ctx context.Context, api apiClient) (storedSpec, error) {
	text, err := api.readEntry(ctx, storedSpecEntry)
	if err != nil {
		return storedSpec{}, fmt.Errorf("reading the cluster's node list at %s: %w", api.address, err)
	}
	var stored storedSpec
	err = json.Unmarshal([]byte(text), &stored)
	return stored, err
}

func editStoredSpec(ctx context.Context, api apiClient, edit func(*storedSpec)) error {
	return api.editEntry(ctx, storedSpecEntry, func(old string) (string, error) {
		var stored storedSpec
		// A text that is missing or cannot be read is written anew.
		_ = json.Unmarshal([]byte(old), &stored)
		edit(&stored)
		data, err := json.Marshal(stored)
		return string(data), err
	})
}

// publishSpec stores what the stack asks for, and where its control planes are.
func publishSpec(ctx context.Context, api apiClient, in protocol.Bootstrap, current limits) error {
	return editStoredSpec(ctx, api, func(stored *storedSpec) {
		stored.setSpec(in.ClusterSpec)
		stored.Limits = current
		stored.Peers = PeersOf(in.ControlPlanes)
		for i, peer := range stored.Peers {
			stored.Peers[i].Route = stored.currentRoute(peer.Route)
		}
	})
}

// setSpec replaces the spec, and adds the nodes that are new in it to Joining.
func (s *storedSpec) setSpec(spec protocol.ClusterSpec) {
	for _, member := range spec.Members {
		if !s.hasNode(member.Name) {
			s.Joining = append(s.Joining, member.Name)
		}
	}
	s.ClusterSpec = spec
}

// hasNode reports whether the stack asks for a node of this name, on whichever server.
func (s *storedSpec) hasNode(name string) bool {
	return slices.ContainsFunc(s.Members, func(member protocol.Member) bool { return member.Name == name })
}

// hasNodeOnServer reports whether a spec asks for this node on this very server. If the caller does not know the
// server and passes "", the name alone decides.
func hasNodeOnServer(spec protocol.ClusterSpec, name, server string) bool {
	return slices.ContainsFunc(spec.Members, func(member protocol.Member) bool {
		return member.Name == name && (server == "" || member.Server == server)
	})
}

// setBastion leads the routes of all control planes through a bastion, and remembers the bastions that it replaces.
func (s *storedSpec) setBastion(bastion protocol.Route) {
	s.Bastion = &bastion
	for i, peer := range s.Peers {
		old := peer.Route.Via
		if old != nil && old.HostKey != bastion.HostKey && !slices.Contains(s.OldBastions, old.HostKey) {
			s.OldBastions = append(s.OldBastions, old.HostKey)
		}
		s.Peers[i].Route.Via = &bastion
	}
}

// currentRoute corrects a route that leads through a replaced bastion. During a rebuild, the nodes of later batches
// still have such routes in their inputs.
func (s *storedSpec) currentRoute(route protocol.Route) protocol.Route {
	if route.Via != nil && slices.Contains(s.OldBastions, route.Via.HostKey) {
		route.Via = s.Bastion
	}
	return route
}
