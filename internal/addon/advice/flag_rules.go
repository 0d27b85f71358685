package advice

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// This file says which flags open the cluster, and which ones kubeadm, Slipway or an add-on depends on.

const (
	setByKubeadm = "replaces what kubeadm sets up, and the cluster depends on that; remove it"
	needsAFile   = "names a file that Slipway does not put on the nodes, and the program does not start without it; " +
		"remove it, unless you put the file there"
)

var commonFlagRules = []rule{
	warn(is("VersionTLS10", "VersionTLS11"), "allows a broken version of TLS; remove it", "tls-min-version"),
	warn(isNotGates, "is no list of gates, so the program does not start; write Name=true,Other=false", "feature-gates"),
	warn(always, setByKubeadm, "tls-cert-file", "tls-private-key-file", "authentication-kubeconfig",
		"authorization-kubeconfig", "requestheader-client-ca-file", "master"),
}

func isNotGates(value string) bool {
	for gate := range strings.SplitSeq(strings.Trim(value, ","), ",") {
		_, state, _ := strings.Cut(gate, "=")
		if !parsesAs("switch", strings.TrimSpace(state)) {
			return true
		}
	}
	return false
}

func apiServerRules(settings config.Kubeadm) []rule {
	rules := []rule{
		warn(lists("AlwaysAllow"), "lets anyone who reaches the API do anything; use Node,RBAC", "authorization-mode"),
		warn(lists("AlwaysDeny"), "can lock everyone out; use Node,RBAC", "authorization-mode"),
		warn(always, "lets in whoever has a token of that file, and those never expire; use oidc", "token-auth-file"),
		warn(isOff, "keeps the tokens of deleted service accounts valid; remove it", "service-account-lookup"),
		warn(lists(".*", "*"), "lets any web page call the API from a browser; name your own", "cors-allowed-origins"),
		warn(lists("NodeRestriction", "PodSecurity", "ServiceAccount", "NamespaceLifecycle", "MutatingAdmissionWebhook",
			"ValidatingAdmissionWebhook", "CertificateApproval", "CertificateSigning", "CertificateSubjectRestriction"),
			"turns off a check that the cluster's security or its add-ons depend on; remove it", "disable-admission-plugins"),
		warn(lacks("NodeRestriction"), "replaces kubeadm's list, so any node can change the others; add NodeRestriction",
			"enable-admission-plugins"),
		warn(lists("AlwaysDeny"), "refuses every change to the cluster; remove AlwaysDeny", "enable-admission-plugins"),
		warn(hasUnknownPlugin, "has a plugin that this Slipway does not know, and with an unknown one the API server "+
			"does not start; check each name", "enable-admission-plugins", "disable-admission-plugins"),
		warn(isOff, "keeps Cilium, kube-proxy and storage drivers from running; remove it", "allow-privileged"),
		warn(isNot("/registry"), "hides everything that the cluster has stored so far; remove it", "etcd-prefix"),
		warn(isNot("0.0.0.0", "::"), "keeps nodes or health checks from reaching the API; remove it", "bind-address"),
		warn(lists("api/all=false", "api/ga=false", "v1=false", "api/v1=false", "apps/v1=false"),
			"turns off APIs that the cluster depends on; remove it", "runtime-config"),
		warn(lacksIngressPorts, "leaves out 30080 or 30443, the node ports of the ingress; widen it",
			"service-node-port-range"),
		warn(reachesReplyPorts, "reaches past 32767, where a node's own connections come from, and where UpCloud's "+
			"firewall lets in replies from anyone; end it at 32767", "service-node-port-range"),
		warn(always, setByKubeadm, "etcd-cafile", "etcd-certfile", "etcd-keyfile", "etcd-servers-overrides",
			"kubelet-client-certificate", "kubelet-client-key", "proxy-client-cert-file", "proxy-client-key-file",
			"requestheader-allowed-names", "requestheader-username-headers", "requestheader-group-headers",
			"service-account-key-file", "service-account-signing-key-file", "authorization-config"),
		warn(isNotMounted, "names a file that the API server's pod cannot see, so it does not start; remove it",
			"admission-control-config-file", "audit-policy-file", "audit-webhook-config-file", "authentication-config",
			"authentication-token-webhook-config-file", "authorization-webhook-config-file", "oidc-ca-file",
			"egress-selector-config-file", "tracing-config-file"),
	}
	if settings.APIServerArgs["admission-control-config-file"] == "" {
		rules = append(rules, warn(lists("EventRateLimit", "ImagePolicyWebhook"), "has a plugin that needs "+
			"admission-control-config-file, so the API server does not start; remove that", "enable-admission-plugins"))
	}
	if settings.OIDC != nil {
		rules = append(rules, warn(always, "conflicts with cluster.kubeadm.oidc; keep one",
			"authentication-config", "oidc-issuer-url", "oidc-client-id"))
	} else if settings.APIServerArgs["oidc-issuer-url"] == "" || settings.APIServerArgs["oidc-client-id"] == "" {
		rules = append(rules, warn(always, "works only with both oidc-issuer-url and oidc-client-id; "+
			"use cluster.kubeadm.oidc", "oidc-issuer-url", "oidc-client-id"))
	}
	if !settings.AuditLog.Enabled && settings.APIServerArgs["audit-policy-file"] == "" {
		rules = append(rules, warn(always, "records nothing without a policy; use cluster.kubeadm.auditLog",
			"audit-log-path", "audit-log-maxage", "audit-log-maxbackup", "audit-log-maxsize"))
	}
	return rules
}

