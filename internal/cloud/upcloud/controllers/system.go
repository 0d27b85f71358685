// Package controllers declares what a kubeadm cluster runs in kube-system besides its network plugin.
package controllers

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
	After         []pulumi.Resource
	Charts        config.Charts
	ControlPlanes int
	// Taints are the keys of the taints that control planes have from their pools.
	Taints  []string
	Timeout time.Duration
	// Wait is false while there is no network plugin, as most pods cannot start then.
	Wait bool
}

func (t Target) scope() *scope.Scope {
	return scope.After(t.Ctx, t.Name, t.Parent, "kube-system", t.After...)
}

// waiting is the annotation of a workload that may need the network plugin.
func (t Target) waiting() map[string]string {
	if t.Wait {
		return workload.Timeout(t.Timeout)
	}
	return workload.NoWait()
}

// replicas is a leader and, given a second control plane, one that stands by.
func (t Target) replicas() pulumi.Int { return pulumi.Int(min(max(t.ControlPlanes, 1), 2)) }
