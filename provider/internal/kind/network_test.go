package kind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func TestEachClusterGetsItsOwnAddressPool(t *testing.T) {
	for engine, want := range map[string][2]string{
		"docker": {"172.18.255.239-172.18.255.254", "172.18.255.223-172.18.255.238"},
		"podman": {"10.89.0.239-10.89.0.254", "10.89.0.223-10.89.0.238"},
	} {
		newEngines(t)
		named := func(name string) instance {
			in := inputs(1, 0)
			in.Name, in.Engine = name, engine
			return create(t, in)
		}
		first := named("first")
		assert.Equal(t, want[0], first.Outputs.AddressPool)
		assert.Equal(t, want[1], named("second").Outputs.AddressPool)
		require.NoError(t, resource.Delete(t.Context(), first))
		assert.Equal(t, want[0], named("third").Outputs.AddressPool, "a deleted cluster's pool is free again")
	}
}

func TestCiliumReplacesKindnetAndKubeProxy(t *testing.T) {
	for cni, test := range map[config.CNI]struct{ kindnet, kubeProxy bool }{
		config.CNICilium:  {},
		config.CNINone:    {kubeProxy: true},
		config.CNIKindnet: {kindnet: true, kubeProxy: true},
	} {
		engines, in := newEngines(t), inputs(1, 0)
		in.CNI = cni
		create(t, in)
		assert.Equal(t, test.kindnet, strings.Contains(fmt.Sprint(engines.Calls("exec")), "default-cni.yaml"), cni)
		written := engines.Containers()["dev-control-plane"].Files[kubeadmConfig]
		assert.Equal(t, test.kubeProxy, strings.Contains(written, "KubeProxyConfiguration"), cni)
	}
}
