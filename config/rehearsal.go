package config

import (
	"path/filepath"
	"time"
)

// RehearsalKey is the config key by which `slipway rehearse` tells the program to use a throwaway sandbox.
const RehearsalKey = "rehearsal:active"

// rehearsalTimeout is ample for simulated pods, which are Ready as soon as they are scheduled.
const rehearsalTimeout = 45 * time.Second

// rehearse changes what cannot work where no container runs, and nothing that decides which pods there are.
func (s *Stack) rehearse() (err error) {
	s.Cluster.Rehearsal, s.GitOps.Wait = true, false
	s.UpCloud, s.Firewall = nil, nil
	timeouts := []*time.Duration{
		&s.Cluster.MetalLB.Timeout, &s.Cluster.MetricsServer.Timeout, &s.CertManager.Timeout, &s.Ingress.Timeout, &s.Tunnel.Timeout, &s.GitOps.Timeout,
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
	if s.Charts.Dir != "" {
		s.Charts.Dir, err = filepath.Abs(ExpandHome(s.Charts.Dir)) // the engine runs in another folder
	}
	return err
}
