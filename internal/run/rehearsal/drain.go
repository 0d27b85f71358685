package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/wait"
)

// podTimeout is ample for simulated pods, which start and end at once.
const podTimeout = 20 * time.Second

// drainEach really drains the nodes, one at a time, since only the scheduler knows where a pod can go. It stops at
// the first node that cannot be drained, and otherwise returns a summary.
func drainEach(ctx context.Context, client *kube.Client, say toolchain.Say) (string, error) {
	if err := awaitPods(ctx, client); err != nil {
		return "", err
	}
	nodes, err := nodesWithPods(ctx, client)
	if err != nil {
		return "", err
	}
	for _, node := range nodes {
		say("Draining " + node + ".")
		if err := drainAndUncordon(ctx, client, node); err != nil {
			return "", err
		}
	}
	pods, err := client.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	summary := fmt.Sprintf("The rehearsal passed: all %d pods were scheduled, and each of the %d nodes that held any "+
		"could be drained.", len(pods.Items), len(nodes))
	return summary, nil
}

// nodesWithPods lists the nodes on which a drain has a pod to evict. Nothing can block the drain of the others.
func nodesWithPods(ctx context.Context, client *kube.Client) ([]string, error) {
	pods, err := client.EvictablePods(ctx, "")
	if err != nil {
		return nil, err
	}
	var nodes []string
	for _, pod := range pods {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), nil
}

func drainAndUncordon(ctx context.Context, client *kube.Client, node string) error {
	if err := client.Drain(ctx, node, podTimeout); err != nil {
		return fmt.Errorf("a disruption budget blocks a drain; add nodes, or change the add-on's replicas or budget: %w", err)
	}
	if err := client.SetUnschedulable(ctx, node, false); err != nil {
		return err
	}
	return awaitPods(ctx, client)
}

func awaitPods(ctx context.Context, client *kube.Client) error {
	return wait.For(ctx, "every pod to be scheduled", podTimeout, func(ctx context.Context) error {
		problems, err := client.PodProblems(ctx, metav1.NamespaceAll)
		if err != nil {
			return err
		}
		if len(problems) > 0 {
			return errors.New(strings.Join(problems, "\n"))
		}
		return nil
	})
}
