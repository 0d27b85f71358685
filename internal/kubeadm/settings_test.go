package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Deployed nodes run with these fingerprints. If one changes, the next `up` restarts all of them.
func TestFingerprintsStayTheSame(t *testing.T) {
	setup := protocol.Setup{
		Endpoint:    "10.0.0.1:6443",
		PublicName:  "api.test",
		KubeletArgs: map[string]string{"max-pods": "50"},
		Software: protocol.Software{
			Version: "1.35.1",
			Pause:   "pause:3.10",
			Files:   map[string]map[string]protocol.File{"amd64": {"kubelet": {SHA256: "abc"}}},
		},
		ControlPlane: &protocol.ControlPlane{Name: "prod", CertificateDays: 365},
	}
	assert.Equal(t, "d52fc9fd7846cd0c", softwareFingerprint(setup, "amd64"))
	_, withDefaults := clusterSettings(setup, "1.35.1")
	assert.Equal(t, "3cb4578b7e1051e3", withDefaults)

	setup.ControlPlane.AuditLog = config.AuditLog{Enabled: true, Days: 30}
	setup.ControlPlane.OIDC = &config.OIDC{IssuerURL: "https://id.test", CACertificate: "certificate"}
	setup.ControlPlane.APIServerArgs = map[string]string{"profiling": "true"}
	_, withOptions := clusterSettings(setup, "1.35.1")
	assert.Equal(t, "eca9525902c61589", withOptions)
}

func TestEtcdIsPinnedOnlyWhereKubeadmsIsTooOld(t *testing.T) {
	tags := map[string]string{"1.33.4": "3.5.26-0", "1.35.8": "", "1.36.4": "3.6.16-0", "1.37.0": ""}
	fingerprints := map[string]bool{}
	for version, tag := range tags {
		setup := protocol.Setup{Software: protocol.Software{Version: version}, ControlPlane: &protocol.ControlPlane{}}
		settings, settingsFingerprint := clusterSettings(setup, version)
		assert.Equal(t, tag, settings.Etcd.Local.ImageTag, version)
		fingerprints[settingsFingerprint] = true
	}
	assert.Len(t, fingerprints, 1, "the tag restarts no deployed control plane")
}

func TestOnlyANodeWithAProviderIDWaitsForACloudController(t *testing.T) {
	placement := protocol.Placement{Node: config.Node{Name: "w1"}, PrivateAddress: "10.0.0.5", Machine: "17"}
	ownFlags := []nameValue{{Name: "hostname-override", Value: "w1"}, {Name: "node-ip", Value: "10.0.0.5"}}

	placement.ProviderID = new("")
	assert.Equal(t, ownFlags, registrationOf(placement, protocol.Setup{}).KubeletExtraArgs)

	placement.ProviderID = new("example://17")
	cloudFlags := []nameValue{{Name: "cloud-provider", Value: "external"}, {Name: "provider-id", Value: "example://17"}}
	assert.ElementsMatch(t, append(cloudFlags, ownFlags...), registrationOf(placement, protocol.Setup{}).KubeletExtraArgs)
}