var admissionPlugins = strings.Fields(`
	AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
	ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
	EventRateLimit ExtendedResourceToleration ImagePolicyWebhook JobValidation LimitPodHardAntiAffinityTopology
	LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists
	NamespaceLifecycle NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement
	PersistentVolumeClaimResize PodGroupProtection PodGroupWorkloadExists PodNodeSelector PodResizeValidator PodSecurity
	PodTolerationRestriction PodTopologyLabels Priority ResourceQuota RuntimeClass ServiceAccount
	StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook`)

func hasUnknownPlugin(plugins string) bool {
	for plugin := range strings.SplitSeq(plugins, ",") {
		if !slices.Contains(admissionPlugins, plugin) {
			return true
		}
	}
	return false
}

// isNotMounted tells that a file is outside the folders of a host that the API server's pod has.
func isNotMounted(file string) bool {
	for _, folder := range []string{"/etc/kubernetes/pki/", "/etc/kubernetes/slipway/", "/etc/ssl/certs/",
		"/etc/ca-certificates/", "/usr/share/ca-certificates/", "/usr/local/share/ca-certificates/"} {
		if strings.HasPrefix(file, folder) {
			return false
		}
	}
	return true
}

func lacksIngressPorts(value string) bool {
	ports, err := config.ParsePorts(value)
	return err == nil && (!ports.Contains(config.HTTPNodePort) || !ports.Contains(config.HTTPSNodePort))
}

func reachesReplyPorts(value string) bool {
	ports, err := config.ParsePorts(value)
	return err == nil && ports.Last > lastNodePort
}

// schedulerRules hold for the controller manager too.
func schedulerRules(c config.Cluster) []rule {
	rules := []rule{
		warn(lists("*", "/*"), "lets anyone who reaches it read its state; name the paths",
			"authorization-always-allow-paths"),
	}
	if config.CountControlPlanes(c.Nodes()) > 1 {
		rules = append(rules, warn(isOff, "lets every control plane act at once; remove it", "leader-elect"))
	}
	return rules
}

