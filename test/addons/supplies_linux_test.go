//go:build addons

package addons

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/addons/rig"
	"github.com/slipway-platform/slipway/test/harness"
)

// pool is what the stacks give MetalLB. It differs from the sandbox's default.
const pool = "192.0.2.64/28"

// certificateSupplies has the programs of cert-manager, MetalLB and pebble.
func certificateSupplies(t *testing.T, charts harness.Charts) rig.Supplies {
	t.Helper()
	images := map[string][]string{"quay.io/metallb/controller": {harness.MetalLBController.Path(t)}}
	for _, program := range []string{"acmesolver", "cainjector", "controller", "startupapicheck", "webhook"} {
		images["quay.io/jetstack/cert-manager-"+program] = []string{harness.CertManager.Path(t), program}
	}
	return rig.Supplies{
		Charts:    charts,
		Images:    images,
		Pebble:    harness.Pebble.Path(t),
		PebbleDNS: harness.PebbleDNS.Path(t),
	}
}

func awaitCertificate(t *testing.T, cluster harness.Objects, namespace, name string) {
	t.Helper()
	certificate := kube.Ref{APIVersion: "cert-manager.io/v1", Kind: "Certificate", Namespace: namespace, Name: name}
	rig.Eventually(t, "the Certificate "+name, func(ctx context.Context) error {
		return cluster.Condition(ctx, certificate, "Ready")
	})
}

// assertRightsSuffice checks that the API server refused no program what it asked for.
func assertRightsSuffice(t *testing.T, sandbox *rig.Rig) {
	t.Helper()
	logs := sandbox.Logs()
	assert.NotEmpty(t, logs)
	for pod, log := range logs {
		for line := range strings.Lines(log) {
			assert.NotContains(t, line, "is forbidden", pod)
		}
	}
}
