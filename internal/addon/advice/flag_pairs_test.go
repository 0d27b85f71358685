package advice

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFlagPairsAreReadAsKubernetesReadsThem(t *testing.T) {
	type flags = map[string]string
	for _, c := range []struct {
		flags flags
		// warning is empty for flags that work.
		warning string
	}{
		{flags{
			"eviction-soft":              "memory.available<1Gi, nodefs.available<10%",
			"eviction-soft-grace-period": "nodefs.available=1m,memory.available = 1m",
		}, ""},
		{flags{"eviction-soft": "nodefs.available<0%,imagefs.available<100%"}, ""},
		{flags{"cpu-manager-policy": "static", "system-reserved": "memory=1Gi, cpu = 500m"}, ""},
		{flags{"cpu-manager-policy": "static", "kube-reserved": "cpu=0"}, "needs a reserved CPU"},
		{flags{"enforce-node-allocatable": "pods,system-reserved-compressible"}, "set system-reserved-cgroup"},
		{flags{"leader-elect-retry-period": "9s"}, "10s is not above 1.2 times"},
		{flags{"leader-elect-retry-period": "8s"}, ""},
		{flags{"leader-elect-retry-period": "9s", "leader-elect": "false"}, ""},
	} {
		var warnings Warnings
		warnings.kubeletPairs(c.flags)
		warnings.leaderElection("schedulerArgs", c.flags)
		if c.warning == "" {
			assert.Empty(t, warnings, c.flags)
		} else {
			assert.Contains(t, fmt.Sprint(warnings), c.warning)
		}
	}
}
