package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
)

// warnOfUnsupported warns of versions that work, but that their makers do not support.
func (c *Cluster) warnOfUnsupported(ctx *pulumi.Context, cluster config.Cluster) error {
	today, err := downloads.Today()
	if err != nil {
		return err
	}
	minor, _ := downloads.FindMinor(cluster.Version)
	var warnings []string
	if runsItsVersion(cluster) && minor.EndIsNear(today) {
		warnings = append(warnings, endOfLife(minor, today, cluster.Provider))
	}
	if cluster.Kubeadm != nil {
		containerd := downloads.Containerd.Patch(cluster.Kubeadm.Containerd)
		if !minor.Recommends(containerd) {
			warnings = append(warnings, fmt.Sprintf(
				"containerd does not recommend its %s for Kubernetes %s. Set cluster.kubeadm.containerd to %q.",
				containerd, minor.Name, downloads.DefaultContainerd))
		}
	}
	for _, warning := range warnings {
		_ = ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: c})
	}
	return nil
}

// runsItsVersion is false where cluster.version does not decide which Kubernetes runs.
func runsItsVersion(cluster config.Cluster) bool {
	if cluster.Provider == config.ProviderKind {
		return cluster.Kind.Image == ""
	}
	return cluster.Provider.UsesKubeadm() || isManaged(cluster.Provider)
}

func endOfLife(minor downloads.KubernetesMinor, today time.Time, provider config.Provider) string {
	verb := "ends"
	if minor.Ended(today) {
		verb = "ended"
	}
	fact := fmt.Sprintf("Kubernetes %s %s on %s, and gets no security fixes after that.",
		minor.Name, verb, minor.End.Format(time.DateOnly))
	later := downloads.KubernetesMinors[slices.Index(downloads.KubernetesMinors, minor)+1:]
	switch {
	case len(later) == 0:
		return fact + " This Slipway knows no later minor, so upgrade Slipway."
	case provider == config.ProviderKind:
		return fmt.Sprintf("%s Set cluster.version to %q or later, which rebuilds a kind cluster.", fact, later[0].Name)
	default:
		return fmt.Sprintf("%s Set cluster.version to %q to upgrade by one minor.", fact, later[0].Name)
	}
}
