package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestEtcdIsReadyForTheNextMinorAndThenFollowsKubeadm(t *testing.T) {
	fingerprints := map[string]bool{}
	for wanted, tag := range map[string]string{"1.33.4": "3.5.26-0", "1.35.8": "", "1.36.4": "3.6.16-0", "1.37.0": ""} {
		setup := protocol.Setup{Software: protocol.Software{Version: wanted}, ControlPlane: &protocol.ControlPlane{}}
		settings, sum := clusterSettings(setup, wanted)
		assert.Equal(t, tag, settings.Etcd.Local.ImageTag, wanted)
		fingerprints[sum] = true
	}
	assert.Len(t, fingerprints, 1, "the tag restarts no deployed control plane")
}
