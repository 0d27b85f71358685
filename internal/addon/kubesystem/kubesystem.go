// Package kubesystem has what the controllers in a kubeadm cluster's kube-system namespace share: where their pods
// run, how many there are, and whether `up` waits for them.
package kubesystem

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// Target is the cluster that the objects go to.
type Target struct {
	Ctx *pulumi.Context
	// Name starts the Pulumi name of every resource.
	Name   string
	Parent pulumi.Resource
	// After is created before the objects, and deleted after them.
	After  []pulumi.Resource
	Charts config.Charts

	// ControlPlanes counts the nodes that the controllers can run on.
	ControlPlanes int
	// Taints are the keys of the taints that control planes have.
	Taints []string
	// Timeout limits the wait for one workload's pods.
	Timeout time.Duration
	// Wait is false while there is no network plugin, because most pods cannot start then.
	Wait bool
}

// On returns the target with ControlPlanes, Taints, Timeout and Wait taken from a cluster's resolved settings.
func (t Target) On(cluster config.Cluster) Target {
	nodes := cluster.Nodes()
	t.ControlPlanes = config.CountControlPlanes(nodes)
	t.Taints = nil
	for _, node := range nodes {
		if node.Role != config.ControlPlane {
			continue
		}
		for _, taint := range node.Taints {
			t.Taints = append(t.Taints, taint.Key)
		}
	}
	t.Timeout = cluster.Kubeadm.Timeout
	t.Wait = cluster.CNI == config.CNICilium
	return t
}

// Scope names and labels objects in kube-system.
func (t Target) Scope() *scope.Scope {
	return scope.After(t.Ctx, t.Name, t.Parent, "kube-system", t.After...)
}

// WaitAnnotation is for a workload that may need the network plugin. It tells Pulumi whether to wait for the pods.
func (t Target) WaitAnnotation() map[string]string {
	if t.Wait {
		return workload.Timeout(t.Timeout)
	}
	return workload.NoWait()
}

// Replicas counts a leader and, if there is a second control plane, one pod that stands by.
func (t Target) Replicas() pulumi.Int {
	if t.ControlPlanes > 1 {
		return 2
	}
	return 1
}
