package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// These tests hold the components to what a stack file gives: the same settings, written in Go, must make the same
// resources and the same errors.

// inGo returns a program that hands the file's settings to the components as they are written, with no default
// applied and no rule checked.
func inGo(t *testing.T, file *config.File) pulumi.RunFunc {
	t.Helper()
	settings, err := file.Decode()
	require.NoError(t, err)

	// The one intended difference: a component takes these two names from its own, so that a program can have two
	// ingresses or tunnels.
	ingress, _ := config.Resolve("ingress", settings.Ingress)
	settings.Ingress.ClassName = cmp.Or(settings.Ingress.ClassName, string(ingress.Controller))
	settings.Tunnel.Namespace = cmp.Or(settings.Tunnel.Namespace, "cloudflared")

	return func(ctx *pulumi.Context) error { return platform(ctx, settings) }
}

func readStackText(t *testing.T, text string) *config.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := config.ReadStackFile(path)
	require.NoError(t, err)
	return file
}

// stackText makes a stack file of sections that are written one to a string, without their prefix.
func stackText(sections ...string) string {
	return "config:\n  slipway:" + strings.Join(sections, "\n  slipway:") + "\n"
}

// wholeStack matches a sample in the docs that starts as a stack file does.
var wholeStack = regexp.MustCompile("(?s)```yaml\n(config:\n.*?)```")

// exampleStacks returns the text of each example stack, by where it is.
func exampleStacks(t *testing.T) map[string]string {
	t.Helper()
	stacks := map[string]string{}
	for _, pattern := range []string{"Pulumi.*.yaml", "examples/*/Pulumi.*.yaml", "README.md", "docs/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			if filepath.Ext(path) == ".yaml" {
				stacks[path] = string(data)
			}
			for i, sample := range wholeStack.FindAllStringSubmatch(string(data), -1) {
				stacks[fmt.Sprintf("%s#%d", path, i+1)] = sample[1]
			}
		}
	}
	return stacks
}

// Sections for the tables below.
const (
	onSandbox  = "cluster: {provider: sandbox}"
	onUpCloud  = "cluster: {provider: upcloud}"
	onUKS      = "cluster: {provider: uks}"
	oneHost    = "hosts: {privateKey: {secure: x}, pools: {c: {role: control-plane, nodes: {a: {address: 198.18.0.1}}}}}"
	oneServer  = "upcloud: {zone: fi-hel2, pools: {c: {role: control-plane, plan: P}}}"
	oneWorker  = "upcloud: {zone: fi-hel2, pools: {w: {plan: P}}}"
	allowBoth  = "firewall: {apiAllow: 198.18.0.1, sshAllow: 198.18.0.1}"
	allowAPI   = "firewall: {apiAllow: 198.18.0.1}"
	noIngress  = "ingress: {enabled: false}"
	withTunnel = "tunnel: {token: {secure: v1:x}}"
	recipients = "recipients: age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"
)

func TestSettingsInGoGiveTheSameResources(t *testing.T) {
	stacks := exampleStacks(t)
	// Each of these takes a default that one section gives another, whatever the examples come to hold.
	const tcpPort = "ingress: {tcp: [{port: 5432, service: 'db/db:5432', nodePort: 30432}]}"
	stacks["TCP port at UpCloud"] = stackText(onUpCloud, oneServer, allowBoth, tcpPort)
	stacks["tunnel at UpCloud"] = stackText(onUpCloud, oneServer, allowBoth, withTunnel)
	stacks["no ingress at UpCloud"] = stackText(onUpCloud, oneServer, allowBoth, noIngress)
	stacks["managed"] = stackText(onUKS, "upcloud: {zone: fi-hel2, pools: {w: {plan: P, count: 3}}}", allowAPI)
	stacks["managed with a tunnel"] = stackText(onUKS, oneWorker, allowAPI, withTunnel)
	stacks["nginx"] = stackText(onSandbox, "ingress: {controller: nginx}")

	for name, text := range stacks {
		t.Run(name, func(t *testing.T) {
			file := readStackText(t, text)
			want, wantErr := plan.Run(program, testStack(file.Values))
			got, err := plan.Run(inGo(t, file), testStack(nil))
			if wantErr != nil && strings.Contains(name, ".md#") {
				// A sample may name a file of the reader's. That is not here, so only the errors can be compared.
				require.EqualError(t, err, wantErr.Error())
				return
			}
			require.NoError(t, wantErr)
			require.NoError(t, err)

			// Only a stack file can have a placeholder for a secret.
			isPlaceholder := func(warning string) bool { return strings.Contains(warning, "holds a placeholder") }
			assert.ElementsMatch(t, slices.DeleteFunc(want.Warnings, isPlaceholder), got.Warnings)
			gotByURN := map[string]plan.Resource{}
			for _, registered := range got.Resources {
				gotByURN[registered.URN] = registered
			}
			for _, registered := range want.Resources {
				assert.Equal(t, registered, gotByURN[registered.URN])
				delete(gotByURN, registered.URN)
			}
			assert.Empty(t, gotByURN, "only the program in Go has these")
		})
	}
}

