package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// kubeadmConfigEntry is where kubeadm keeps the settings that all control planes share.
var kubeadmConfigEntry = configMapEntry{
	namespace: metav1.NamespaceSystem,
	name:      "kubeadm-config",
	key:       "ClusterConfiguration",
}

// clusterVersion returns the version that the first control plane was last upgraded to.
func clusterVersion(ctx context.Context, api apiClient) (string, error) {
	settings, err := api.readEntry(ctx, kubeadmConfigEntry)
	if err != nil {
		return "", err
	}
	return versionIn(settings)
}

// versionIn returns the version that the text of a ClusterConfiguration names.
func versionIn(settings string) (string, error) {
	var stored clusterConfiguration
	err := yaml.Unmarshal([]byte(settings), &stored)
	if err != nil || stored.KubernetesVersion == "" {
		return "", errors.Join(fmt.Errorf("the ConfigMap %s names no version", kubeadmConfigEntry.name), err)
	}
	return strings.TrimPrefix(stored.KubernetesVersion, "v"), nil
}

// checkVersionChange refuses a change of version that Kubernetes does not support. subject names what runs the old one.
func checkVersionChange(subject, from, to string) error {
	current, currentErr := semver.NewVersion(from)
	target, targetErr := semver.NewVersion(to)
	switch {
	case currentErr != nil || targetErr != nil:
		return fmt.Errorf("cluster.version: %s runs %q, which cannot be compared with %q", subject, from, to)
	case target.LessThan(current):
		return fmt.Errorf("cluster.version: %s is a downgrade, as %s runs %s; "+
			"set it to %s or later, or go back with `slipway restore`", to, subject, from, from)
	case target.Minor() > current.Minor()+1:
		return fmt.Errorf(`cluster.version: %s skips a minor, as %s runs %s; go to "1.%d" first, and let that finish`,
			to, subject, from, current.Minor()+1)
	}
	return nil
}
