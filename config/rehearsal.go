package config

import (
	"path/filepath"
	"time"
)

// RehearsalKey is the config key by which `slipway rehearse` tells the program to use a throwaway sandbox.
const RehearsalKey = "rehearsal:active"

// rehearsalTimeout is ample for simulated pods, which are Ready as soon as they are scheduled.
const rehearsalTimeout = 45 * time.Second

// rehearse adapts the stack to a sandbox, where no container runs. It leaves alone what decides which pods there are.
func (s *Stack) rehearse() error {
	s.Cluster.Rehearsal = true
	s.GitOps.Wait = false
	s.UpCloud = nil
	s.Firewall = nil

	timeouts := []*time.Duration{
		&s.Cluster.MetalLB.Timeout,
		&s.Cluster.MetricsServer.Timeout,
		&s.CertManager.Timeout,
		&s.Ingress.Timeout,
		&s.Tunnel.Timeout,
		&s.GitOps.Timeout,
	}
	if s.Cluster.Cilium != nil {
		timeouts = append(timeouts, &s.Cluster.Cilium.Timeout)
	}
	for _, timeout := range timeouts {
		*timeout = min(*timeout, rehearsalTimeout)
	}
	for name, addon := range s.Addons {
		addon.Timeout = min(addon.Timeout, rehearsalTimeout)
		s.Addons[name] = addon
	}

	if s.Charts.Dir == "" {
		return nil
	}
	// A rehearsal runs the engine in another folder, where a relative path would not be found.
	dir, err := filepath.Abs(ExpandHome(s.Charts.Dir))
	if err != nil {
		return err
	}
	s.Charts.Dir = dir
	return nil
}
