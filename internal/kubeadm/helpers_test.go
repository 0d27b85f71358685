package kubeadm_test

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// runningCluster marks a test as parallel, and brings a cluster up for it. The log of the hosts is empty afterwards.
func runningCluster(t *testing.T, names ...string) (*fakeEngine, stackFile) {
	t.Helper()
	t.Parallel()
	engine := newEngine(t)
	stack := stackOf(names...)
	require.NoError(t, engine.upWithRetry(stack))
	assert.Equal(t, []string{"c1"}, hostsThatDid(engine.Log(), "init"))
	assert.Zero(t, engine.Tokens())
	return engine, stack
}

// refusedEdit matches the errors of edits that are refused whatever the hosts do.
var refusedEdit = regexp.MustCompile(
	`is a downgrade|skips a minor|together with a change of nodes|replaced in one run|only control plane`)

// blockedByDeadHost matches the errors that a dead host explains.
var blockedByDeadHost = regexp.MustCompile(
	`host \w+: waited \S+ for SSH|\w+ is down|node \w+ is not Ready|no quorum|the API to answer`)

// upWithRetry tries a second time, because the short timeouts of these tests can run out on a busy machine. The second
// try gets more time, unless it would spend that waiting for a dead host.
func (e *fakeEngine) upWithRetry(stack stackFile) error {
	err := e.up(stack)
	if err == nil || refusedEdit.MatchString(err.Error()) {
		return err
	}
	if !blockedByDeadHost.MatchString(err.Error()) {
		original := e.connection
		defer func() { e.connection = original }()
		e.connection.TimeoutSeconds = 40
		e.connection.DrainSeconds = 20
	}
	return e.up(stack)
}

// useLongTimeouts gives the steps more time than a busy machine needs.
func (e *fakeEngine) useLongTimeouts() {
	e.connection.TimeoutSeconds = 60
	e.connection.DrainSeconds = 30
}

// injectAt makes one step on one host go wrong every time.
func (e *fakeEngine) injectAt(host, step string, fault hosts.Fault) {
	e.Inject(func(atHost, atStep string) hosts.Fault {
		if atHost == host && atStep == step {
			return fault
		}
		return hosts.None
	})
}

func (e *fakeEngine) drift(t *testing.T, name string) string {
	t.Helper()
	var drift string
	err := e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		var err error
		drift, err = cluster.Drift(ctx, *e.servers[name].node)
		return err
	})
	assert.NoError(t, err, name)
	return drift
}

// assertMatches checks that the cluster is what a stack file says. It does not look at the hosts that are dead.
func (e *fakeEngine) assertMatches(t *testing.T, stack stackFile, dead ...string) {
	t.Helper()
	assert.Equal(t, stack.controlPlanes(), e.Voters())
	nodes := e.Nodes()
	assert.Equal(t, stack.nodes(), slices.Sorted(maps.Keys(nodes)))
	for name, node := range nodes {
		assert.Equal(t, "v"+stack.version, node.Status.NodeInfo.KubeletVersion, name)
		assert.False(t, node.Spec.Unschedulable, name)
		if e.servers[name] != nil && !slices.Contains(dead, name) {
			assert.Empty(t, e.drift(t, name), name)
		}
	}
}

// hostsThatDid returns the host of each entry of a log that records an action, in order.
func hostsThatDid(log []string, action string) []string {
	var names []string
	for _, entry := range log {
		if name, matches := strings.CutSuffix(entry, " "+action); matches {
			names = append(names, name)
		}
	}
	return names
}

// open returns a Cluster that is closed when the test ends.
func (e *fakeEngine) open(t *testing.T, env kubeadm.Env) *kubeadm.Cluster {
	t.Helper()
	cluster, err := kubeadm.Open(e.connection, env)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}
