package kubeadm_test

import (
	"context"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// unhurried gives steps more time than a busy machine needs.
func (e *engine) unhurried() { e.reach.TimeoutSeconds, e.reach.DrainSeconds = 60, 30 }

func (e *engine) failAt(host, step string, fault hosts.Fault) {
	e.Inject(func(atHost, atStep string) hosts.Fault {
		if atHost == host && atStep == step {
			return fault
		}
		return hosts.None
	})
}

func TestAnUpgradeHasTheTimeToUndoItself(t *testing.T) {
	e, s := running(t, "c1")
	e.unhurried()
	s.version = "1.34.3"
	require.NoError(t, e.up(s))

	wait := regexp.MustCompile(`upgradeManifests: (\S+)`).FindStringSubmatch(e.Files("c1")["/etc/slipway/upgrade.yaml"])
	each, err := time.ParseDuration(wait[1])
	require.NoError(t, err)
	limit := regexp.MustCompile(`timeout -k \d+ (\d+) bash -s -- upgrade`).FindStringSubmatch(strings.Join(e.Commands(), "\n"))
	seconds, err := strconv.Atoi(limit[1])
	require.NoError(t, err)
	// kubeadm waits twice for each of four components, and up to three times 150 seconds for etcd.
	assert.Greater(t, time.Duration(seconds)*time.Second, 8*each+450*time.Second)
}

func TestAnUpgradeThatReachedTheAPIServerCannotBeUndone(t *testing.T) {
	e, s := running(t, "c1", "w1")
	e.unhurried()
	upgraded := s.edited(func(s *stack) { s.version = "1.34.3" })
	e.failAt("c1", "upgrade", hosts.Half)
	require.ErrorContains(t, e.up(upgraded), "step upgrade failed")
	e.Inject(nil)

	assert.ErrorContains(t, e.up(s), "1.33.4 is a downgrade, as the API server of c1 runs 1.34.3")
	require.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		drift, err := c.Drift(ctx, *e.servers["c1"].node)
		assert.Contains(t, drift, "its API server runs 1.34.3")
		return err
	}))
	require.NoError(t, e.up(upgraded))
	e.assertIs(t, upgraded, nil)
}

func TestInitGivesTheAPIServerAsLongAsItsHealthCheck(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	e.reach.TimeoutSeconds = 600
	require.NoError(t, e.up(stackOf("c1")))
	settings := e.Files("c1")["/etc/slipway/kubeadm.yaml"]
	assert.Contains(t, settings, "controlPlaneComponentHealthCheck: 4m0s")
	assert.Contains(t, settings, "kubernetesAPICall: 4m0s")
}

func TestARestoreStopsNothingBeforeItHasItsImages(t *testing.T) {
	e, _ := running(t, "c1", "c2", "c3")
	e.unhurried()
	e.failAt("c1", "pull", hosts.Fail)
	empty := kubeadm.Snapshot{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil }}
	err := e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		return c.Restore(ctx, *e.bootstrap, *e.bootstrap, empty)
	})
	assert.ErrorContains(t, err, "step pull failed")
	assert.ErrorContains(t, err, "Nothing was restored")
	assert.Empty(t, did(e.Log(), "reset"))
}

func TestAFailedInstallIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	installs := 0
	e.Inject(func(_, step string) hosts.Fault {
		if step == "install" {
			installs++
		}
		if step == "install" && installs == 2 {
			return hosts.Fail
		}
		return hosts.None
	})
	s := stackOf("c1")
	require.NoError(t, e.rerun(s))
	e.DeleteNode("c1")
	err := e.reconcile(s, "c1", true)
	require.ErrorContains(t, err, "step install failed")
	assert.NotContains(t, err.Error(), "to be a member")
}

func TestARemovalIsRefusedIfNoControlPlaneCanTakeItsBackup(t *testing.T) {
	e, _ := running(t, "c1", "c2", "c3")
	e.unhurried()
	wanted := e.outline
	wanted.Backups, wanted.Members = true, wanted.Members[:2]
	require.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error { return c.AcceptSpec(ctx, wanted) }))
	assert.ErrorContains(t, e.remove("c3"), "no control plane is set up for backups")
	assert.Equal(t, []string{"c1", "c2", "c3"}, e.Voters())
}

