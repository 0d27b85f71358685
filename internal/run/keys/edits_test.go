package keys

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// editCase is an edit, and all that must be said about it, as summarize puts it.
type editCase struct{ before, after, want string }

const (
	apiFlag      = "cluster.kubeadm.apiServerArgs."
	kubeletFlag  = "cluster.kubeadm.kubeletArgs."
	ciliumValue  = "cluster.cilium.chart.values."
	traefikValue = "ingress.traefik.chart.values."
	apps         = "upcloud.pools.apps."
	frontend     = "upcloud.loadBalancer.frontends.a"
	resize       = apps + "plan: PREMIUM-4xCPU-16GB"
	sshPort      = `ingress.tcp: [{port: 2222, service: "a/b:22", nodePort: 30222}]`
	auditStack   = upCloudStack + "; cluster.kubeadm.auditLog.enabled: true"
	auditPolicy  = `cluster.kubeadm.auditLog.policy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: `
	adminRoute   = `{hostname: "*.example.com", path: ^/admin, service: "login/gate:80"}`
	nginxStack   = kindStack + "; ingress.controller: nginx"
)

var riskyEdits = []editCase{
	// The cluster and its nodes.
	{kindStack, `cluster.provider: sandbox`, "data"},
	{kindStack, `cluster.version: "1.36"`, "data"},
	{kindStack, `cluster.pools.apps.count: 3`, "data"},
	{kindStack, `cluster.kind.portMappings: [{hostPort: 1, containerPort: 1, listenAddress: 0.0.0.0}]`, "data exposure"},
	{existingStack, `cluster.existing.context: b`, "unknown"},
	{upCloudStack, `cluster.name: other`, "refusal"},
	{upCloudStack, `cluster.version: "1.36"`, "drain"},
	{upCloudStack + `; cluster.version: "1.34"`, `cluster.version: "1.36"`, "refusal"},
	{uksStack, `cluster.version: "1.34"`, "refusal"},
	{uksStack, apps + `count: 0`, "outage"},
	{uksStack, apps + `count: 2`, "drain"},
	{uksStack, apps + `labels.a: b`, "drain"},
	{uksStack + `; upcloud.sshKeys: [` + sshKey + `]`, `upcloud.sshKeys: null`, "refusal"},
	{upCloudStack, `upcloud.sshKeys: [` + sshKey + `]`, "exposure"},
	{upCloudStack, resize, "drain"},
	{upCloudStack + `; cluster.kubeadm.maxUnavailable: 2`, resize, "drain"},
	{upCloudStack + `; cluster.kubeadm.maxUnavailable: 3`, resize, "drain outage"},
	{upCloudStack + `; ` + apps + `count: 1`, resize, "drain outage"},
	{upCloudStack, `cluster.kubeadm.maxUnavailable: 3`, "protection"},
	{upCloudStack, apps + `count: 2`, "data drain"},
	{upCloudStack, apps + `count: 0`, "data drain outage"},
	{upCloudStack, `upcloud.pools.control.count: 1`, "data drain quorum"},
	{upCloudStack, `upcloud.pools.control.count: 4`, "quorum"},
	{upCloudStack, apps + `diskSize: 20`, "refusal"},
	{upCloudStack, apps + `diskSize: 20; ` + apps + `generation: 2`, "data drain"},
	{upCloudStack, apps + `encrypt: false`, "protection"},
	{upCloudStack, `upcloud.serverGroups.control-plane: "no"`, "protection"},
	{upCloudStack + `; upcloud.generations.apps-1: 2`, `upcloud.generations: null`, "refusal"},
	{kindStack + `; cluster.pools.db.taints: ["a=b:NoExecute"]`, `cluster.pools.db.taints: ["z=b:NoExecute"]`, "outage"},
	{hostsStack, `cluster.hosts.pools.apps.nodes.w2: null`, "drain"},
	{hostsStack, `cluster.hosts.pools.apps.nodes.w2.generation: 2`, "drain"},
	{hostsStack, `cluster.hosts.endpoint: api.example.com`, "refusal"},
	{hostsStack, `cluster.kubeadm.osUpdates: today`, "drain quorum"},
	{hostsStack, `cluster.hosts.protect: false`, "protection"},
	{kindStack + `; cluster.pools.apps.labels.disk: ssd`, `cluster.pools.apps.labels: {storage: ssd}`, "unknown"},
	{upCloudStack, apps + `labels: {node.kubernetes.io/exclude-from-external-load-balancers: "true"}`, "outage"},

	// Flags and Helm values.
	{auditStack, auditPolicy + `[{level: None}, {level: Request}]}"`, "protection"},
	{auditStack, auditPolicy + `[{level: None, verbs: [get]}, {level: Request}]}"`, "unknown"},
	{kindStack, `certManager.chart.values.podAnnotations: {linkerd.io/inject: enabled}`, "unknown"},
	{upCloudStack, apiFlag + `authorization-mode: Node,RBAC,AlwaysAllow`, "exposure"},
	{upCloudStack, apiFlag + `authorization-mode: Node,RBAC,Webhook`, "unknown"},
	{upCloudStack, apiFlag + `etcd-prefix: /other`, "data"},
	{upCloudStack, apiFlag + `feature-gates: A=true`, "unknown"},
	{upCloudStack, apiFlag + `enable-admission-plugins: AlwaysPullImages`, "exposure"},
	{upCloudStack, kubeletFlag + `anonymous-auth: "true"`, "drain exposure"},
	{upCloudStack, kubeletFlag + `max-pods: "200"`, "drain unknown"},
	{hostsStack, ciliumValue + `kubeProxyReplacement: false`, "outage"},
	{hostsStack, ciliumValue + `ipam.mode: cluster-pool`, "outage"},
	{hostsStack, ciliumValue + `k8sServiceHost: other`, "outage"},
	{hostsStack, `cluster.cilium.chart.values: {encryption: null}`, "exposure"},
	{kindStack, traefikValue + `api.insecure: true`, "exposure"},
	{kindStack, traefikValue + `deployment.replicas: 0`, "outage"},
	{kindStack, traefikValue + `tracing.addInternals: true`, "unknown"},
	{kindStack + `; ingress.enabled: false`, `ingress.enabled: true; ` + traefikValue + `a: b`, "exposure unknown"},
	{kindStack, `certManager.chart.repository: https://charts.example.com`, "exposure unknown"},
	{kindStack, `cluster.cilium.chart.version: 1.0.0`, "outage unknown"},
	{nginxStack, `ingress.nginx.config.allow-snippet-annotations: "true"`, "exposure"},

	{upCloudStack, apiFlag + `disable-admission-plugins: NodeRestriction`, "exposure outage"},
	{upCloudStack, apiFlag + `disable-admission-plugins: PodSecurity`, "exposure"},
	{upCloudStack, apiFlag + `v: "8"`, "exposure"},
	{upCloudStack, apiFlag + `goaway-chance: "0.1"`, "outage"},
	{auditStack, apiFlag + `audit-log-maxage: "1"`, "protection"},
	{upCloudStack, `cluster.kubeadm.controllerManagerArgs.concurrent-deployment-syncs: "0"`, "outage"},
	{upCloudStack + `; ` + kubeletFlag + `max-pods: "50"`, kubeletFlag + `max-pods: "80"`, "drain unknown"},
	{hostsStack, `cluster.kubeadm.extraSANs: [api.example.com]`, "outage quorum"},
	{hostsStack, ciliumValue + `encryption.strictMode.ingress.enabled: true`, "unknown"},
	{kindStack, traefikValue + `additionalArguments: [--api.insecure, --other]`, "exposure unknown"},
	{kindStack, traefikValue + `additionalArguments: [--api.insecure=false]`, "unknown"},
	{kindStack, traefikValue + `deployment.podLabels: {app.kubernetes.io/name: x}`, "unknown"},
	{gitStack, `gitops.chart.values.sourceController.image: example.com/x`, "exposure"},
	{kindStack + `; cluster.cilium.helmRelease: a.yaml`, `gitops.variables.MODE: native`, "unknown"},

	// Who gets in.
	{oidcStack, `cluster.kubeadm.oidc.issuerURL: https://other.example.net`, "exposure outage"},
	{oidcStack, `cluster.kubeadm.oidc: null`, "outage"},
	{upCloudStack, `firewall.apiAllow: [anywhere]`, "exposure"},
	{upCloudStack, `firewall.sshAllow: [203.0.113.8]`, "exposure outage"},
	{publicStack, `firewall.denyOutbound: true`, "outage"},
	{publicStack, `upcloud.ipv6: true`, "drain exposure"},
	{publicStack, `upcloud.dnsServers: [9.9.9.9]`, "outage"},
	{publicStack + `; firewall.ports: [{ports: "80-90", from: [anywhere]}]`,
		`firewall.ports: [{ports: "80", from: [anywhere]}]`, "outage"},
	{upCloudStack + `; ` + frontend + `.port: 81`, frontend + `: {port: 81, public: false, internal: true}`, "outage"},
	{vpnStack, office + `.remoteRoutes.a: 10.0.0.0/8`, "exposure"},
	{vpnStack, office + `.tunnels.a.psk: {secure: b}`, "outage"},
	{hostsStack, `cluster.metallb.addresses: [192.0.2.100-192.0.2.110]`, "exposure"},
	{hostsStack + `; cluster.metallb.addresses: [192.0.2.96/28]`, `cluster.metallb.addresses: [192.0.2.192/28]`, "outage"},

	// The add-ons.
	{upCloudStack, `cluster.gatewayAPI.enabled: false`, "outage"},
	{upCloudStack, `ingress.className: web`, "outage"},
	{upCloudStack, `ingress.domain: example.com`, "outage"},
	{upCloudStack, `ingress.proxyProtocolFrom: [10.9.0.0/16]`, "outage"},
	{upCloudStack, `ingress.replicas: 1`, "protection"},
	{upCloudStack, sshPort, "exposure"},
	{upCloudStack + `; ` + sshPort, `ingress.tcp: [{port: 2222, service: "a/c:22", nodePort: 30222}]`, "exposure outage"},
	{uksStack, `ingress.service.type: ClusterIP`, "outage"},
	{nginxStack, `ingress.controller: traefik`, "outage"},
	{acmeStack, `certManager.acme: null`, "outage"},
	{acmeStack, `certManager.defaultIssuer: letsencrypt-staging`, "outage"},
	{upCloudStack, `tunnel.token: {secure: a}`, "exposure outage"},
	{tunnelStack, `tunnel.routes: [{hostname: db.example.org, service: "tcp://db:5432"}, {hostname: "*.example.com"}]`,
		"exposure"},
	{tunnelStack, `tunnel.routes: [{hostname: a.example.com}]`, "outage"},
	{tunnelStack + `; tunnel.routes: [` + adminRoute + `, {hostname: a.example.com}]`,
		`tunnel.routes: [{hostname: a.example.com}, ` + adminRoute + `]`, "unknown"},
	{tunnelStack, `tunnel: null`, "data outage"},
	{gitStack, `gitops.interval: 720h`, "protection"},
	{gitStack + `; gitops.url: git@github.com:a/b`, `gitops.knownHosts: github.com ` + sshKey, "unknown"},
	{tunnelStack, `tunnel.image: example.com/cloudflared:1`, "exposure unknown"},
	{gitStack, `gitops.url: https://github.com/team/other.git`, "data"},
	{gitStack + `; gitops.prune: false`, `gitops.branch: next`, "unknown"},
	{gitStack + `; gitops.prune: false`, `gitops.prune: true`, "data"},
	{gitStack + `; gitops.variables.NS: prod`, `gitops.variables: null`, "data outage"},
	{gitStack + `; gitops.sops.ageKey: {secure: a}`, `gitops.sops: null`, "outage"},
	{kindStack + `; addons.a.path: a`, `addons: null`, "outage"},
	{backupStack, `backup.keep: 1`, "data"},
	{backupStack, `backup.every: 8760h`, "protection"},
	{backupStack, `backup.recipients: [` + otherAgeKey + `]`, "exposure protection"},
	{backupStack, `backup: null`, "protection"},
}

