package config_test

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

var validToken = base64.StdEncoding.EncodeToString(
	[]byte(`{"a":"account","t":"00000000-0000-4000-8000-000000000001","s":"c2VjcmV0"}`))

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func parseFile(t testing.TB, text string) (*config.Stack, error) {
	t.Helper()
	file, err := config.ReadStackFile(writeFile(t, text))
	require.NoError(t, err)
	return file.Stack()
}

// parse reads sections that are written one to a line, without their prefix. The cluster is a sandbox, unless one of
// them says otherwise.
func parse(t testing.TB, sections string) (*config.Stack, error) {
	t.Helper()
	if !strings.Contains("\n"+sections, "\ncluster:") {
		sections += "\ncluster: {provider: sandbox}"
	}
	return parseFile(t, "config:\n  slipway:"+strings.ReplaceAll(strings.TrimSpace(sections), "\n", "\n  slipway:"))
}

func TestDefaults(t *testing.T) {
	s, err := parse(t, "cluster: {provider: kind}")
	require.NoError(t, err)
	assert.Equal(t, "1.35", s.Cluster.Version)
	assert.Equal(t, netip.MustParsePrefix("10.244.0.0/16"), s.Cluster.PodCIDR)
	assert.Regexp(t, `node:v1\.35\.\d+@sha256:`, s.Cluster.PinnedKindImage())
	assert.Equal(t, "auto", s.Cluster.Kind.Engine)
	assert.True(t, s.Ingress.On())
	assert.False(t, s.Tunnel.On())
	assert.Equal(t, 3, s.Tunnel.Replicas)
	assert.Equal(t, 5*time.Minute, s.Tunnel.Timeout)
	require.Len(t, s.Cluster.Nodes(), 1)
	assert.True(t, s.Cluster.Nodes()[0].Schedulable())
}

func TestWhatPeopleTypeEqualsTheCleanForm(t *testing.T) {
	for _, c := range []struct{ typed, clean string }{
		{`tunnel: {replicas: "3", enabled: "false"}`, `tunnel: {replicas: 3, enabled: false}`},
		{
			`gitops: {url: "git@github.com:a/b.git", path: /clusters/dev/}`,
			`gitops: {url: "ssh://git@github.com/a/b.git", path: ./clusters/dev, branch: main}`,
		},
		{
			`cluster: {provider: kind, cni: Cilium, metallb: {addresses: "192.0.2.1 - 192.0.2.9"}}`,
			`cluster: {provider: kind, metallb: {addresses: [192.0.2.1-192.0.2.9]}}`,
		},
		{`ingress: {enabled: "Off"}`, `ingress: {enabled: false}`},
		{`cluster: {provider: " KIND ", version: v1.35.8}`, `cluster: {provider: kind, version: "1.35.8"}`},
		{
			`ingress: {controller: NGINX, service: {type: nodeport}}`,
			`ingress: {controller: nginx, service: {type: NodePort}}`,
		},
		{`ingress: {proxyProtocolFrom: 10.0.0.7}`, `ingress: {proxyProtocolFrom: [10.0.0.7/32]}`},
		{`ingress: {proxyProtocolFrom: [null, "2001:DB8::1", ""]}`, `ingress: {proxyProtocolFrom: ["2001:db8::1/128"]}`},
		{"tunnel:\ningress: {}", ``},
		{`tunnel: {routes: [null], tlsSecret: {}, replicas: null, tier: ""}`, ``},
		{`cluster: {provider: sandbox, kind: {}, existing: null}`, ``},
		{
			`tunnel: {timeout: 300S, resources: {requests: {cpu: 0.5}}}`,
			`tunnel: {timeout: 5m, resources: {requests: {cpu: 500m}}}`,
		},
		{
			`cluster: {provider: kind, pools: {a: {labels: {gpu: true, k: 1}}}}`,
			`cluster: {provider: kind, pools: {a: {labels: {gpu: "true", k: "1"}}}}`,
		},
		{
			`cluster: {provider: kind, pools: {a: {taints: "x:prefernoschedule"}}}`,
			`cluster: {provider: kind, pools: {a: {taints: ["x:PreferNoSchedule"]}}}`,
		},
		{
			`tunnel: {credentials: {secure: x}, routes: {hostname: App.Example.com.}}`,
			`tunnel: {credentials: {secure: x}, routes: [{hostname: app.example.com}]}`,
		},
	} {
		got, err := parse(t, c.typed)
		require.NoError(t, err, c.typed)
		want, err := parse(t, c.clean)
		require.NoError(t, err, c.clean)
		assert.Equal(t, want, got, c.typed)
	}
}

