package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// These tests run whole stack files as `validate` does, and look at the warnings about their settings.

// aboutASetting matches a warning that starts with a key.
var aboutASetting = regexp.MustCompile(`^[a-z][^ ]*: `)

// warningsOf leaves out the warnings that every example has.
func warningsOf(t *testing.T, planned *plan.Plan) []string {
	t.Helper()
	return slices.DeleteFunc(planned.Warnings, func(warning string) bool {
		return !aboutASetting.MatchString(warning) || strings.HasSuffix(warning, ". `up` refuses it.")
	})
}

// Each of these returns sections, one to a line, with more keys in them.

func onHosts(cluster, hosts string) string {
	const nodes = "c: {role: control-plane, nodes: {c: {address: 10.0.0.11}}}, " +
		"w: {nodes: {a: {address: 10.0.0.21}, b: {address: 10.0.0.22}}}"
	const section = "cluster: {provider: hosts, hosts: {privateKey: {secure: v1:x}, pools: {%s}, %s}, %s}\n"
	return fmt.Sprintf(section, nodes, hosts, cluster)
}

func withKubeadm(kubeadm string) string { return onHosts("kubeadm: {"+kubeadm+"}", "") }

func withCilium(values string) string { return onHosts("cilium: {chart: {values: {"+values+"}}}", "") }

func onKind(cluster string) string { return "cluster: {provider: kind, " + cluster + "}\n" }

// atUpCloud takes the keys of the upcloud section, of its workers and of the firewall. The latter two have defaults.
func atUpCloud(upCloud, workers, firewall string) string {
	if workers == "" {
		workers = "plan: PREMIUM-2xCPU-4GB"
	}
	if !strings.Contains(firewall, "apiAllow") {
		firewall = "apiAllow: 198.18.0.0/24, sshAllow: 198.18.0.1, " + firewall
	}
	if !strings.Contains(upCloud, "zone:") {
		upCloud = "zone: fi-hel2, " + upCloud
	}
	const sections = "cluster: {provider: upcloud}\n" +
		"upcloud: {pools: {c: {role: control-plane, plan: 2xCPU-4GB}, w: {%s}}, %s}\nfirewall: {%s}\n"
	return fmt.Sprintf(sections, workers, upCloud, firewall)
}

func withUpCloud(upCloud string) string { return atUpCloud(upCloud, "", "") }

func withFirewall(firewall string) string { return atUpCloud("access: public", "", firewall) }

func withVPN(local, remote, tunnel string) string {
	const gateways = "gateways: {g: {features: vpn, connections: {c: {localRoutes: {l: %s}, remoteRoutes: {r: %s}, " +
		"tunnels: {t: {psk: {secure: v1:x}, remoteAddress: %s}}}}}}"
	return withUpCloud(fmt.Sprintf(gateways, local, remote, tunnel))
}

func withRoute(route string) string {
	return onKind("") + "tunnel: {credentials: {secure: v1:x}, routes: [{hostname: a.example.com, " + route + "}]}"
}

func withBackup(store, more string) string {
	return onHosts("", "") + "backup: {" + recipients + ", s3: {endpoint: '" + store +
		"', bucket: b, accessKey: a, secretKey: {secure: v1:x}}, " + more + "}"
}

func runSections(t *testing.T, sections string) *plan.Plan {
	t.Helper()
	file := readStackText(t, stackText(strings.Split(strings.TrimSpace(sections), "\n")...))
	planned, err := plan.Run(program, testStack(file.Values))
	require.NoError(t, err, sections)
	return planned
}

const (
	aPublicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
	aUDPPort   = "ingress: {udp: [{port: 53, service: 'a/b:53', nodePort: 30053}]}"
	aPolicy    = "auditLog: {enabled: true, policy: '{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [%s]}'}"
)

