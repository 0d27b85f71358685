//go:build nodes && upcloud && linux

package nodes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
	"github.com/slipway-platform/slipway/test/upcloud/fake"
	"github.com/slipway-platform/slipway/test/upcloud/official"
)

// skipPreparation goes in front of the timeout command, through which every step runs. A sealed host shares the
// machine's kernel, so its preparation must not even be tried.
const skipPreparation = `cat >/usr/local/bin/timeout <<'END'
#!/bin/bash
if [ "${*: -1}" = prepare ]; then exec cat >/dev/null; fi
exec /usr/bin/timeout "$@"
END
chmod +x /usr/local/bin/timeout`

// sealedServers puts a sealed host behind each server of the fake API. The lab's HAProxy is the load balancer.
type sealedServers struct {
	t   *testing.T
	lab *lab.Lab

	mu    sync.Mutex
	hosts map[string]*lab.Host
}

func (s *sealedServers) host(name string) *lab.Host {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[name] == nil {
		s.hosts[name] = s.lab.Host(name)
		s.hosts[name].Run(s.t, skipPreparation)
	}
	return s.hosts[name]
}

func (s *sealedServers) follow(verb fake.Verb, server fake.Server) {
	host := s.host(server.Hostname)
	switch verb {
	case fake.Create:
		host.Run(s.t, "cat >>/etc/ssh/authorized_keys <<'END'\n"+strings.Join(server.SSHKeys, "\n")+"\nEND")
	case fake.Update:
	case fake.Start:
		host.Start()
	case fake.Stop:
		host.Kill()
	case fake.Delete:
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.hosts, server.Hostname)
	}
}

func (s *sealedServers) options() fake.Options {
	return fake.Options{
		OnServer: s.follow,
		Address:  func(hostname, _ string) string { return s.host(hostname).Address },
		DNSName:  func(string, string) string { return s.lab.Gateway },
	}
}

const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"

// observer counts the nodes that take pods. It also stands in for UpCloud's cloud controller, and is so slow at
// that job that a rebuild which did not wait for it would show in the count.
type observer struct {
	client  *kubernetes.Clientset
	waiting map[string]time.Time

	mu sync.Mutex
	// now is the latest count, and fewest the lowest of each role since awaitAll.
	now, fewest     nodeCount
	looks, failures int
}

type nodeCount struct{ controlPlanes, workers int }

func (o *observer) run(ctx context.Context) {
	for ctx.Err() == nil {
		o.look(ctx)
		time.Sleep(250 * time.Millisecond)
	}
}

func (o *observer) look(ctx context.Context) {
	list, err := o.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	var serving nodeCount
	for _, node := range list.Items {
		initialized := o.initialize(ctx, node)
		if !initialized || node.Spec.Unschedulable || kube.Readiness(&node).Status != corev1.ConditionTrue {
			continue
		}
		if _, isControlPlane := node.Labels[config.ControlPlaneKey]; isControlPlane {
			serving.controlPlanes++
		} else {
			serving.workers++
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil {
		o.failures++
		return
	}
	o.looks++
	o.now = serving
	o.fewest.controlPlanes = min(o.fewest.controlPlanes, serving.controlPlanes)
	o.fewest.workers = min(o.fewest.workers, serving.workers)
}

// initialize takes a node's taint away 20 seconds after it is first seen, and tells whether it was gone before.
func (o *observer) initialize(ctx context.Context, node corev1.Node) bool {
	isUninitialized := func(taint corev1.Taint) bool { return taint.Key == uninitialized }
	others := slices.DeleteFunc(slices.Clone(node.Spec.Taints), isUninitialized)
	if len(others) == len(node.Spec.Taints) {
		return true
	}
	since, seen := o.waiting[string(node.UID)]
	if !seen {
		o.waiting[string(node.UID)] = time.Now()
	} else if time.Since(since) > 20*time.Second {
		node.Spec.Taints = others
		_, _ = o.client.CoreV1().Nodes().Update(ctx, &node, metav1.UpdateOptions{}) // the next look tries again
	}
	return false
}

// awaitAll waits until all six nodes serve, and starts the count anew.
func (o *observer) awaitAll(t *testing.T) {
	harness.Eventually(t, "all nodes to serve", func(context.Context) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.now != (nodeCount{controlPlanes: 3, workers: 3}) {
			return fmt.Errorf("only these serve: %+v", o.now)
		}
		o.fewest = o.now
		o.looks = 0
		o.failures = 0
		return nil
	})
}

// runAgents gives each node a pod that passes for Cilium's agent, so that Slipway probes each new node's network.
func runAgents(t *testing.T, client *kubernetes.Clientset) {
	labels := map[string]string{"k8s-app": "cilium"}
	_, err := client.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "cilium"},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
					Containers:  []corev1.Container{{Name: "agent", Image: "cilium"}},
				},
			},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
}