func TestSettingsInGoGiveTheSameProblems(t *testing.T) {
	const (
		tainted         = "cluster: {provider: sandbox, pools: {w: {taints: ['gpu:NoSchedule']}}}"
		routes          = "tunnel: {credentials: {secure: v1:x}, routes: "
		tcpPort         = "ingress: {tcp: [{port: 5432, service: 'db/db:5432'}]}"
		balancerService = "ingress: {service: {type: LoadBalancer}}"
	)
	for name, c := range map[string]struct {
		path     string
		sections []string
	}{
		"servers under another provider": {"upcloud", []string{onSandbox, oneServer}},
		"pools in the wrong section": {"cluster.pools", []string{
			"cluster: {provider: upcloud, pools: {w: {count: 2}}}", oneServer, allowBoth,
		}},
		"no control plane": {"upcloud.pools", []string{onUpCloud, oneWorker, allowBoth}},
		"pods in the servers' network": {"cluster.podCIDR", []string{
			"cluster: {provider: upcloud, podCIDR: 172.16.0.0/16}", oneServer, allowBoth,
		}},
		"Services in the servers' network": {"cluster.serviceCIDR", []string{
			"cluster: {provider: upcloud, serviceCIDR: 172.16.0.0/16}", oneServer, allowBoth,
		}},
		"no room for the pods": {"cluster.podCIDR", []string{
			"cluster: {provider: upcloud, podCIDR: 10.244.0.0/24}",
			"upcloud: {zone: fi-hel2, pools: {c: {role: control-plane, plan: P, count: 3}}}",
			allowBoth,
		}},
		"a control plane on uks": {"upcloud.pools.c.role", []string{onUKS, oneServer, allowAPI}},
		"no SSH at UpCloud":      {"firewall.sshAllow", []string{onUpCloud, oneServer, allowAPI}},
		"SSH on uks":             {"firewall.sshAllow", []string{onUKS, oneWorker, allowBoth}},
		"a second load balancer": {"ingress.service.type", []string{onUpCloud, oneServer, allowBoth, balancerService}},
		"a Service that the load balancer cannot reach": {"ingress.service.type", []string{
			onUpCloud, oneServer, allowBoth, "ingress: {service: {type: ClusterIP}}",
		}},
		"a TCP port without a node port": {"ingress.tcp[0].nodePort", []string{onUpCloud, oneServer, allowBoth, tcpPort}},
		"a TCP port that the API has": {"upcloud.loadBalancer.frontends.tcp-6443.port", []string{
			onUpCloud, oneServer, allowBoth, "ingress: {tcp: [{port: 6443, service: 'db/db:1', nodePort: 30432}]}",
		}},
		"no MetalLB on kind": {"ingress.service.type", []string{
			"cluster: {provider: kind, metallb: {enabled: false}}", balancerService,
		}},
		"no MetalLB on hosts": {"ingress.service.type", []string{
			"cluster: {provider: hosts, " + oneHost + "}", balancerService,
		}},
		"backups of a sandbox": {"backup", []string{onSandbox, "backup: {createBucket: true, " + recipients + "}"}},
		"a bucket for hosts": {"backup.createBucket", []string{
			"cluster: {provider: hosts, " + oneHost + "}", "backup: {createBucket: true, " + recipients + "}",
		}},
		"no node for the ingress": {"cluster.pools", []string{tainted}},
		"no node for the tunnel":  {"cluster.pools", []string{tainted, noIngress, withTunnel}},
		"no node for Flux":        {"cluster.pools", []string{tainted, noIngress, "gitops: {url: 'https://a.io/r'}"}},
		"no server for the ingress": {"upcloud.pools", []string{
			onUKS, "upcloud: {zone: fi-hel2, pools: {w: {plan: P, taints: ['gpu:NoSchedule']}}}", allowAPI,
		}},
		"HTTP-01 without an ingress": {"certManager.acme", []string{
			onSandbox, noIngress, "certManager: {acme: {email: ops@example.com}}",
		}},
		"nginx that expects PROXY behind a tunnel": {"ingress.proxyProtocolFrom", []string{
			onSandbox, "ingress: {controller: nginx, proxyProtocolFrom: 10.0.0.1}", withTunnel,
		}},
		"one namespace for two add-ons": {"tunnel.namespace", []string{
			onSandbox, "tunnel: {token: {secure: v1:x}, namespace: ingress}",
		}},
		"a route to no ingress": {"tunnel.routes[0].service", []string{
			onSandbox, noIngress, routes + "[{hostname: a.io}]}",
		}},
		"a route that the policy blocks": {"tunnel.routes[0].service", []string{
			onSandbox, routes + "[{hostname: a.io, service: 'http://198.18.0.9'}]}",
		}},
		"a URL without an ingress": {"addons.hello.url", []string{
			onSandbox, noIngress, "addons: {hello: {path: hello, url: 'https://hello.example.com'}}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			file := readStackText(t, stackText(c.sections...))
			var want, got config.Problems

			_, err := file.Stack()
			require.ErrorAs(t, err, &want)
			require.Len(t, want, 1, "%v", want)
			assert.Equal(t, c.path, want[0].Path)

			_, err = plan.Run(inGo(t, file), testStack(nil))
			require.Error(t, err)
			require.ErrorAs(t, err, &got)
			assert.Equal(t, want, got)
		})
	}
}

