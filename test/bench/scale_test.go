package bench

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// upCloudStack takes the number of workers.
const upCloudStack = `slipway:cluster: {provider: upcloud, podCIDR: 10.128.0.0/12}
slipway:upcloud:
  zone: fi-hel2
  pools:
    control: {role: control-plane, count: 3, plan: PREMIUM-2xCPU-4GB}
    apps: {count: %d, plan: PREMIUM-4xCPU-8GB}
slipway:firewall: {apiAllow: [203.0.113.0/24], sshAllow: [203.0.113.7]}`

// hostsStack takes the endpoint, the private key, the control planes and the workers.
const hostsStack = `slipway:cluster:
  provider: hosts
  cni: none
  version: "1.34.3"
  kubeadm: {approver: false}
  hosts:
    endpoint: %s
    privateKey: %s
    pools: {control: {role: control-plane, nodes: {%s}}, apps: {nodes: {%s}}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}`

// BenchmarkPlan plans the production stack. 997 workers are the most that fit beside three control planes.
func BenchmarkPlan(b *testing.B) {
	took := map[int]float64{}
	for _, workers := range []int{3, 100, 997} {
		project := harness.NewProject(b, "prod", fmt.Sprintf(upCloudStack, workers))
		var times, sizes []float64
		for range samples {
			cmd := exec.CommandContext(b.Context(), project.Binary, "plan", "--stack", "prod")
			cmd.Dir = project.Dir
			times = append(times, seconds(func() { require.NoError(b, cmd.Run()) }))
			peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			if runtime.GOOS == "linux" {
				peak *= 1024 // Linux counts in KiB, and macOS in bytes.
			}
			sizes = append(sizes, peak/1e6)
		}
		took[workers] = median(times)
		b.ReportMetric(took[workers], fmt.Sprintf("%d-workers-s", workers))
		b.ReportMetric(median(sizes), fmt.Sprintf("%d-workers-MB", workers))
	}
	b.ReportMetric(took[997]/took[100], "997/100")
}

// BenchmarkHosts times one first up on simulated hosts, of which three are control planes, when each step takes a
// second.
func BenchmarkHosts(b *testing.B) {
	for _, count := range []int{10, 100} {
		world := hosts.New(b)
		world.StepTime = time.Second
		var nodes []string
		for i := range count {
			name, address := fmt.Sprintf("h%03d", i), fmt.Sprint("192.0.2.", i+1)
			world.Add(name, nil, address)
			nodes = append(nodes, fmt.Sprintf("%s: {address: %s}", name, address))
		}
		controlPlanes, workers := strings.Join(nodes[:3], ", "), strings.Join(nodes[3:], ", ")
		stack := fmt.Sprintf(hostsStack, hosts.Balancer, harness.Secret(world.PrivateKey), controlPlanes, workers)
		project := harness.NewProject(b, "prod", stack)
		project.Env = append(project.Env, world.Proxy(b)...)
		b.ReportMetric(seconds(func() { project.Run("up", "--yes", "--skip-preview") }), fmt.Sprintf("%d-hosts-s", count))
		require.Len(b, world.Nodes(), count)
		criticalPath := float64(criticalSteps(world.Log())) * world.StepTime.Seconds()
		b.ReportMetric(criticalPath, fmt.Sprintf("%d-hosts-critical-s", count))
	}
}

// criticalSteps counts the steps that must follow each other: one host's preparation, which ends with its first
// download, then the rest of each control plane's, then of one worker's.
func criticalSteps(log []string) int {
	steps := map[string][]string{}
	for _, entry := range log {
		host, step, _ := strings.Cut(entry, " ")
		steps[host] = append(steps[host], step)
	}
	preparation := slices.Index(steps["h000"], "download") + 1
	count := preparation
	for _, host := range []string{"h000", "h001", "h002", "h003"} {
		count += len(steps[host]) - preparation
	}
	return count
}