func TestFileAsWindowsSavesIt(t *testing.T) {
	want, err := parse(t, "")
	require.NoError(t, err)
	got, err := parseFile(t, "\ufeff# a comment\r\nconfig:\r\n  slipway:cluster:\r\n    provider: sandbox # why\r\n\r\n")
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

type problemCase struct{ sections, path, message string }

func assertProblems(t *testing.T, cases []problemCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.path, func(t *testing.T) {
			_, err := parse(t, c.sections)
			var problems config.Problems
			require.ErrorAs(t, err, &problems, c.sections)
			require.Len(t, problems, 1, "%s\n%s", c.sections, err)
			assert.Equal(t, c.path, problems[0].Path)
			assert.Contains(t, problems[0].Message, c.message)
		})
	}
}

func TestProblems(t *testing.T) {
	const routes = `tunnel: {credentials: {secure: x}, routes: `
	assertProblems(t, []problemCase{
		{`tunel: {}`, "tunel", `did you mean "tunnel"?`},
		{`tunnel.token: abc`, "tunnel.token", "pulumi config set --path"},
		{`cluster: {provider: kind, podcidr: 10.1.0.0/16}`, "cluster.podcidr", `did you mean "podCIDR"?`},
		{`ingress: {service: {zzzzzz: 1}}`, "ingress.service.zzzzzz", "use one of: annotations, externalTrafficPolicy, type"},
		{`cluster: {}`, "cluster.provider", "is required"},
		{`cluster: kind`, "cluster", `"kind" is not a section`},
		{`cluster: {provider: minikube}`, "cluster.provider", `"minikube" is not allowed; use one of: kind, sandbox`},
		{`cluster: {provider: kind, version: 1.30}`, "cluster.version", "quote it"},
		{`cluster: {provider: kind, version: "1.30"}`, "cluster.version", `"1.30" is not supported; use 1.33 to 1.37`},
		{`cluster: {provider: kind, version: latest}`, "cluster.version", "is not a Kubernetes version"},
		{`cluster: {provider: kind, version: 1.35.2}`, "cluster.version", "set cluster.kind.image"},
		{`cluster: {provider: kind, name: My_Cluster}`, "cluster.name", `"My_Cluster" is not a valid name`},
		{`cluster: {provider: kind, name: {secure: x}}`, "cluster.name", "without --secret"},
		{`cluster: {provider: kind, podCIDR: 10.0.0.0/33}`, "cluster.podCIDR", "is not a network"},
		{`cluster: {provider: kind, podCIDR: 10.1.2.3/16}`, "cluster.podCIDR", "write 10.1.0.0/16"},
		{`cluster: {provider: kind, podCIDR: 10.0.0.0/8}`, "cluster.serviceCIDR", "10.96.0.0/16 overlaps podCIDR 10.0.0.0/8"},
		{`cluster: {provider: kind, podCIDR: 10.1.0.0/24, pools: {a: }}`, "cluster.podCIDR", "room for 1 nodes, not 2"},
		{`cluster: {provider: sandbox, kind: {engine: podman}}`, "cluster.kind", `does not apply to provider "sandbox"`},
		{
			`cluster: {provider: existing, pools: {a: }, existing: {kubeconfig: k, context: c}}`,
			"cluster.pools",
			"does not apply",
		},
		{`cluster: {provider: existing, existing: {kubeconfig: k}}`, "cluster.existing.context", "is required"},
		{`cluster: {provider: existing, existing: {context: c}}`, "cluster.existing.kubeconfig", "is required"},
		{
			`cluster: {provider: sandbox, pools: {a: {count: 600}, b: {count: 400}}}`,
			"cluster.pools",
			"1001 nodes is past the limit",
		},
		{`cluster: {provider: sandbox, pools: {a: {count: 999999999999}}}`, "cluster.pools.a.count", "use 0 to 1000"},
		{`cluster: {provider: sandbox, pools: {a: {role: control-plane, count: 0}}}`, "cluster.pools", "no control plane"},
		{`cluster: {provider: cloud, pools: {a: {count: 2}}}`, "cluster.pools", "no control plane"},
		{
			`cluster: {provider: cloud, podCIDR: 10.1.0.0/24, pools: {a: {role: control-plane, count: 3}}}`,
			"cluster.podCIDR",
			"room for 1 nodes, not 3",
		},
		{`cluster: {provider: sandbox, pools: {a: {count: 2, names: [x]}}}`, "cluster.pools.a.count", "keep one"},
		{
			`cluster: {provider: sandbox, pools: {a: , b: {names: [a-1]}}}`,
			"cluster.pools.b",
			`"a-1" is already used in pool "a"`,
		},
		{`cluster: {provider: sandbox, pools: {Apps: }}`, "cluster.pools.Apps", "is not a valid name"},
		{`cluster: {provider: sandbox, pools: {a: {taints: [null, gpu]}}}`, "cluster.pools.a.taints[1]", "is not a taint"},
		{`cluster: {provider: sandbox, pools: {a: {taints: ["gpu:NoSchedule"]}}}`, "cluster.pools", "every node is tainted"},
		{
			`cluster: {provider: sandbox, pools: {a: {labels: {a.io/b: "x y"}}}}`,
			`cluster.pools.a.labels["a.io/b"]`,
			"not a valid label value",
		},
		{
			`cluster: {provider: kind, kind: {httpPort: 70000}}`,
			"cluster.kind.httpPort",
			"70000 is out of range; use 1 to 65535",
		},
		{
			`cluster: {provider: kind, kind: {portMappings: [{hostPort: 8080, containerPort: 1}]}}`,
			"cluster.kind.portMappings[0].hostPort",
			"already taken",
		},
		{
			`cluster: {provider: kind, kind: {mounts: [{hostPath: a, containerPath: b}]}}`,
			"cluster.kind.mounts[0].containerPath",
			"not an absolute path",
		},
		{`cluster: {provider: kind, kind: {containerdPatches: ["[a"]}}`, "cluster.kind.containerdPatches[0]", "is not TOML"},
		{`ingress: {replicas: many}`, "ingress.replicas", `"many" is not a whole number`},
		{`ingress: {replicas: 0}`, "ingress.replicas", "0 is out of range"},
		{`ingress: {replicas: [1]}`, "ingress.replicas", "a list is not a single value"},
		{`ingress: {enabled: maybe}`, "ingress.enabled", "write true or false"},
		{`ingress: {timeout: 300}`, "ingress.timeout", "such as 90s"},
		{`ingress: {namespace: kube-system}`, "ingress.namespace", "belongs to Kubernetes"},
		{`ingress: {tcp: [{port: 443, service: a/b:1}]}`, "ingress.tcp[0].port", "already used"},
		{`ingress: {udp: [{port: 53, service: dns}]}`, "ingress.udp[0].service", "write namespace/name:port"},
		{`ingress: {resources: {limits: {memory: 64Mi}}}`, "ingress.resources.limits.memory", "below the request of 128Mi"},
		{
			"ingress: {controller: nginx, proxyProtocolFrom: 10.0.0.1}\ntunnel: {token: {secure: x}}",
			"ingress.proxyProtocolFrom",
			"turn the tunnel off",
		},
		{`ingress: {resources: {requests: {memory: 256m}}}`, "ingress.resources.requests.memory", "such as 256Mi"},
		{`ingress: {nginx: {config: {a: b}}}`, "ingress.nginx", `does not apply to controller "traefik"`},
		{`ingress: {controller: nginx, traefik: {nginxAnnotations: true}}`, "ingress.traefik", "does not apply"},
		{
			`ingress: {traefik: {chart: {values: {service: {type: NodePort}}}}}`,
			"ingress.traefik.chart.values.service",
			"use ingress.service",
		},
		{`ingress: {traefik: {chart: {version: 41.x}}}`, "ingress.traefik.chart.version", "not an exact version"},
		{`ingress: {domain: localhost}`, "ingress.domain", "with a dot"},
		{
			"cluster: {provider: kind, metallb: {enabled: false}}\ningress: {service: {type: LoadBalancer}}",
			"ingress.service.type",
			"never get an address",
		},
		{
			`cluster: {provider: existing, cni: cilium, existing: {kubeconfig: k, context: c}}`,
			"cluster.cni",
			"existing cluster's own network",
		},
		{
			`cluster: {provider: kind, cni: KindNet, cilium: {helmRelease: f}}`,
			"cluster.cilium",
			`does not apply with cni "kindnet"`,
		},
		{`cluster: {provider: kind, metallb: {addresses: 10.0.0.9-10.0.0.1}}`, "cluster.metallb.addresses[0]", "not a range"},
		{`cluster: {provider: kind, metallb: {addresses: 10.95.0.1-10.97.0.1}}`, "cluster.metallb.addresses[0]", "overlaps"},
		{`cluster: {provider: kind, dnsHosts: {"a } b": 192.0.2.1}}`, `cluster.dnsHosts["a } b"]`, "not a host name"},
		{`cluster: {provider: kind, dnsHosts: {git: }}`, "cluster.dnsHosts.git", "has no address"},
		{`charts: {mirror: "my mirror"}`, "charts.mirror", "not a registry"},
		{`certManager: {defaultIssuer: letsencrypt}`, "certManager.defaultIssuer", "set certManager.acme"},
		{`certManager: {acme: {email: nobody}}`, "certManager.acme.email", "not an email"},
		{"certManager: {acme: {email: a@b.io}}\ningress: {enabled: false}", "certManager.acme", "needs the ingress"},
		{`gitops: {enabled: true}`, "gitops.url", "is required"},
		{`gitops: {url: "https://me:planted@a.io/r"}`, "gitops.url", `"https://***@a.io/r" holds credentials`},
		{`gitops: {url: "git@a.io:r"}`, "gitops.knownHosts", "ssh-keyscan -p 22 a.io"},
		{`gitops: {url: "git@github.com:a/r", token: {secure: x}}`, "gitops.token", "is for HTTPS"},
		{`gitops: {url: "https://a.io/r", branch: a, tag: b}`, "gitops.tag", "keep one"},
		{`gitops: {url: "https://a.io/r", semver: newest}`, "gitops.semver", "not a version range"},
		{`gitops: {url: "https://a.io/r", path: ../x}`, "gitops.path", "leaves the repository"},
		{`gitops: {variables: {SLIPWAY_X: a}}`, "gitops.variables.SLIPWAY_X", "choose another name"},
		{`gitops: {secrets: {a: {data: {k: plain}}}}`, "gitops.secrets.a.data.k", "stored in plain text"},
		{`gitops: {kustomizationPath: f, branch: a}`, "gitops.branch", "does not apply"},
		{routes + `[{hostname: a.io, service: "http://192.168.1.10:8123"}]}`, "tunnel.routes[0].service", "allowTo"},
		{routes + `[{hostname: a.io, service: "http://a:99999"}]}`, "tunnel.routes[0].service", "out of range"},
		{`tunnel: {enabled: true}`, "tunnel.token", "--secret --path slipway:tunnel.token"},
		{`tunnel: {token: ` + validToken + `}`, "tunnel.token", "stored in plain text"},
		{`tunnel: {image: cloudflare/cloudflared}`, "tunnel.image", "has no tag"},
		{`tunnel: {token: {secure: x}, routes: [{hostname: a.io}]}`, "tunnel.routes", "live at Cloudflare"},
		{`tunnel: {token: {secure: x}, namespace: ingress}`, "tunnel.namespace", "give each add-on its own"},
		{`tunnel: {credentials: {secure: x}}`, "tunnel.routes", "would serve nothing"},
		{routes + `[{hostname: "https://a.io"}]}`, "tunnel.routes[0].hostname", "without scheme"},
		{routes + `[{hostname: "*.a.io"}, {hostname: x.y.a.io}]}`, "tunnel.routes[1].hostname", "routes[0] matches first"},
		{routes + `[{hostname: a.io, service: "http://a/b"}]}`, "tunnel.routes[0].service", "without a path"},
		{routes + "[{hostname: a.io}]}\ningress: {enabled: false}", "tunnel.routes[0].service", "the ingress is off"},
	})
}

