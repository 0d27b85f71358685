package kubeadm_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// findIn returns what the pattern's one group matches.
func findIn(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, pattern)
	return match[1]
}

func TestAnUpgradeHasTheTimeToUndoItself(t *testing.T) {
	engine, stack := runningCluster(t, "c1")
	engine.useLongTimeouts()
	require.NoError(t, engine.up(stack.withVersion("1.34.3")))

	settings := engine.Files("c1")["/etc/slipway/upgrade.yaml"]
	componentTimeout, err := time.ParseDuration(findIn(t, settings, `upgradeManifests: (\S+)`))
	require.NoError(t, err)
	commands := strings.Join(engine.Commands(), "\n")
	stepTimeout, err := time.ParseDuration(findIn(t, commands, `timeout -k \d+ (\d+) bash -s -- upgrade`) + "s")
	require.NoError(t, err)
	// kubeadm waits twice for each of four components, and up to three times 150 seconds for etcd.
	assert.Greater(t, stepTimeout, 8*componentTimeout+450*time.Second)
}

func TestAnUpgradeThatReachedTheAPIServerCannotBeUndone(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "w1")
	engine.useLongTimeouts()
	upgraded := stack.withVersion("1.34.3")
	engine.injectAt("c1", "upgrade", hosts.Half)
	require.ErrorContains(t, engine.up(upgraded), "step upgrade failed")
	engine.Inject(nil)

	assert.ErrorContains(t, engine.up(stack), "1.33.4 is a downgrade, as the API server of c1 runs 1.34.3")
	assert.Contains(t, engine.drift(t, "c1"), "its API server runs 1.34.3")
	require.NoError(t, engine.up(upgraded))
	engine.assertMatches(t, upgraded)
}

// etcd raises its own version only when every member has reported one, and a learner that never started reports none.
func TestAnUpgradeFirstRemovesTheLearnerOfAJoinThatWasKilled(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3")
	engine.useLongTimeouts()
	engine.Add("c4", nil, "10.0.1.4")
	engine.AddLearner("c4")
	stack.version = "1.34.3"
	require.NoError(t, engine.up(stack))

	log := engine.Log()
	require.Contains(t, log, "c4 remove-member")
	assert.Less(t, slices.Index(log, "c4 remove-member"), slices.Index(log, "c1 upgrade"))
	engine.assertMatches(t, stack)
}

func TestTheBackupBeforeAnUpgradeIsMarked(t *testing.T) {
	engine, stack := runningCluster(t, "c1")
	engine.useLongTimeouts()
	stack.version = "1.34.3"
	spec := engine.specOf(stack)
	spec.Backups = true
	require.NoError(t, engine.acceptSpec(spec))

	node := *engine.servers["c1"].node
	node.Setup = stack.setup(config.ControlPlane)
	node.Backup = &protocol.Backup{}
	require.NoError(t, engine.reconcileNode(node))
	assert.Equal(t, "before-upgrade", engine.Files("c1")[hosts.LastBackupMark])
}

func TestAFailedInstallIsNotWaitedFor(t *testing.T) {
	engine, _ := runningCluster(t, "c1")
	engine.DeleteNode("c1")
	engine.injectAt("c1", "install", hosts.Fail)
	err := engine.reconcileNode(*engine.servers["c1"].node)
	require.ErrorContains(t, err, "step install failed")
	assert.NotContains(t, err.Error(), "to be a member")
}

// A cluster whose certificates have expired has no API, and needs a corrected renewal script most of all.
func TestADeployedHostGetsThisReleasesScriptsWithoutTheAPI(t *testing.T) {
	const (
		renew       = "/usr/local/sbin/slipway-renew"
		needrestart = "/etc/needrestart/conf.d/slipway.conf"
	)
	engine, _ := runningCluster(t, "c1", "c2", "w1")
	engine.Kill("c2")
	for _, name := range []string{"c1", "w1"} {
		engine.PutFile(name, renew, "an earlier release's")
		engine.PutFile(name, needrestart, "")
		state := engine.servers[name]
		cluster := engine.open(t, kubeadm.Env{Dial: engine.Dial})
		_, err := cluster.PrepareHost(t.Context(), *state.host, state.route)
		require.NoError(t, err)
		assert.Contains(t, engine.Files(name)[needrestart], "containerd|kubelet", name)
	}
	assert.Contains(t, engine.Files("c1")[renew], "kubeadm certs renew")
	for _, entry := range engine.Log() {
		assert.Regexp(t, ` (keys|upkeep|prepare|download)$`, entry, "nothing is drained or restarted")
	}
}