const rebuildStack = `slipway:cluster:
  provider: upcloud
  version: %q
  cni: none
  metricsServer: {enabled: false}
  gatewayAPI: {enabled: false}
  kubeadm: {timeout: 10m, approver: false, ignorePreflightErrors: [all], downloads: %s}
slipway:upcloud:
  zone: fi-hel2
  networkCIDR: %s
  user: %s
  protect: false
  clusterCredentials: {username: %s, password: %s}
  pools:
    control: {role: control-plane, count: 3, plan: PREMIUM-2xCPU-4GB, generation: %[7]d}
    apps: {count: 3, plan: PREMIUM-4xCPU-8GB, generation: %[7]d}
slipway:firewall: {apiAllow: [198.18.200.0/24], sshAllow: [198.18.200.7]}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}`

func TestRebuildOnSealedHosts(t *testing.T) {
	l := lab.New(t)
	servers := &sealedServers{t: t, lab: l, hosts: map[string]*lab.Host{}}
	api, env := official.Start(t, servers.options())
	c := &cluster{t: t, lab: l, Project: harness.NewProject(t, "prod", "")}
	c.Timeout = time.Hour
	c.Env = append(c.Env, env...)
	c.Env = append(c.Env, "NO_PROXY=127.0.0.1,"+l.Subnet)
	configure := func(generation int) {
		c.Configure(fmt.Sprintf(rebuildStack, lab.NewKubernetes, l.Downloads(), l.Subnet, lab.User,
			account.SubUser, harness.Secret(account.SubPassword), generation))
	}
	serverIDs := func() map[string]string {
		ids := map[string]string{}
		for _, server := range api.Servers() {
			ids[server.UUID] = server.Hostname
		}
		return ids
	}

	configure(1)
	c.Run("up", "--yes")
	restConfig := c.RESTConfig()
	restConfig.Timeout = 2 * time.Second
	restConfig.NextProtos = []string{"http/1.1"}
	restConfig.QPS = -1
	watcher := &observer{client: kubernetes.NewForConfigOrDie(restConfig), waiting: map[string]time.Time{}}
	go watcher.run(t.Context())
	runAgents(t, c.Client())
	watcher.awaitAll(t)
	canary := c.put("canary", "planted-canary")
	before := serverIDs()

	writer := c.startWriter()
	start := time.Now()
	configure(2)
	out, err := c.Runbook("Rebuilding a pool", strings.NewReplacer())
	require.NoError(t, err, out)
	watcher.mu.Lock()
	t.Logf("the rebuild took %s; at least %+v served, in %d looks (%d more failed)",
		time.Since(start).Round(time.Second), watcher.fewest, watcher.looks, watcher.failures)
	assert.Equal(t, nodeCount{controlPlanes: 2, workers: 2}, watcher.fewest)
	watcher.mu.Unlock()
	t.Logf("the longest gap between writes: %s", writer.gap())
	assert.Equal(t, 6, strings.Count(string(out), "It is the turn of"))
	watcher.awaitAll(t)
	writer.assertNothingLost(t, c.Client())
	c.assertHas(canary)

	after := serverIDs()
	assert.Len(t, after, 7)
	maps.DeleteFunc(after, func(id, _ string) bool { return before[id] == "" })
	assert.Equal(t, []string{"slipway-prod-bastion"}, slices.Collect(maps.Values(after)), "the servers that were kept")
	c.hosts = servers.hosts
	names := []string{"slipway-prod-control-1", "slipway-prod-control-2", "slipway-prod-control-3"}
	assert.ElementsMatch(t, names, c.voters(names[0]))
	var behind []string
	for _, member := range api.Members("api") {
		behind = append(behind, member.IP)
	}
	addresses := []string{c.host(names[0]).Address, c.host(names[1]).Address, c.host(names[2]).Address}
	assert.ElementsMatch(t, addresses, behind)
	c.Run("up", "--yes").AssertEmpty(t)
}