func TestEveryProblemAtOnceAndNoSecretInThem(t *testing.T) {
	const sections = "cluster: {provider: kind, name: A}\ningress: %[1]s\ntunnel: {token: %[1]s, tokn: %[1]s, replicas: x}"
	_, err := parse(t, fmt.Sprintf(sections, validToken))
	var problems config.Problems
	require.ErrorAs(t, err, &problems)
	var paths []string
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	assert.Equal(t, []string{"cluster.name", "ingress", "tunnel.replicas", "tunnel.token", "tunnel.tokn"}, paths)
	assert.NotContains(t, err.Error(), validToken[:12])
}

func TestMisspeltPrefix(t *testing.T) {
	_, err := parseFile(t, "config: {'slipway:cluster': {provider: kind}, 'slipwya:ingress': {}, 'aws:region': x}")
	assert.ErrorContains(t, err, "1 problem")
	assert.ErrorContains(t, err, `did you mean "slipway:ingress"?`)
}

func TestSectionThatLostItsIndent(t *testing.T) {
	_, err := parseFile(t, "config:\n  slipway:cluster: {provider: kind}\nslipway:tunnel: {}\ningress: {}")
	assert.ErrorContains(t, err, "2 problems")
	assert.ErrorContains(t, err, "tunnel: stands outside `config:`")
}

