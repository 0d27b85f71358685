package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/wait"
)

// probeLabel marks the pods that test the pod network. Its value tells one test from another.
const probeLabel = "slipway/network-probe"

// CiliumAgentSelector selects the pods of Cilium's agent.
const CiliumAgentSelector = "k8s-app=cilium"

// Agents are the pods of Cilium's agent, by their node. A cluster with another network plugin has none.
type Agents map[string]corev1.Pod

// CiliumAgents lists Cilium's agents, in whichever namespace they run.
func (c *Client) CiliumAgents(ctx context.Context) (Agents, error) {
	pods, err := c.Pods("").List(ctx, metav1.ListOptions{LabelSelector: CiliumAgentSelector})
	if err != nil {
		return nil, fmt.Errorf("listing Cilium's agents: %w", err)
	}
	agents := Agents{}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" {
			agents[pod.Spec.NodeName] = pod
		}
	}
	return agents, nil
}

// Check returns an error if the node has an agent that is not ready.
func (a Agents) Check(node string) error {
	agent, found := a[node]
	ready := slices.ContainsFunc(agent.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if !found || (ready && agent.DeletionTimestamp == nil) {
		return nil
	}
	return fmt.Errorf("the Cilium agent on node %s, pod %s/%s, is not ready", node, agent.Namespace, agent.Name)
}

// ProbeNetwork starts a pod beside each agent, and waits until each has an address and the agent is still ready.
// An agent is ready before its datapath is, and its status outlasts a reboot, so only a new pod proves the network.
func (c *Client) ProbeNetwork(ctx context.Context, agents Agents, limit time.Duration) error {
	if len(agents) == 0 {
		return nil
	}
	probeID := strings.ToLower(rand.Text()[:8])
	defer c.deleteProbes(ctx, agents, probeID)
	return wait.For(ctx, "a new pod to get an address", limit, func(ctx context.Context) error {
		list, err := c.Pods("").List(ctx, metav1.ListOptions{LabelSelector: probeLabel + "=" + probeID})
		if err != nil {
			return err
		}
		started := map[string]corev1.PodStatus{}
		for _, pod := range list.Items {
			started[pod.Spec.NodeName] = pod.Status
		}
		currentAgents, err := c.CiliumAgents(ctx)
		if err != nil {
			return err
		}
		var pending []error
		for node, agent := range agents {
			status, found := started[node]
			if !found {
				_, err := c.Pods(agent.Namespace).Create(ctx, networkProbe(agent, probeID), metav1.CreateOptions{})
				pending = append(pending, err)
			}
			noAddress := checkPodAddress(node, status)
			if noAddress != nil && status.Phase == corev1.PodFailed {
				// The kubelet rejected this pod for good, but it may admit a new one.
				c.deleteProbes(ctx, Agents{node: agent}, probeID)
			}
			pending = append(pending, noAddress, currentAgents.Check(node))
		}
		return errors.Join(pending...)
	})
}

func checkPodAddress(node string, status corev1.PodStatus) error {
	if status.PodIP != "" || status.Phase == corev1.PodRunning || status.Phase == corev1.PodSucceeded {
		return nil
	}
	return errors.New(strings.TrimSpace("a new pod on node " + node + " has no address yet. " + status.Message))
}

func probeName(node, probeID string) string { return "slipway-probe-" + probeID + "-" + node }

// networkProbe runs the agent's image, since the node has that already.
func networkProbe(agent corev1.Pod, probeID string) *corev1.Pod {
	node := agent.Spec.NodeName
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: probeName(node, probeID), Labels: map[string]string{probeLabel: probeID}},
		Spec: corev1.PodSpec{
			NodeName:                     node,
			RestartPolicy:                corev1.RestartPolicyNever,
			AutomountServiceAccountToken: new(false),
			ImagePullSecrets:             agent.Spec.ImagePullSecrets,
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{
				Name:            "probe",
				Image:           agent.Spec.Containers[0].Image,
				ImagePullPolicy: corev1.PullIfNotPresent,
				Command:         []string{"true"},
			}},
		},
	}
}

// deleteProbes ignores failures: a probe that stays has ended, and does no harm.
func (c *Client) deleteProbes(ctx context.Context, agents Agents, probeID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for node, agent := range agents {
		immediately := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
		_ = c.Pods(agent.Namespace).Delete(ctx, probeName(node, probeID), immediately)
	}
}
