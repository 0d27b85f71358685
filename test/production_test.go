package test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
	"github.com/slipway-platform/slipway/test/standin/upcloud"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

const (
	backupRecipient = "age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"
	bucketBackups   = "slipway:backup: {createBucket: true, recipients: [" + backupRecipient + "]}"
	// sixNodes are the pools of a sandbox that runs the add-ons of a simulated production cluster.
	sixNodes = "pools: {c: {role: control-plane, count: 3}, w: {count: 3}}"
)

// servers makes a simulated host of each server in the stand-in cloud.
type servers struct {
	*hosts.World
	// first holds back the creation of the first servers until all of them have been ordered.
	first sync.WaitGroup
	made  atomic.Int32

	mu                   sync.Mutex
	stopped, mostStopped int
}

func (s *servers) countStopped(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped += change
	s.mostStopped = max(s.mostStopped, s.stopped)
}

// hostServers fails the test unless the first atOnce servers are ordered in parallel.
func hostServers(t *testing.T, cloud *upcloud.Cloud, atOnce int) *servers {
	s := &servers{World: hosts.New(t)}
	s.first.Add(atOnce)
	all := make(chan bool)
	go func() {
		s.first.Wait()
		close(all)
	}()
	cloud.Watch(func(verb string, o upcloud.Object) {
		leaves := upcloud.Flatten("", o.Props)
		// list reads a list backwards, since the cloud has the private address last and the world needs it first.
		list := func(format string) []string {
			var values []string
			for i := 3; i >= 0; i-- {
				if value, ok := leaves[fmt.Sprintf(format, i)].(string); ok {
					values = append(values, value)
				}
			}
			return values
		}
		name, _ := leaves["hostname"].(string)
		switch verb + " " + o.Kind {
		case "create Loadbalancer":
			for _, name := range list("networks[%d].dnsName") {
				s.AddBalancer(name)
			}
		case "create Server":
			s.Add(name, list("login.keys[%d]"), list("networkInterfaces[%d].ipAddress")...)
			made := s.made.Add(1)
			if made <= int32(atOnce) {
				s.first.Done()
				select {
				case <-all:
				case <-time.After(time.Minute):
					t.Errorf("%s waited a minute for the other servers to be asked for", name)
				}
			}
		case "restart Server":
			s.countStopped(1)
			s.Stop(name, false)
			time.Sleep(10 * hosts.Downtime)
			s.Boot(name)
			s.countStopped(-1)
		case "delete Server":
			s.Stop(name, true)
		}
	})
	return s
}

// most returns the most servers that were stopped at once, and resets that count.
func (s *servers) most() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	most := s.mostStopped
	s.mostStopped = 0
	return most
}

// newProductionProject has simulated hosts for its seven servers. The add-ons go to a sandbox, the backend, behind
// the load balancer's name.
func newProductionProject(t *testing.T) (p cloudProject, world *servers, backend *harness.Project) {
	backend = harness.NewProject(t, "sandbox", bareSandboxWith(sixNodes))
	backend.Run("up")
	cloud, env := upcloud.Start(t)
	world = hostServers(t, cloud, 7)
	world.ServeAddOnsFrom(t, backend.Output("kubeconfig"))
	env = append(env, world.Proxy(t)...)
	p = cloudProject{harness.NewProject(t, "prod", ""), cloud}
	p.Env = append(p.Env, env...)
	return p, world, backend
}

