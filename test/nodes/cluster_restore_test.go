//go:build nodes && linux

package nodes

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

func (c *cluster) backups() []string {
	var names []string
	for line := range strings.Lines(string(c.Run("backup", "list"))) {
		if strings.HasPrefix(line, "2") {
			names = append(names, strings.Fields(line)[0])
		}
	}
	return names
}

func (c *cluster) assertLacks(name string) {
	harness.Eventually(c.t, name+" to be gone", func(ctx context.Context) error {
		_, err := c.Client().CoreV1().Secrets(metav1.NamespaceDefault).Get(ctx, name, metav1.GetOptions{})
		require.Error(c.t, err)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}

// assertMustRelist checks that a watch from before a restore cannot be resumed, so that clients list anew.
func (c *cluster) assertMustRelist(from string) {
	secrets := c.Client().CoreV1().Secrets(metav1.NamespaceDefault)
	old, err := secrets.Watch(c.t.Context(), metav1.ListOptions{ResourceVersion: from})
	if err == nil {
		defer old.Stop()
		event := <-old.ResultChan() // the client's timeout ends it
		require.Equal(c.t, watch.Error, event.Type)
		err = apierrors.FromObject(event.Object)
	}
	assert.True(c.t, apierrors.IsResourceExpired(err) || apierrors.IsGone(err), "%v", err)
}

func TestBackupsRestore(t *testing.T) {
	c := newCluster(t, lab.NewKubernetes, "c1", "c2", "c3", "w1")
	c.timeout = "4m"
	store := c.lab.Bucket()
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	wrong, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	keys := t.TempDir()
	harness.WriteFiles(t, keys, map[string]string{"backup.key": key.String(), "wrong.key": wrong.String()})
	keyFile := filepath.Join(keys, "backup.key")
	c.rest = fmt.Sprintf(`slipway:backup:
  recipients: [%s]
  keep: 2
  s3: {endpoint: %q, bucket: %s, accessKey: %s, secretKey: %s}`,
		key.Recipient(), store.URL, store.Name, store.AccessKey, harness.Secret(store.SecretKey))
	c.up()
	assert.Contains(t, c.runbook("Checking", keyFile, 1), "there is no backup")

	// This is what the timers run. One control plane takes the first backup, and none takes another before it is due.
	for _, name := range []string{"c1", "c2", "c3", "c1", "c2", "c3"} {
		c.host(name).Run(t, "slipway-backup")
	}
	scheduled := c.backups()
	require.Len(t, scheduled, 1)
	c.Run("backup")
	a := c.put("a", "planted-a")
	forgetAgent := c.addAgent("w1")
	c.runbook("Before a risky change", keyFile, 0)
	forgetAgent()
	b := c.put("b", "planted-b")
	kept := c.backups()
	require.Len(t, kept, 2)
	assert.NotContains(t, kept, scheduled[0])
	c.runbook("Checking", keyFile, 0)

	store.Refuse(http.MethodPut)
	assert.Contains(t, c.Fail("backup"), "step backup failed")
	store.Refuse("")
	assert.Equal(t, kept, c.backups(), "a failed upload costs no older backup")

	snapshot := "prod/" + kept[0] + "/snapshot.db.age"
	require.NoError(t, store.RemoveObject(t.Context(), store.Name, snapshot, minio.RemoveObjectOptions{}))
	assert.Contains(t, c.Fail("restore", kept[0], "--key", keyFile, "--yes"), "Nothing was changed")
	assert.Contains(t, c.Fail("restore", "--key", filepath.Join(keys, "wrong.key"), "--yes"), "encrypted to another key")
	assert.Contains(t, c.Fail("restore", "--key", keyFile), "no terminal to ask")
	c.assertHas(b)

	restored := func(how string, since time.Time) {
		t.Helper()
		t.Logf("%s: %s", how, time.Since(since).Round(time.Second))
		c.assertMembers()
		c.assertHas(a)
		c.assertLacks("b")
		c.assertMustRelist(b.ResourceVersion)
		c.assertAgentsRestarted()
		c.up().AssertEmpty(t)
	}
	worker := c.host("w1").Run(t, "pgrep -x kubelet")
	for _, name := range []string{"c1", "c2", "c3"} {
		c.lab.Reinstall(c.host(name))
		c.generations[name]++
	}
	for _, name := range []string{"c1", "c2", "w1"} {
		c.host(name).RenameInterface("ens3") // nothing may depend on an interface's name
	}
	c.configure()
	start := time.Now()
	c.runbook("Lost quorum", keyFile, 0)
	restored("onto three blank control planes", start)
	assert.Equal(t, worker, c.host("w1").Run(t, "pgrep -x kubelet"), "a worker returns by itself")

	// The quorum is lost while the data is still there. The state is lost too, and the first restore is killed halfway.
	b = c.put("b", "planted-b")
	for _, name := range []string{"c2", "c3"} {
		c.host(name).Run(t, "systemctl stop kubelet; pkill -9 -x etcd")
	}
	assert.Contains(t, c.runbook("Checking", keyFile, 1), "no quorum")
	require.NoError(t, os.RemoveAll(filepath.Join(c.Dir, ".pulumi")))
	c.KillWhen(func(ctx context.Context) error {
		_, err := c.host("c2").Try(ctx, "ls -d /var/lib/slipway/replaced-*/member")
		return err
	}, "restore", "--key", keyFile, "--yes")
	c.Run("cancel")
	start = time.Now()
	c.runbook("Lost state", keyFile, 0)
	restored("with the state lost", start)
	c.host("c1").Run(t, "ls /var/lib/slipway/replaced-*/member/snap/db")

	c.nodes = []string{"c1", "c2", "w1"}
	c.configure()
	c.runbook("A dead node", keyFile, 0)
	assert.NotEqual(t, kept, c.backups(), "one is taken before a control plane is removed")

	for _, command := range []string{"now before-upgrade", "now", "now", "now"} {
		c.host("c1").Run(t, "slipway-backup "+command)
	}
	assert.Len(t, c.backups(), 3, "the one from before an upgrade stays beside the newest two")
	assert.Regexp(t, c.backups()[0]+".*from before an upgrade", string(c.Run("backup", "list")))
	c.host("c1").Run(t, "kubeadm config validate --config /etc/slipway/kubeadm.yaml")
	c.AssertNoLeak(store.SecretKey, "AGE-SECRET-KEY", "PRIVATE KEY")
}

// addAgent runs a pod with the label of Cilium's agents, until the returned function is called.
func (c *cluster) addAgent(node string) (remove func()) {
	pods := c.Client().CoreV1().Pods(metav1.NamespaceSystem)
	_, err := pods.Create(c.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "agent", Labels: map[string]string{"k8s-app": "cilium"}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "agent", Image: "agent"}}},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return func() { require.NoError(c.t, pods.Delete(c.t.Context(), "agent", *metav1.NewDeleteOptions(0))) }
}

// assertAgentsRestarted checks that the agent's pod from the backup was deleted. In a real cluster, its DaemonSet
// then makes another, which publishes its key.
func (c *cluster) assertAgentsRestarted() {
	agent, err := c.Client().CoreV1().Pods(metav1.NamespaceSystem).Get(c.t.Context(), "agent", metav1.GetOptions{})
	terminating := err == nil && agent.DeletionTimestamp != nil
	assert.True(c.t, apierrors.IsNotFound(err) || terminating, "the backup's agent: %v", err)
}

// runbook runs a section's commands, and checks the exit code of the last.
func (c *cluster) runbook(section, keyFile string, exit int) string {
	c.t.Helper()
	out, err := c.Runbook(section, strings.NewReplacer("backup.key", keyFile))
	require.Equal(c.t, exit != 0, err != nil, "%s: %v\n%s", section, err, out)
	return string(out)
}