func TestADoubtfulSettingGetsOneWarning(t *testing.T) {
	const nodes = "172.16.0.0/20"
	for _, c := range []struct{ sections, want string }{
		// The firewall.
		{withFirewall("apiAllow: [0.0.0.0, 198.18.0.1], sshAllow: 198.18.0.1"), "apiAllow: no connection comes from"},
		{withFirewall("apiAllow: 1.0.0.0-255.255.255.255, sshAllow: 198.18.0.1"), "apiAllow: is open to a large part"},
		{withFirewall("apiAllow: 198.18.0.1, sshAllow: 192.168.1.0/24"), "sshAllow: has only private addresses"},
		{withFirewall("apiAllow: 198.18.0.1, sshAllow: 198.18.0.2"), "sshAllow: shares no address"},
		{withFirewall("ports: {ports: 20-30, from: 198.19.0.1}"), "ports[0]: 20-30 opens SSH"},
		{withFirewall("denyOutbound: true, outboundAllow: {ports: 1-65535, to: anywhere}"), "stops little"},

		{
			withFirewall("denyOutbound: true") + "gitops: {url: 'git@github.com:a/b.git'}",
			"tcp port 22 is open to any address, for gitops.url",
		},

		// What UpCloud offers.
		{withUpCloud("zone: de-fra"), `upcloud.zone: "de-fra" is no zone of UpCloud's that this Slipway knows; ` +
			`the nearest is "de-fra1"`},
		{withUpCloud("zone: us-east-1"), `the nearest is "us-`},
		{atUpCloud("", "plan: premium-4xcpu-8gb", ""), `the nearest is "PREMIUM-4xCPU-8GB"`},
		{atUpCloud("", "plan: ' PREMIUM-4xCPU-8GB'", ""), "starts or ends with a space"},
		{atUpCloud("", "cpu: 1, memory: 1024", ""), "pools.w: 1024 MB leaves almost nothing"},
		{strings.Replace(withUpCloud(""), "2xCPU-4GB", "1xCPU-2GB", 1), "pools.c: kubeadm sets up no control plane"},
		{withUpCloud("template: Windows Server 2022 Standard"), "cannot be a node"},
		{withUpCloud("template: Debian GNU/Linux 11 (Bullseye)"), "cannot be a node"},
		{withUpCloud("template: Ubuntu Server 22.04"), `the nearest is "Ubuntu Server 22.04 LTS`},
		{withUpCloud("publicZone: fi-hel1"), "only for a private cloud"},
		{withUpCloud("access: public, natPlan: production"), "natPlan: has no effect"},
		{withUpCloud(`sshKeys: "junk\n# Slipway: end\n` + aPublicKey + `"`), "has other lines too"},

		// Networks and routes.
		{withUpCloud("networkCIDR: 172.32.0.0/20"), "is not a private network"},
		{withUpCloud("staticRoutes: {r: {route: 10.50.0.0/16, nextHop: 8.8.8.8}}"), "nextHop: 8.8.8.8 is outside"},
		{withUpCloud("dnsServers: 192.168.1.1"), "nothing leads from the servers"},
		{withVPN(nodes, "10.244.0.0/16", "198.18.0.9"), "remoteRoutes.r: 10.244.0.0/16 overlaps cluster.podCIDR"},
		{withVPN(nodes, "172.16.0.0/16", "198.18.0.9"), "overlaps upcloud.networkCIDR"},
		{withVPN("10.1.0.0/16", "10.2.0.0/16", "198.18.0.9"), "is not on this side"},
		{withVPN(nodes, "10.2.0.0/16", "10.2.0.1"), "cannot be reached from the gateway"},
		{withVPN(nodes, "10.2.0.0/16", "198.18.0.9, phase1: {dhGroups: 2}"), "which are weak"},
		{onKind("podCIDR: 172.18.0.0/16"), "where docker usually puts"},
		{onHosts("metallb: {addresses: 10.0.0.0/24}", ""), "holds the address of node"},
		{onHosts("", "endpoint: 10.96.0.5"), "lies in cluster.serviceCIDR"},
		{onHosts("", "endpoint: '10.0.0.11:443'"), "where no API server listens"},
		{onHosts("dnsHosts: {git.example.com: 127.0.0.1}", ""), "leads each pod to itself"},

		// The ways in.
		{withUpCloud("loadBalancer: {ingress: true}") + noIngress, "ports 80 and 443 lead nowhere"},
		{withUpCloud("") + aUDPPort, "ingress.udp: nothing leads to port 53"},
		{withUpCloud("") + "ingress: {tcp: [{port: 1, service: 'a/b:1'}]}\ntunnel: {token: {secure: v1:x}}", "to port 1"},
		{withUpCloud("") + "ingress: {proxyProtocolFrom: 0.0.0.0/0}", "lets any client claim any address"},
		{withUpCloud("") + "ingress: {proxyProtocolFrom: 10.1.0.0/16}", "does not expect it from there"},
		{withUpCloud("loadBalancer: {frontends: {f: {port: 10257}}}"), "opens the controller manager"},
		{withUpCloud("") + "ingress: {resources: {requests: {cpu: 100}}}", "no server has 100 CPUs"},
		{onHosts("", "") + "ingress: {tcp: [{port: 7443, service: 'default/kubernetes:443'}]}", "a part of Kubernetes"},
		{onKind("") + aUDPPort, "with protocol UDP"},
		{onKind("pools: {w: }") + "ingress: {service: {externalTrafficPolicy: Local}}", "drops all traffic"},
		{onKind("kind: {mounts: [{hostPath: /var/run/docker.sock, containerPath: /s}]}"), "take over this machine"},
		{onKind("") + "certManager: {acme: {email: a@example.com}}", "cannot reach this ingress"},
		{withRoute("service: 'https://kubernetes.default.svc'"), "a part of Kubernetes"},
		{withRoute("service: 'ingress/ingress:80'"), "would loop"},
		{withRoute("service: 'http://nas.home.example.com:5000'"), "where the NetworkPolicy blocks it"},
		{withRoute("service: 'http://localhost:8080'"), "the pod's own address"},

		// Kubernetes' own settings.
		{withKubeadm("apiServerArgs: {authorization-mode: 'Node,RBAC,AlwaysAllow'}"), "do anything"},
		{withKubeadm("apiServerArgs: {etcd-prefix: /other}"), `etcd-prefix: "/other" hides everything`},
		{withKubeadm("apiServerArgs: {enable-admission-plugins: AlwaysPullImages}"), "add NodeRestriction"},
		{withKubeadm("apiServerArgs: {enable-admission-plugins: 'NodeRestriction,PodSecurityPolicy'}"), "does not know"},
		{withKubeadm("apiServerArgs: {enable-admission-plugins: 'NodeRestriction,EventRateLimit'}"), "that needs"},
		{withKubeadm("apiServerArgs: {service-node-port-range: 31000-32000}"), "leaves out 30080"},
		{withKubeadm("apiServerArgs: {audit-policy-file: /root/policy.yaml}"), "cannot see"},
		{withKubeadm("apiServerArgs: {event-ttl: 4}"), `"4" is no duration`},
		{withKubeadm("controllerManagerArgs: {controllers: '*,-ttl'}"), "no node can join"},
		{withKubeadm("schedulerArgs: {feature-gates: Name}"), "is no list of gates"},
		{withKubeadm("kubeletArgs: {anonymous-auth: true}"), "opens the kubelet"},
		{withKubeadm("kubeletArgs: {authorization-mode: AlwaysAllow}"), "opens the kubelet"},
		{withKubeadm("kubeletArgs: {max-pod: 200}"), `the nearest is "max-pods"`},
		{withKubeadm("kubeletArgs: {max-pods: 500}"), "more than the 256 addresses"},
		{withKubeadm("kubeletArgs: {cluster-dns: 10.43.0.10}"), "not the address of CoreDNS"},
		{withKubeadm("kubeletArgs: {image-gc-high-threshold: 70}"), "70 is not above image-gc-low-threshold 80"},
		{withKubeadm("kubeletArgs: {eviction-soft: memory.available<1Gi}"), "has no grace period"},
		{withKubeadm("kubeletArgs: {cpu-manager-policy: static}"), "needs a reserved CPU"},
		{withKubeadm("kubeletArgs: {enforce-node-allocatable: 'pods,kube-reserved'}"), "set kube-reserved-cgroup"},
		{withKubeadm("schedulerArgs: {leader-elect-renew-deadline: 40s}"), "15s is not above"},
		{withKubeadm("maxUnavailable: 2"), "all 2 workers"},
		{withKubeadm("oidc: {issuerURL: 'https://dex.auth.svc', clientID: c}"), "known only to pods"},
		{withKubeadm(fmt.Sprintf(aPolicy, "{level: RequestResponse}")), "writes the content of Secrets"},
		{onKind("pools: {w: {taints: 'gpu:NoSchedule'}}") + noIngress, "cluster.metricsServer: cannot run"},

		// Helm values.
		{withCilium("kubeProxyReplacement: false"), "nothing to route Services"},
		{withCilium("k8sServiceHost: null"), "k8sServiceHost"},
		{withCilium("ipam: {mode: cluster-pool}"), "ipam.mode"},
		{withCilium("routingMode: native"), "set ipv4NativeRoutingCIDR"},
		{onKind("") + "ingress: {traefik: {chart: {values: {api: {insecure: true}}}}}", "without a login"},
		{onKind("") + "ingress: {controller: nginx, nginx: {config: {allow-snippet-annotations: true}}}", "every Secret"},
		{onKind("") + "certManager: {chart: {values: {installCRDs: true}}}", "refused by the chart"},

		// Other servers.
		{withBackup("http://localhost:9000", ""), "each node's own address"},
		{withBackup("https://s3.eu-west-1.amazonaws.com", ""), "backup.region"},
		{onKind("") + "gitops: {url: 'http://git.example.com/a/b'}", "uses plain HTTP"},
		{onKind("") + "gitops: {url: 'https://github.com/a/b/tree/main/dev'}", "that of a web page"},
		{onKind("") + "gitops: {variables: {DB_PASSWORD: a}}", "named like a secret"},

		// Slips of a stack file.
		{onKind("") + "gitops: {path: ./clusters/dev, branch: x}", "gitops: has settings, but is off"},
		{onKind("") + "tunnel: {replicas: 2}", "tunnel: has settings, but is off"},
		{onHosts("metallb: {timeout: 1m}", ""), "cluster.metallb: has settings, but is off"},
		{withKubeadm("auditLog: {days: 7}"), "the log is off"},
		{onKind("") + "tunnel: {token: {secure: set-me}}", "tunnel.token: holds a placeholder"},
	} {
		t.Run(c.want, func(t *testing.T) {
			warnings := warningsOf(t, runSections(t, c.sections))
			require.Len(t, warnings, 1, c.sections)
			assert.Contains(t, warnings[0], c.want)
		})
	}
}

