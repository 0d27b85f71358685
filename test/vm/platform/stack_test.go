//go:build vm && charts && linux

package platform

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

// lenientProbes are members of a map, in JSON and so in YAML too. The charts' own probes would kill an emulated
// program that takes 30 seconds to start, and take it out of its Service when it answers slowly.
const lenientProbes = `"livenessProbe": {"timeoutSeconds": 30, "failureThreshold": 60}, ` +
	`"readinessProbe": {"timeoutSeconds": 30, "failureThreshold": 60}`

// clusterSection differs from a production stack's in what the lab forces:
//   - The sealed host runs no pod, so a taint keeps them off it. It has no Cilium either, so its API server calls
//     webhooks at their pods' addresses.
//   - Envoy is a C++ program, and the approver's module is not available.
//   - Emulation is slow, so timeouts are long, containers are measured rarely, and most things have one replica.
func (p *platform) clusterSection(metricsServer bool) string {
	var workers string
	for _, worker := range p.workers {
		workers += fmt.Sprintf("%s: {address: %s}, ", worker.Name, worker.PrivateAddress)
	}
	return fmt.Sprintf(`slipway:charts: {dir: %q, mirror: %q}
slipway:cluster:
  provider: hosts
  name: lab
  version: %q
  gatewayAPI: %s
  cilium:
    timeout: 20m
    chart:
      values:
        l7Proxy: false
        envoy: {enabled: false}
        operator:
          replicas: 1
          extraArgs: [--leader-election-lease-duration=3m, --leader-election-renew-deadline=2m]
  metricsServer: {enabled: %t, timeout: 20m, chart: {values: {replicas: 1, %s}}}
  kubeadm:
    approver: false
    timeout: 20m
    ignorePreflightErrors: [all]
    apiServerArgs: {enable-aggregator-routing: "true"}
    kubeletArgs: {housekeeping-interval: 30s}
    downloads: %s
  hosts:
    endpoint: %q
    user: %s
    privateKey: %s
    prepare: false
    protect: false
    pools:
      control: {role: control-plane, taints: ["sealed:NoSchedule"], nodes: {control: {address: %s}}}
      apps: {nodes: {%s}}
`, p.charts.Dir, p.network.Registry, guest.Kubernetes, p.charts.GatewayAPI, metricsServer, lenientProbes,
		p.network.Downloads(), p.lab.Endpoint, lab.User, harness.Secret(p.lab.PrivateKey), p.controlPlane.Address, workers)
}

const noAddOns = `slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
`

// addOnSections serve the example as the dev stack does.
func addOnSections() string {
	traefik := strings.TrimSuffix(harness.TraefikValues, "}") + ", " + lenientProbes + "}"
	return fmt.Sprintf(`slipway:certManager:
  replicas: 1
  timeout: 20m
  chart: {values: {webhook: {%s}, startupapicheck: {timeout: 10m}}}
slipway:ingress:
  replicas: 1
  timeout: 20m
  traefik: {chart: {values: %s}}
slipway:addons:
  hello: {path: examples/hello, url: "https://hello.${SLIPWAY_DOMAIN}", timeout: 20m}
`, lenientProbes, traefik)
}

func tunnelSection() string {
	token := `{"a":"account","t":"00000000-0000-4000-8000-000000000001","s":"c2VjcmV0"}`
	secret := harness.Secret(base64.StdEncoding.EncodeToString([]byte(token)))
	return fmt.Sprintf("slipway:tunnel: {token: %s, replicas: 1, timeout: 20m}\n", secret)
}

// gitOpsSection leaves out the two controllers whose programs are not at hand.
func gitOpsSection(git *harness.GitServer, deployKey string) string {
	return fmt.Sprintf(`slipway:gitops:
  url: %q
  knownHosts: %q
  deployKey: %s
  wait: true
  timeout: 20m
  chart: {values: {helmController: {create: false}, notificationController: {create: false}}}
`, git.URL, git.KnownHosts, harness.Secret(deployKey))
}