func TestProductionStack(t *testing.T) {
	t.Parallel()
	p, world, backend := newProductionProject(t)
	charts := harness.StandInCharts(t)
	stack := cloudStack{
		cluster: "kubeadm: {timeout: 40s, drainTimeout: 2s, maxUnavailable: 2}, gatewayAPI: " + charts.GatewayAPI,
		apps:    "count: 3, plan: PREMIUM-4xCPU-8GB",
		upcloud: "protect: false",
		rest:    charts.Config() + bucketBackups,
	}
	p.Configure(strings.Replace(stack.String(), clusterCredentials, "", 1))
	assert.Contains(t, p.Fail("preview"), "upcloud.clusterCredentials: is required for `up`")
	assert.Contains(t, p.Fail("up", "--yes"), "upcloud.clusterCredentials: is required for `up`")
	p.apply(stack)
	p.Run("up", "--yes").AssertEmpty(t)
	p.AssertNoLeak(plantedPassword, upcloud.SecretAccessKey, "PRIVATE KEY", "client-key-data")
	assert.NotRegexp(t, plantedPassword+"|PRIVATE KEY", fmt.Sprint(p.Objects("")),
		"no secret is in user data, or anywhere else at the cloud")

	const prefix = "slipway-prod-"
	assert.Equal(t, []string{prefix + "control-1", prefix + "control-2", prefix + "control-3"}, world.Voters())
	private := p.leaf("Loadbalancer", "machines-lb", "networks[0].dnsName").(string)
	public := p.Output("loadBalancer")
	settings := world.Files(prefix + "control-2")["/etc/slipway/kubeadm.yaml"]
	assert.Contains(t, settings, "controlPlaneEndpoint: "+private+":6443")
	assert.Contains(t, settings, "upcloud:////"+p.Objects("Server")["machines-control-2"].ID)
	assert.Contains(t, world.Files(prefix + "control-3")["/etc/slipway/backup.env"], "="+upcloud.SecretAccessKey)
	assert.NotContains(t, fmt.Sprint(world.Files(prefix+"apps-1")), upcloud.SecretAccessKey)
	assert.Equal(t, "https://"+public+":6443", p.Output("endpoint"))
	assert.Equal(t, public, p.Output("ingressAddress"))
	for _, r := range p.State() {
		if r.URN.Name() == "cluster-cilium" && r.Type.Name() == "Release" {
			values := upcloud.Flatten("", r.Inputs["values"])
			assert.Equal(t, private, values["k8sServiceHost"])
			assert.Equal(t, "wireguard", values["encryption.type"])
		}
	}
	service, err := backend.Objects().Services("ingress").Get(t.Context(), "ingress", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, corev1.ServiceTypeNodePort, service.Spec.Type, "a LoadBalancer would be a second one")
	assert.True(t, backend.Objects().Has("storage.k8s.io/v1", "StorageClass", "", "upcloud-block-storage-maxiops"))

	stack.upcloud += ", template: " + account.Debian + ", user: debian, sshKeys: [" + operatorKey + "]"
	assert.Empty(t, p.apply(stack), "shared edits replace nothing")
	assert.Contains(t, world.Keys(prefix+"bastion"), operatorKey)
	assert.Contains(t, world.Keys(prefix+"apps-1"), operatorKey)

	// The world fails the test if a server stops undrained, or two control planes at once.
	stack.control = "PREMIUM-2xCPU-8GB"
	stack.apps = "count: 3, plan: PREMIUM-4xCPU-16GB"
	assert.Len(t, only(p.apply(stack), "^restart Server"), 6)
	assert.LessOrEqual(t, world.most(), 2)
	p.Run("preview").AssertEmpty(t)

	// A restart that fails stops those that wait, and the rerun carries on.
	stack.control = "PREMIUM-4xCPU-8GB"
	p.Configure(stack.String())
	p.FailWhen(func(call string) bool { return strings.HasPrefix(call, "restart") })
	world.Log()
	assert.Contains(t, p.Fail("up", "--yes"), "was left alone, because")
	assert.Len(t, only(world.Log(), "drain"), 1)
	p.FailWhen(nil)
	assert.Len(t, only(p.apply(stack), "^restart Server"), 3)
	assert.Equal(t, 1, world.most())

	// The runbook's commands rotate a secret, and then upgrade the cluster.
	p.WriteFile("new-value", "planted-rotated")
	out, err := p.Runbook("Rotating secrets", strings.NewReplacer("KEY", "upcloud.clusterCredentials.password"))
	require.NoError(t, err, out)
	assert.Contains(t, out.Steps(), "update Secret cluster-upcloud-csi-controller")
	stack.cluster += `, version: "1.36"`
	p.Configure(stack.String())
	world.Log()
	out, err = p.Runbook("Upgrading", strings.NewReplacer())
	require.NoError(t, err, out)
	assert.Equal(t,
		[]string{prefix + "control-1 backup", prefix + "control-1 upgrade"},
		only(world.Log(), "backup|upgrade")[:2])

	world.Pin(prefix+"apps-3", true)
	stack.apps = "count: 2, plan: PREMIUM-4xCPU-16GB"
	p.Configure(stack.String())
	assert.Contains(t, p.Fail("up", "--yes"), "app-on-"+prefix+"apps-3 cannot be evicted")
	assert.Contains(t, p.Objects("Server"), "machines-apps-3")
	world.Pin(prefix+"apps-3", false)

	world.Kill(prefix + "control-1")
	stack.upcloud += ", generations: {control-1: 2}"
	assert.ElementsMatch(t, []string{
		"delete Server machines-control-1",
		"create Server machines-control-1",
		"delete Server machines-apps-3",
	}, only(p.apply(stack), " Server "))
	assert.Len(t, world.Voters(), 3)
	assert.Len(t, world.Nodes(), 5)

	stack.api = "198.18.202.0/24"
	p.Configure(stack.String())
	for _, name := range []string{"bastion", "control-1", "control-2", "control-3", "apps-1", "apps-2"} {
		world.Kill(prefix + name)
	}
	out, err = p.Runbook("Locked out", strings.NewReplacer())
	require.NoError(t, err, out)
	assert.Contains(t, p.Run("destroy", "--yes"), "look at UpCloud for storage labelled cluster=slipway-prod")
	assert.Len(t, p.Objects(""), 6, "only the backups' store, bucket, user, policy, grant and key stay")
	assert.Len(t, p.Objects("ManagedObjectStorageBucket"), 1)
}