func TestTheBackupBeforeAnUpgradeIsMarked(t *testing.T) {
	e, s := running(t, "c1")
	e.unhurried()
	s.version = "1.34.3"
	wanted, in := e.outline, *e.servers["c1"].node
	wanted.Version, wanted.Backups = s.version, true
	in.Setup = s.setup(true)
	in.Backup = &protocol.Backup{}
	require.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		require.NoError(t, c.AcceptSpec(ctx, wanted))
		return c.ReconcileNode(ctx, in)
	}))
	assert.Equal(t, "before-upgrade", e.Files("c1")[hosts.LastBackupMark])
}

// link is the way to one host's sshd, which a test can cut.
type link struct {
	*hosts.World
	address string

	mu    sync.Mutex
	conns []net.Conn
	// refusals is how many of the next connections are closed at once, as sshd does past MaxStartups.
	refusals int
}

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := l.Dial(ctx, network, address)
	if err != nil || address != l.address+":22" {
		return conn, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = append(l.conns, conn)
	if l.refusals > 0 {
		l.refusals--
		err = conn.Close()
	}
	return conn, err
}

func (l *link) cut(refusals int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals = refusals
	for _, conn := range l.conns {
		_ = conn.Close()
	}
}

func (e *engine) linkTo(t *testing.T, name string) (*link, *kubeadm.Cluster, protocol.Node) {
	state := e.servers[name]
	l := &link{World: e.World, address: state.route.Address}
	c, err := kubeadm.Open(e.reach, kubeadm.Env{Dial: l.dial})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return l, c, *state.node
}

func TestAConnectionThatDropsAtTheGate(t *testing.T) {
	for name, refusals := range map[string]int{"is made again": 0, "for good costs no drain": 1000} {
		t.Run(name, func(t *testing.T) {
			e, _ := running(t, "c1", "w1")
			e.reach.TimeoutSeconds, e.reach.DrainSeconds = 20, 20
			l, c, in := e.linkTo(t, "w1")
			var once sync.Once
			e.Inject(func(host, step string) hosts.Fault {
				if host == "api" && step == "POST" { // the gate's Lease
					once.Do(func() { l.cut(refusals) })
				}
				return hosts.None
			})
			in.KubeletArgs = map[string]string{"max-pods": "50"}
			err := c.ReconcileNode(t.Context(), in)
			assert.Equal(t, refusals == 0, err == nil, "%v", err)
			assert.Equal(t, refusals == 0, slices.Contains(e.Log(), "w1 drain"))
			assert.False(t, e.Nodes()["w1"].Spec.Unschedulable)
		})
	}
}

func TestARefreshOutlastsABusySSHServer(t *testing.T) {
	e, _ := running(t, "c1")
	e.reach.TimeoutSeconds = 600
	l, c, in := e.linkTo(t, "c1")
	l.cut(2)
	drift, err := c.Drift(t.Context(), in)
	require.NoError(t, err)
	assert.Empty(t, drift)
}

// etcd raises its own version only when every member has told its version, and a learner that never started tells none.
func TestAnUpgradeFirstDropsTheLearnerOfAJoinThatWasKilled(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3")
	e.unhurried()
	e.Add("c4", nil, "10.0.1.4")
	e.AddLearner("c4")
	s.version = "1.34.3"
	require.NoError(t, e.up(s))
	log := e.Log()
	require.Contains(t, log, "c4 remove-member")
	assert.Less(t, slices.Index(log, "c4 remove-member"), slices.Index(log, "c1 upgrade"))
	e.assertIs(t, s, nil)
}

func TestADestroyNamesAStrayLoadBalancer(t *testing.T) {
	e, _ := running(t, "c1")
	e.AddLoadBalancer("shop", "front")
	var warnings strings.Builder
	c, err := kubeadm.Open(e.reach, kubeadm.Env{Dial: e.Dial, Warn: func(text string) { warnings.WriteString(text) }})
	require.NoError(t, err)
	defer c.Close()
	c.Teardown(t.Context(), *e.bootstrap)
	assert.Contains(t, warnings.String(), "the load balancer of Service shop/front")
	assert.Contains(t, warnings.String(), "keeps its network from being deleted")
}