func TestLimits(t *testing.T) {
	_, err := config.ReadStackFile(writeFile(t, strings.Repeat("#", config.MaxFileBytes)))
	require.NoError(t, err)
	_, err = config.ReadStackFile(writeFile(t, strings.Repeat("#", config.MaxFileBytes+1)))
	require.ErrorContains(t, err, "limit of 1 MB")

	s, err := parse(t, "cluster: {provider: sandbox, pools: {a: {count: 999}}}")
	require.NoError(t, err)
	assert.Len(t, s.Cluster.Nodes(), config.MaxNodes)
}

func TestResolveLeavesItsArgumentAlone(t *testing.T) {
	build := func() config.Cluster {
		return config.Cluster{
			Provider: "KIND",
			Pools:    map[string]config.Pool{"a": {Taints: []string{"", "x:noexecute"}}},
			Kind:     &config.Kind{PortMappings: []config.PortMapping{{HostPort: 1, ContainerPort: 2}}},
		}
	}
	given := build()
	resolved, err := config.Resolve("cluster", given)
	require.NoError(t, err)
	assert.Equal(t, build(), given)
	assert.Equal(t, []string{"x:NoExecute"}, resolved.Pools["a"].Taints)
	assert.Equal(t, "127.0.0.1", resolved.Kind.PortMappings[0].ListenAddress.String())

	again, err := config.Resolve("cluster", resolved)
	require.NoError(t, err)
	assert.Equal(t, resolved, again)
}

func TestTunnelToken(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for token, valid := range map[string]bool{
		validToken:        true,
		validToken + "\n": true,
		validToken[:40]:   false,
		"cloudflared service install " + validToken:                    false,
		encode(`{"a":"x","t":"nope","s":"eA=="}`):                      false,
		encode(`{"a":"x","t":"00000000-0000-4000-8000-000000000001"}`): false,
	} {
		s, err := config.Resolve("tunnel", config.Tunnel{Token: config.Secret(token)})
		if valid {
			require.NoError(t, err)
			assert.Equal(t, validToken, string(s.Token))
		} else {
			require.ErrorContains(t, err, "tunnel.token: the value is not a tunnel token")
			assert.NotContains(t, err.Error(), token)
		}
		assert.NotContains(t, fmt.Sprintf("%v %#v", s, s), token[:20])
	}
}

func BenchmarkThousandNodes(b *testing.B) {
	path := writeFile(b, "config: {'slipway:cluster': {provider: sandbox, pools: {a: {count: 999}}}}")
	file, err := config.ReadStackFile(path)
	require.NoError(b, err)
	for b.Loop() {
		_, err := file.Stack()
		require.NoError(b, err)
	}
}