func TestOrdinarySettingsGetNoWarning(t *testing.T) {
	for _, sections := range []string{
		withFirewall("ports: {ports: 30053, protocol: udp, from: 198.19.0.0/16}") + aUDPPort,
		withFirewall("") + "gitops: {url: 'git@github.com:a/b.git'}",
		atUpCloud("zone: fi-own1, publicZone: fi-hel2, template: golden-2026", "plan: GPU-8xCPU-64GB-1xL40S", ""),
		withVPN("172.16.0.0/22", "10.2.0.0/16", "198.18.0.9") + aUDPPort,
		onHosts("metallb: {addresses: 10.0.0.100-10.0.0.120}, podCIDR: 100.64.0.0/16", "sshKeys: "+aPublicKey),
		withKubeadm("apiServerArgs: {enable-admission-plugins: 'NodeRestriction,AlwaysPullImages', event-ttl: 4h}, " +
			"controllerManagerArgs: {bind-address: 0.0.0.0, feature-gates: 'A=true,B=false'}, " +
			"kubeletArgs: {max-pods: 250, cluster-dns: 169.254.20.10, read-only-port: 0, anonymous-auth: false}"),
		withKubeadm(fmt.Sprintf(aPolicy, "{level: Metadata, resources: [{resources: [secrets]}]}, {level: Request}")),
		withCilium("kubeProxyReplacement: true, k8sServiceHost: 10.0.0.11, k8sServicePort: 6443, hubble: {ui: {}}"),
		withCilium("ipam: {mode: cluster-pool, operator: {clusterPoolIPv4PodCIDRList: [10.244.0.0/16]}}"),
		withBackup("https://s3.eu-west-1.amazonaws.com", "region: eu-west-1"),
		withKubeadm("kubeletArgs: {image-gc-high-threshold: 70, image-gc-low-threshold: 60, cpu-manager-policy: static, " +
			"kube-reserved: cpu=1, eviction-soft: memory.available<1Gi, eviction-soft-grace-period: memory.available=1m}"),
		withFirewall("denyOutbound: true, outboundAllow: {ports: 22, to: 198.18.0.5}") +
			"gitops: {url: 'git@github.com:a/b'}",
		withRoute("service: 'ssh://forge.tools:22'"),
		onKind("") + "gitops: {url: 'http://gitea.tools.svc:3000/a/b'}",
		onKind("") + "gitops: {enabled: false, branch: x}\ntunnel: {enabled: false, replicas: 2}",
		onKind("") + "gitops: {variables: {TIER: dev, TLS_SECRET: wildcard}}",
	} {
		assert.Empty(t, warningsOf(t, runSections(t, sections)), sections)
	}
}