// typeRecorder stands in for the engine in an `up`, and notes the type of each resource.
type typeRecorder struct {
	mutex sync.Mutex
	types []string
}

func (r *typeRecorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.types = append(r.types, args.TypeToken)
	return args.Name, args.Inputs, nil
}

func (*typeRecorder) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func TestABadStackAtUpCloudBuysNoServer(t *testing.T) {
	servers := func(pool, more string) string {
		const credentials = "clusterCredentials: {username: u, password: {secure: v1:x}}"
		return fmt.Sprintf("upcloud: {zone: fi-hel2, pools: {c: {plan: P, %s}}, %s, %s}", pool, credentials, more)
	}
	controlPlane := servers("role: control-plane", "")
	for path, sections := range map[string][]string{
		"upcloud.pools":              {onUpCloud, servers("role: worker", ""), allowBoth},
		"upcloud.clusterCredentials": {onUpCloud, oneServer, allowBoth},
		"upcloud.dnsServers":         {onUpCloud, servers("role: control-plane", "dnsServers: 192.0.2.53"), allowBoth},
		"firewall.apiAllow":          {onUpCloud, controlPlane, "firewall: {apiAllow: 192.0.2.1, sshAllow: 198.18.0.1}"},
		"firewall.sshAllow":          {onUpCloud, controlPlane, allowAPI},
		"cluster.podCIDR":            {"cluster: {provider: upcloud, podCIDR: 172.16.0.0/16}", controlPlane, allowBoth},
	} {
		t.Run(path, func(t *testing.T) {
			file := readStackText(t, stackText(sections...))
			var want, got config.Problems

			stack, err := file.Stack()
			if err == nil {
				err = stack.Deployable()
			}
			require.ErrorAs(t, err, &want)
			assert.Equal(t, path, want[0].Path)

			engine := &typeRecorder{}
			err = pulumi.RunErr(inGo(t, file), pulumi.WithMocks("slipway", "test", engine))
			require.ErrorAs(t, err, &got)
			assert.Equal(t, want, got)
			assert.NotContains(t, engine.types, "upcloud:index/server:Server")
		})
	}
}

func testStack(values map[string]string) plan.Stack {
	return plan.Stack{Project: "slipway", Name: "test", Values: values, Tables: cloud.Tables()}
}
