// Package upstream checks what Slipway plans against the charts' own schemas and CRDs.
package upstream

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/test/harness"
)

// Planned is a resource in the plan of one stack.
type Planned struct {
	plan.Resource
	Stack string
}

// Plans is what many stacks ask of upstream's programs.
type Plans struct {
	// Releases are kept by the name of their chart, and CustomResources by their kind.
	Releases, CustomResources map[string][]Planned
}

// PlanMatrix plans a stack for every provider, controller and size.
func PlanMatrix(t *testing.T) Plans {
	t.Helper()
	plans := Plans{Releases: map[string][]Planned{}, CustomResources: map[string][]Planned{}}
	for stack, config := range matrix() {
		for _, resource := range harness.PlanOf(t, config).Resources {
			apiVersion, _ := resource.Inputs["apiVersion"].(string)
			switch {
			case resource.Type == "kubernetes:helm.sh/v3:Release":
				name := path.Base(resource.Inputs["chart"].(string))
				plans.Releases[name] = append(plans.Releases[name], Planned{resource, stack})
			case strings.Contains(apiVersion, ".io/") && !strings.Contains(apiVersion, "k8s.io"):
				kind := resource.Inputs["kind"].(string)
				plans.CustomResources[kind] = append(plans.CustomResources[kind], Planned{resource, stack})
			}
		}
	}
	return plans
}

// matrix returns a stack file for each provider, controller, size and variant of the optional settings.
func matrix() map[string]string {
	const rawPorts = `tcp: [{port: 22, service: "a/b:22"}], udp: [{port: 53, service: "a/b:53"}]`
	variants := []struct{ ingress, otherSections string }{
		{
			otherSections: `slipway:gitops: {url: "https://example.com/fleet"}`,
		},
		{
			ingress: "proxyProtocolFrom: 10.0.0.0/24, " + rawPorts,
			otherSections: `slipway:gitops: {url: "git@github.com:a/b", tag: v1, sops: {ageKey: {secure: x}}}
slipway:certManager: {acme: {email: a@example.com}}
slipway:charts: {mirror: registry.example.com/m}`,
		},
		{
			ingress: "domain: example.com, resources: {limits: {memory: 1Gi}}",
			otherSections: `slipway:gitops: {url: "https://example.com/fleet", semver: 1.x, token: {secure: x}}
slipway:certManager:
  acme:
    email: a@example.com
    server: "https://ca.example.com/dir"
    keyID: k
    hmacKey: {secure: x}
    cloudflareToken: {secure: x}
slipway:tunnel: {token: {secure: x}}`,
		},
	}
	poolsBySize := map[int]string{
		1: "{}",
		2: "{apps: {count: 1}}",
		3: "{control: {role: control-plane, count: 3}}",
		6: "{control: {role: control-plane, count: 3}, apps: {count: 3}}",
	}
	const stack = `slipway:cluster: {provider: %s, metricsServer: {enabled: true}, metallb: {addresses: 192.0.2.0/28}, %s}
slipway:ingress: {controller: %s, %s}
%s`
	stacks := map[string]string{}
	for _, provider := range []string{"kind", "sandbox", "existing"} {
		for _, controller := range []string{"traefik, traefik: {nginxAnnotations: true}", "nginx"} {
			for size, pools := range poolsBySize {
				cluster := "cni: cilium, pools: " + pools
				if provider == "existing" {
					cluster = fmt.Sprintf("existing: {kubeconfig: k, context: c, nodes: %d}", size)
				}
				for i, variant := range variants {
					name := fmt.Sprintf("%s/%.7s/%d/%d", provider, controller, size, i)
					stacks[name] = fmt.Sprintf(stack, provider, cluster, controller, variant.ingress, variant.otherSections)
				}
			}
		}
	}
	return stacks
}
