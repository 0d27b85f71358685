package chart

import "github.com/Masterminds/semver/v3"

// Pin is an upstream chart at the version that Slipway is tested with.
type Pin struct {
	Repository, Name, Version string
	// NewestKubernetes is the last minor that the version lists as supported, or empty if it lists none.
	NewestKubernetes string
}

// The pinned charts.
var (
	CertManager   = Pin{"oci://quay.io/jetstack/charts", "cert-manager", "v1.21.3", "1.36"}
	Cilium        = Pin{"https://helm.cilium.io", "cilium", "1.20.5", "1.36"}
	Flux          = Pin{"oci://ghcr.io/fluxcd-community/charts", "flux2", "2.18.3", "1.35"}
	MetalLB       = Pin{"https://metallb.github.io/metallb", "metallb", "0.16.1", ""}
	MetricsServer = Pin{"https://kubernetes-sigs.github.io/metrics-server", "metrics-server", "3.13.1", ""}
	Traefik       = Pin{"oci://ghcr.io/traefik/helm", "traefik", "41.3.0", ""}
)

// isTooOldFor tells whether a Kubernetes minor is later than the last one that the pin lists. It is false if either
// is not known.
func (p Pin) isTooOldFor(kubernetes string) bool {
	newest, err := semver.NewVersion(p.NewestKubernetes)
	if err != nil {
		return false
	}
	actual, err := semver.NewVersion(kubernetes)
	return err == nil && actual.GreaterThan(newest)
}