func controllerManagerRules(c config.Cluster) []rule {
	rules := append(schedulerRules(c),
		warn(lacksJoinControllers, "replaces kubeadm's list, and no node can join without that; "+
			"start it with *,bootstrapsigner,tokencleaner", "controllers"),
		warn(isOff, "leaves the controllers without their own permissions; remove it", "use-service-account-credentials"),
		warn(always, setByKubeadm, "cluster-signing-cert-file", "cluster-signing-key-file", "root-ca-file",
			"service-account-private-key-file"),
		warn(always, "is for IPv6, which this cluster's pods do not have; remove it", "node-cidr-mask-size-ipv6"),
	)
	if c.Cilium != nil && c.Cilium.Chart.Values["ipam"] == nil {
		rules = append(rules, warn(isOff, "leaves Cilium without addresses for pods; remove it", "allocate-node-cidrs"))
	}
	return rules
}

func lacksJoinControllers(value string) bool {
	lacksSigner := lacks("bootstrapsigner", "bootstrap-signer-controller")
	stopsCertificates := lists("-csrsigning", "-csrapproving")
	return lacks("*")(value) || lacksSigner(value) || stopsCertificates(value)
}

func kubeletRules(c config.Cluster) []rule {
	const opens = "opens the kubelet, and through it the node's pods, to whoever reaches the node; remove it"
	isOtherServiceAddress := func(value string) bool {
		address := addressOf(value)
		return address.IsValid() && !address.IsLinkLocalUnicast() && address != dnsAddress(c.ServiceCIDR)
	}
	return []rule{
		warn(isOn, opens, "anonymous-auth"),
		warn(isNot("Webhook"), opens, "authorization-mode"),
		warn(isNot("0"), "shows the node's pods to whoever reaches that port; remove it", "read-only-port"),
		warn(lists("*", "kernel.*"), "lets any pod change kernel settings; name those that it needs",
			"allowed-unsafe-sysctls"),
		warn(isOff, "breaks metrics-server, logs or exec; remove it", "authentication-token-webhook", "enable-server",
			"enable-debugging-handlers", "rotate-server-certificates"),
		warn(isOff, "lets the node's certificate expire; remove it", "rotate-certificates"),
		warn(isOff, "keeps the node from joining; remove it", "register-node"),
		warn(isNot("0.0.0.0", "::"), "keeps the API server from reaching the kubelet; remove it", "address"),
		warn(isNot("10250"), "is not the port at which kubeadm and the add-ons look; remove it", "port"),
		warn(isNot("systemd"), "is not what containerd uses, so pods fail; remove it", "cgroup-driver"),
		warn(isNot("cluster.local"), "is not the domain that CoreDNS serves; remove it", "cluster-domain"),
		warn(isOtherServiceAddress, "is not the address of CoreDNS, so pods may not find Services; remove it",
			"cluster-dns"),
		warn(isNot("unix:///run/containerd/containerd.sock", "unix:///var/run/containerd/containerd.sock"),
			"is not the containerd that Slipway installs; remove it", "container-runtime-endpoint"),
		warn(isNot("/var/lib/kubelet"), setByKubeadm, "root-dir"),
		warn(isNot("/etc/kubernetes/manifests"), setByKubeadm, "pod-manifest-path"),
		warn(always, setByKubeadm, "bootstrap-kubeconfig", "cert-dir"),
		warn(always, "is for Slipway to set, on nodes that have a cloud controller; remove it", "cloud-provider"),
		warn(always, "replaces the taints of every pool; use the pools' taints", "register-with-taints"),
		warn(hasRoleLabel, "has a label that a kubelet may not give itself, so it does not start; use the pools' labels",
			"node-labels"),
		warn(always, needsAFile, "image-credential-provider-config"),
		warn(is("0", "1", "2", "3", "4", "5", "6", "7", "8", "9"), "leaves no room beside the cluster's own pods; raise it",
			"max-pods"),
	}
}

func hasRoleLabel(labels string) bool { return strings.Contains(labels, "node-role.kubernetes.io/") }

// dnsAddress returns the address that kubeadm gives CoreDNS: the tenth of the Services' network.
func dnsAddress(services netip.Prefix) netip.Addr {
	address := services.Addr()
	for range 10 {
		address = address.Next()
	}
	return address
}