func TestTheExamplesGetNoWarningButOfTheirPlaceholders(t *testing.T) {
	for name, text := range exampleStacks(t) {
		planned, err := plan.Run(program, testStack(readStackText(t, text).Values))
		if err != nil && strings.Contains(name, ".md#") {
			continue // It names a file of the reader's.
		}
		require.NoError(t, err, name)
		for _, warning := range warningsOf(t, planned) {
			assert.Regexp(t, "holds a placeholder|does not exist here", warning, name)
		}
	}
}

func TestTheFirewallLetsGitRepliesInOrWarns(t *testing.T) {
	sections := withFirewall("") + "gitops: {url: 'git@github.com:a/b.git'}"
	assert.Contains(t, fmt.Sprint(runSections(t, sections).Resources), "comment:gitops.url")

	file := readStackText(t, stackText(strings.Split(sections, "\n")...))
	planned, err := plan.Run(func(ctx *pulumi.Context) error {
		cfg, err := config.Load(ctx)
		require.NoError(t, err)
		servers, err := machines.New(ctx, "machines", &machines.Args{Settings: *cfg.UpCloud})
		require.NoError(t, err)
		withoutStack, err := firewall.New(ctx, "firewall", &firewall.Args{Settings: *cfg.Firewall, Machines: servers})
		require.NoError(t, err)
		withoutStack.WarnOfBlocked(ctx, *cfg)
		return nil
	}, testStack(file.Values))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(planned.Warnings, "\n"), "gitops.url: the firewall drops replies from port 22")
}
