//go:build nodes && linux

package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
)

// cluster is a stack on a lab. Control planes' names start with c.
type cluster struct {
	*harness.Project
	t     *testing.T
	lab   *lab.Lab
	hosts map[string]*lab.Host

	nodes                            []string
	generations                      map[string]int
	version, timeout, kubeadm, login string
	rest                             string
}

func newCluster(t *testing.T, version string, nodes ...string) *cluster {
	t.Parallel() // each spends most of its time waiting
	c := &cluster{
		t:           t,
		lab:         lab.New(t),
		hosts:       map[string]*lab.Host{},
		generations: map[string]int{},
		nodes:       nodes,
		version:     version,
		timeout:     "8m",
	}
	for _, name := range nodes {
		c.host(name)
	}
	c.Project = harness.NewProject(t, "prod", "")
	c.Timeout = 20 * time.Minute
	return c
}

func (c *cluster) host(name string) *lab.Host {
	if c.hosts[name] == nil {
		c.hosts[name] = c.lab.Host(name)
	}
	return c.hosts[name]
}

func (c *cluster) configure() {
	pools := map[byte]string{}
	for _, name := range c.nodes {
		address := c.host(name).Address
		pools[name[0]] += fmt.Sprintf("%s: {address: %s, generation: %d}, ", name, address, 1+c.generations[name])
	}
	c.Configure(fmt.Sprintf(`slipway:cluster:
  provider: hosts
  version: %q
  cni: none
  kubeadm: {timeout: %s, drainTimeout: 20s, ignorePreflightErrors: [all], downloads: %s, %s}
  hosts: {endpoint: %q, user: %s, privateKey: %s, prepare: false, protect: false, %s
    pools: {control: {role: control-plane, nodes: {%s}}, apps: {nodes: {%s}}}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
%s`,
		c.version,
		c.timeout, c.lab.Downloads(), c.kubeadm,
		c.lab.Endpoint, lab.User, harness.Secret(c.lab.PrivateKey), c.login,
		pools['c'], pools['w'],
		c.rest))
}

// up changes the nodes, if any are given, and checks that the cluster then has exactly those.
func (c *cluster) up(nodes ...string) harness.Output {
	c.t.Helper()
	if len(nodes) > 0 {
		c.nodes = nodes
	}
	c.configure()
	out := c.Run("up", "--yes")
	c.assertMembers()
	return out
}

func (c *cluster) assertMembers() {
	c.t.Helper()
	planes := slices.DeleteFunc(slices.Clone(c.nodes), func(name string) bool { return name[0] != 'c' })
	require.ElementsMatch(c.t, planes, c.voters(planes[0]))
	harness.Eventually(c.t, "the nodes", func(ctx context.Context) error {
		list, err := c.Client().CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var names []string
		for _, node := range list.Items {
			names = append(names, node.Name)
			assert.Equal(c.t, "v"+c.version, node.Status.NodeInfo.KubeletVersion, node.Name)
			assert.False(c.t, node.Spec.Unschedulable, node.Name)
		}
		assert.ElementsMatch(c.t, c.nodes, names)
		return nil
	})
}

const etcdctl = "cd /etc/kubernetes/pki/etcd; " +
	"etcdctl --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key "

// voters lists etcd's members as one control plane sees them, and checks that none is a learner.
func (c *cluster) voters(on string) []string {
	var list struct {
		Members []struct {
			Name      string
			IsLearner bool
		}
	}
	require.NoError(c.t, json.Unmarshal([]byte(c.host(on).Run(c.t, etcdctl+"member list -w json")), &list))
	var names []string
	for _, member := range list.Members {
		assert.False(c.t, member.IsLearner, member.Name)
		names = append(names, member.Name)
	}
	return names
}

// put creates a Secret through the load balancer unless it exists, and returns it.
func (c *cluster) put(name, value string) *corev1.Secret {
	secrets := c.Client().CoreV1().Secrets(metav1.NamespaceDefault)
	var stored *corev1.Secret
	harness.Eventually(c.t, "a write", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		var err error
		stored, err = secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			StringData: map[string]string{"key": value},
		}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			stored, err = secrets.Get(ctx, name, metav1.GetOptions{})
		}
		return err
	})
	return stored
}

func (c *cluster) assertHas(want *corev1.Secret) {
	got := c.put(want.Name, "lost")
	assert.Equal(c.t, want.UID, got.UID)
	assert.Equal(c.t, want.Data, got.Data)
}

// writer makes ConfigMaps through the load balancer, one after another, as a client with a two-second timeout.
type writer struct {
	client *kubernetes.Clientset
	stop   func()

	mu      sync.Mutex
	acked   []string
	last    time.Time
	longest time.Duration
}

func (c *cluster) startWriter() *writer {
	config := c.RESTConfig()
	config.Timeout = 2 * time.Second
	config.NextProtos = []string{"http/1.1"} // With HTTP/1.1, a timeout ends the connection.
	ctx, cancel := context.WithCancel(c.t.Context())
	done := make(chan bool)
	w := &writer{client: kubernetes.NewForConfigOrDie(config), last: time.Now()}
	w.stop = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		for i := 0; ctx.Err() == nil; i++ {
			w.write(ctx, fmt.Sprint("write-", i))
			time.Sleep(200 * time.Millisecond)
		}
	}()
	return w
}

// write tries once to create a ConfigMap, and records it if that is acknowledged.
func (w *writer) write(ctx context.Context, name string) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := w.client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, configMap, metav1.CreateOptions{})
	if err != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.acked = append(w.acked, name)
	w.longest = max(w.longest, time.Since(w.last))
	w.last = time.Now()
}

// gap returns and forgets the longest time between two acknowledged writes.
func (w *writer) gap() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	longest := max(w.longest, time.Since(w.last))
	w.longest = 0
	return longest.Round(100 * time.Millisecond)
}

func (w *writer) assertNothingLost(t *testing.T, client *kubernetes.Clientset) {
	w.stop()
	list, err := client.CoreV1().ConfigMaps(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	kept := map[string]bool{}
	for _, item := range list.Items {
		kept[item.Name] = true
	}
	t.Logf("%d writes were acknowledged", len(w.acked))
	assert.Greater(t, len(w.acked), 100)
	lost := slices.DeleteFunc(w.acked, func(name string) bool { return kept[name] })
	assert.Empty(t, strings.Join(lost, " "), "lost writes")
}
