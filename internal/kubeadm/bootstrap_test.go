package kubeadm_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

func TestNoSecondClusterIsStartedWhileOneMayExist(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3")
	onOwnHosts := *engine.bootstrap
	require.NoError(t, engine.createCluster(onOwnHosts), "live hosts with our keys are adopted")

	engine.Kill("c3")
	assert.ErrorContains(t, engine.createCluster(onOwnHosts), "No cluster is started until every control plane")
	engine.Boot("c3")

	const blankAddress = "10.0.1.1"
	engine.Add("blank", nil, blankAddress)
	blank := onOwnHosts.ControlPlanes[0]
	blank.Name = "blank"
	blank.PrivateAddress = blankAddress
	blank.Route.Address = blankAddress
	blank.Route.HostKey = ""
	onBlankHost := onOwnHosts
	onBlankHost.ControlPlanes = []protocol.Placement{blank}
	assert.NoError(t, engine.createCluster(onBlankHost), "the cluster that answers at the endpoint is adopted")

	engine.connection.Identity = newIdentity()
	assert.ErrorContains(t, engine.createCluster(onBlankHost), "another cluster or server answers")
	assert.ErrorContains(t, engine.createCluster(onOwnHosts), "c1 belongs to a cluster that this stack has no keys for")

	assert.Empty(t, engine.Log())
	assert.Equal(t, stack.controlPlanes(), engine.Voters())
}

func TestAMistypedEndpointCanBeCorrected(t *testing.T) {
	t.Parallel()
	engine := newEngine(t)
	stack := stackOf("c1")
	engine.connection.API = "typo.hosts.test:6443"
	require.ErrorContains(t, engine.up(stack), "the API to answer at typo")

	engine.connection.API = endpoint
	require.NoError(t, engine.upWithRetry(stack))
	assert.Equal(t, []string{"c1"}, hostsThatDid(engine.Log(), "reset"))
	engine.assertMatches(t, stack)
}

func TestInitGivesTheAPIServerAsLongAsItsHealthCheck(t *testing.T) {
	t.Parallel()
	engine := newEngine(t)
	engine.connection.TimeoutSeconds = 600
	require.NoError(t, engine.up(stackOf("c1")))
	settings := engine.Files("c1")["/etc/slipway/kubeadm.yaml"]
	assert.Contains(t, settings, "controlPlaneComponentHealthCheck: 4m0s")
	assert.Contains(t, settings, "kubernetesAPICall: 4m0s")
}

func TestARestoreStopsNothingBeforeItHasItsImages(t *testing.T) {
	engine, _ := runningCluster(t, "c1", "c2", "c3")
	engine.useLongTimeouts()
	engine.injectAt("c1", "pull", hosts.Fail)
	cluster := engine.open(t, kubeadm.Env{Dial: engine.Dial})
	empty := kubeadm.Snapshot{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil }}

	err := cluster.Restore(t.Context(), *engine.bootstrap, *engine.bootstrap, empty)
	assert.ErrorContains(t, err, "step pull failed")
	assert.ErrorContains(t, err, "Nothing was restored")
	assert.Empty(t, hostsThatDid(engine.Log(), "reset"))
}

func TestTeardownNamesALoadBalancerThatIsLeft(t *testing.T) {
	engine, _ := runningCluster(t, "c1")
	engine.AddLoadBalancer("shop", "front")
	var warnings strings.Builder
	cluster := engine.open(t, kubeadm.Env{Dial: engine.Dial, Warn: func(text string) { warnings.WriteString(text) }})

	cluster.Teardown(t.Context(), *engine.bootstrap)
	assert.Contains(t, warnings.String(), "the load balancer of Service shop/front")
	assert.Contains(t, warnings.String(), "keeps its network from being deleted")
}
