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

// limit is ample for simulated pods, which start and end at once.
const limit = 20 * time.Second

// drainEach really drains the nodes, one at a time, since only the scheduler knows where a pod can go. It stops
// at the first that blocks. A node that holds no pod when its turn comes has nothing to block it.
func drainEach(ctx context.Context, client *kube.Client, say toolchain.Say) (string, error) {
	if err := awaitPods(ctx, client); err != nil {
		return "", err
	}
	pods, err := client.Evictable(ctx, "")
	if err != nil {
		return "", err
	}
	var nodes []string
	for _, pod := range pods {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	for _, node := range nodes {
		say("Draining " + node + ".")
		if err := client.Drain(ctx, node, limit); err != nil {
			return "", fmt.Errorf("a disruption budget blocks a drain; add nodes, or change the add-on's replicas or budget: %w", err)
		}
		if err := client.Cordon(ctx, node, false); err != nil {
			return "", err
		}
		if err := awaitPods(ctx, client); err != nil {
			return "", err
		}
	}
	all, err := client.Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("The rehearsal passed: all %d pods were scheduled, and each of the %d nodes that held any could be drained.", len(all.Items), len(nodes)), nil
}

func awaitPods(ctx context.Context, client *kube.Client) error {
	return wait.For(ctx, "every pod to be scheduled", limit, func(ctx context.Context) error {
		troubles, err := client.Troubles(ctx, "")
		if err == nil && len(troubles) > 0 {
			return errors.New(strings.Join(troubles, "\n"))
		}
		return err
	})
}
