package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestNodesGetTheChosenContainerdAndRunc(t *testing.T) {
	for _, c := range []struct {
		chosen           config.Kubeadm
		containerd, runc string
	}{
		{config.Kubeadm{}, downloads.Containerd.Patch("2.3"), downloads.Runc.Patch("1.5")},
		{config.Kubeadm{Containerd: "2.4"}, downloads.Containerd.Patch("2.4"), downloads.Runc.Patch("1.5")},
		{config.Kubeadm{Containerd: "v2.3.4", Runc: "1.4.3"}, "2.3.4", "1.4.3"},
	} {
		r, _ := run(t, onOneHost("", c.chosen), "one")
		for _, kind := range []string{"Host", "Node"} {
			software := plantest.Inputs[struct{ Software protocol.Software }](r, kind, "one-a").Software
			assert.Equal(t, "1.35", downloads.Minor(software.Version))
			files := software.Files["arm64"]
			assert.Contains(t, files["containerd"].URL, "/containerd-"+c.containerd+"-linux-arm64.tar.gz", kind)
			assert.Contains(t, files["runc"].URL, "/v"+c.runc+"/runc.arm64", kind)
		}
	}
}