var routineEdits = []editCase{
	{before: upCloudStack, after: apps + `labels.team: shop; ` + apps + `count: 5; upcloud.pools.control.count: 5`},
	{before: upCloudStack, after: apps + `count: null; ` + apps + `names: [apps-1, apps-2, apps-3]`},
	{before: upCloudStack, after: `upcloud.pools.db: {plan: A, taints: ["db:NoExecute"]}`},
	{before: upCloudStack, after: apps + `taints: ["a=b:PreferNoSchedule"]; upcloud.template: Debian`},
	{before: upCloudStack, after: `firewall.apiAllow: [203.0.113.0/25, 203.0.113.128/25]`},
	{before: upCloudStack, after: apiFlag + `event-ttl: 4h; cluster.kubeadm.auditLog.enabled: true`},
	{before: upCloudStack, after: `upcloud.loadBalancer.frontends.a: {port: 81, public: false, internal: true}`},
	{before: upCloudStack, after: `cluster.kubeadm.maxUnavailable: 2; ingress.replicas: 5`},
	{before: upCloudStack + `; upcloud.sshKeys: [` + sshKey + ` ann]`, after: `upcloud.sshKeys: [` + sshKey + ` Ann]`},
	{before: upCloudStack + `; upcloud.sshKeys: [` + sshKey + `]`, after: `upcloud.sshKeys: null`},
	{before: upCloudStack, after: `backup: {createBucket: true, recipients: [` + ageKey + `]}`},
	{before: upCloudStack, after: apiFlag + `v: "4"; cluster.kubeadm.extraSANs: [api.example.com]`},
	{before: auditStack + `; ` + apiFlag + `audit-log-maxsize: "100"`, after: apiFlag + `audit-log-maxsize: "200"`},
	{before: kindStack, after: `gitops.variables.A: b`},
	{before: tunnelStack + `; tunnel.routes: [{hostname: a.example.org}, ` + adminRoute + `]`,
		after: `tunnel.routes: [` + adminRoute + `, {hostname: a.example.org}]`},
	{before: backupStack, after: `backup.keep: 60; backup.every: 1h`},
	{before: hostsStack, after: `cluster.hosts.endpoint: 192.0.2.11`},
	{before: hostsStack, after: `cluster.hosts.pools.apps.nodes.w3.address: 192.0.2.23`},
	{before: kindStack, after: `cluster.pools: {a: {count: 1}, b: {count: 1}}`},
	{before: kindStack, after: `certManager.acme.email: ops@example.com; cluster.dnsHosts.git: 192.0.2.1`},
	{before: kindStack, after: traefikValue + `accessLog.enabled: true; ingress.resources.limits.memory: 512Mi`},
	{before: kindStack + `; tunnel.enabled: false`, after: `tunnel.namespace: edge; gitops.chart.values.a: b`},
	{before: kindStack + `; addons.a.path: a`, after: `addons: {b: {path: ./a}}`},
	{before: kindStack, after: traefikValue + `deployment.podAnnotations.parser: json`},
	{before: kindStack + `; cluster.pools.apps.labels.team: a`, after: `cluster.pools.apps.labels.team: b`},
	{before: nginxStack, after: `ingress: {traefik: {nginxAnnotations: true}}`},
	{before: gitStack, after: `gitops.url: git@github.com:team/fleet; gitops.interval: 5m; gitops.variables.A: b`},
	{before: gitStack + `; gitops.token: {secure: a}`, after: `gitops.token: {secure: b}; gitops.prune: false`},
	{before: tunnelStack, after: `tunnel.routes: [{hostname: a.example.com}, {hostname: "*.example.com"}]`},
}

func TestRiskyEdits(t *testing.T) {
	for _, c := range riskyEdits {
		t.Run(c.after, func(t *testing.T) {
			edits := judgeEdit(t, c.before, c.after)
			assert.Equal(t, c.want, summarize(edits), "%+v", edits)
		})
	}
}

func TestRoutineEditsAreQuiet(t *testing.T) {
	for _, c := range routineEdits {
		t.Run(c.after, func(t *testing.T) {
			edits := judgeEdit(t, c.before, c.after)
			assert.NotEmpty(t, edits)
			assert.Empty(t, summarize(edits), "%+v", edits)
		})
	}
}
