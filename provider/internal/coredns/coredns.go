// Package coredns is the resource that keeps DNS up through a drain and through the loss of a node. It leaves
// CoreDNS's Deployment alone, which kubeadm writes anew at each upgrade.
package coredns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const (
	timeout        = 2 * time.Minute
	inspectTimeout = 5 * time.Second
	maxEvictions   = 3
)

// podLabels are those that kubeadm gives the pods.
var podLabels = map[string]string{"k8s-app": "kube-dns"}

// Spread implements [lifecycle.Resource].
type Spread struct {
	lifecycle.Passive[protocol.CoreDNS, struct{}]
}

type instance = lifecycle.Instance[protocol.CoreDNS, struct{}]

// Create sets the budget, and spreads the pods if they share a node.
func (Spread) Create(ctx context.Context, _ string, in protocol.CoreDNS) (string, struct{}, error) {
	return "coredns", struct{}{}, apply(ctx, in)
}

// Inspect notices a budget that was lost, as in a restore, and one of the user's that has come since.
func (Spread) Inspect(ctx context.Context, _ instance, next protocol.CoreDNS) (lifecycle.Change, error) {
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return lifecycle.Change{}, err
	}
	briefly, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	exists, needed, err := findBudget(briefly, client, next.Redundant)
	if err != nil {
		lifecycle.NotChecked(ctx, "CoreDNS's disruption budget", err)
	}
	if exists != needed {
		return lifecycle.Change{Property: "budget"}, nil
	}
	return lifecycle.Change{}, nil
}

// Update follows a cluster that has grown or shrunk.
func (Spread) Update(ctx context.Context, _ instance, next protocol.CoreDNS) (struct{}, error) {
	return struct{}{}, apply(ctx, next)
}

func apply(ctx context.Context, in protocol.CoreDNS) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	err = wait.For(ctx, "CoreDNS's disruption budget to be set", timeout, func(ctx context.Context) error {
		return setBudget(ctx, client, in.Redundant)
	})
	if err != nil || !in.Redundant {
		return err
	}
	evicted := map[types.UID]bool{}
	err = wait.For(ctx, "CoreDNS's pods to be on two nodes", timeout, func(ctx context.Context) error {
		err := spreadPods(ctx, client, evicted)
		if errors.Is(err, errNoOtherNode) && !in.Wait {
			return nil
		}
		return err
	})
	if errors.Is(err, wait.ErrDeadline) {
		lifecycle.Warn(ctx, "DNS may stop if one node is lost: "+err.Error())
		return nil
	}
	return err
}

var errNoOtherNode = errors.New("no other node takes pods yet")

// spreadPods evicts one pod if all share a node. They start on the first node that is ready, and their preference for
// different nodes counts only when one is scheduled.
func spreadPods(ctx context.Context, client *kube.Client, evicted map[types.UID]bool) error {
	selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: podLabels})
	list, err := client.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return err
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed })
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
		return errors.New("a pod is still ending")
	}
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
		return fmt.Errorf("a pod is pending, as %w", errNoOtherNode)
	}
	elsewhere := func(pod corev1.Pod) bool { return pod.Spec.NodeName != pods[0].Spec.NodeName }
	if len(pods) < 2 || slices.ContainsFunc(pods, elsewhere) {
		return nil
	}
	nodes, err := client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	hasRoom := func(node corev1.Node) bool { return node.Name != pods[0].Spec.NodeName && takesPods(node) }
	if !slices.ContainsFunc(nodes.Items, hasRoom) {
		return fmt.Errorf("all are on %s, and %w", pods[0].Spec.NodeName, errNoOtherNode)
	}
	evicted[pods[0].UID] = true
	if len(evicted) > maxEvictions {
		return fmt.Errorf("the scheduler keeps choosing %s", pods[0].Spec.NodeName)
	}
	return client.Evict(ctx, &pods[0])
}

// takesPods tells whether the pods can run on a node. Its taints also show if it is cordoned, not ready or without
// its network.
func takesPods(node corev1.Node) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return protocol.RepelsCoreDNS(config.Taint{Key: taint.Key, Effect: string(taint.Effect)})
	})
}
