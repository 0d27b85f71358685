package keys

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

var (
	logFlags = []string{"logging-format", "log-flush-frequency"}
	logLevel = harmlessUnless(
		exposure(written, "The log may have the bodies of requests, and so Secrets.").when(toAbove(7)), "v")

	opensToAnyone = exposure(written, "Every client is allowed to do everything.").when(toAnyOf("AlwaysAllow"))
	opensProfiler = exposure(written, "The profiler is served.").when(toTrue)
	weakensTLS    = exposure(written, "Clients may use an outdated TLS.").when(to("VersionTLS10", "VersionTLS11"))
	listensWidely = exposure(written, "It listens on every address of the host.").when(to("0.0.0.0", "::"))
	ownFiles      = outage(written, "The cluster depends on the files that kubeadm puts there.")
)

var apiServerFlags = knownEntries{
	known(opensToAnyone, "authorization-mode"),
	known(opensProfiler, "profiling"),
	known(weakensTLS, "tls-min-version"),
	known(data(changed, "The API server looks elsewhere in etcd, so the cluster seems empty."),
		"etcd-prefix", "etcd-servers-overrides"),
	known(all(
		exposure(written, "Nodes or pods may do what this admission plugin forbade.").
			when(toAnyOf("NodeRestriction", "PodSecurity", "ValidatingAdmissionWebhook", "ValidatingAdmissionPolicy")),
		outage(written, "Pods and their volumes depend on this admission plugin.").
			when(toAnyOf("ServiceAccount", "MutatingAdmissionWebhook", "DefaultStorageClass")),
		outage(written, "The API server does not start, as this plugin is enabled too.").when(disablesEnabledPlugin),
	), "disable-admission-plugins"),
	known(all(
		exposure(written, "This replaces kubeadm's NodeRestriction, so a node may edit other nodes and their pods.").
			when(lacksWord("NodeRestriction")),
		outage(written, "Every request is refused.").when(toAnyOf("AlwaysDeny")),
	), "enable-admission-plugins"),
	known(exposure(written, "Whoever this vouches for can log in to the API."),
		"token-auth-file", "authentication-config", "authentication-token-webhook-config-file", "requestheader-*"),
	known(mapsOtherUsers, "oidc-*"),
	known(exposure(written, "Tokens of deleted service accounts stay valid.").when(toFalse), "service-account-lookup"),
	known(exposure(written, "Web pages from these origins can call the API."), "cors-allowed-origins"),
	known(outage(changed, "The tokens that pods hold may be refused."),
		"service-account-issuer", "service-account-key-file", "service-account-signing-key-file", "api-audiences"),
	known(outage(written, "Cilium and storage drivers need privileged pods.").when(toFalse), "allow-privileged"),
	known(outage(written, "Nodes and the load balancer may not reach the API.").when(not(to("0.0.0.0", "::"))),
		"bind-address"),
	known(all(
		exposure(written, "Services can take ports that belong to the hosts, or that the firewall keeps for replies.").
			when(widensNodePorts),
		outage(written, "The ingress needs the node ports 30080 and 30443.").when(dropsIngressNodePorts),
	), "service-node-port-range"),
	known(outage(written, "APIs that controllers need are turned off.").when(mentions("false")), "runtime-config"),
	known(protection(written, "The audit log may record less, or go elsewhere."), "audit-policy-file", "audit-log-path"),
	known(ownFiles, "etcd-cafile", "etcd-certfile", "etcd-keyfile", "tls-cert-file", "tls-private-key-file",
		"kubelet-client-*"),
	logLevel,
	known(harmless, logFlags...),
	harmlessUnless(protection(changed, "The audit log may be kept for a shorter time.").when(not(raisesNumber)),
		"audit-log-max*"),
	harmlessUnless(outage(written, "The API server does not start with more than 0.02.").when(toAbove(0.02)),
		"goaway-chance"),
	known(harmless, "event-ttl"),
}

var controllerManagerFlags = knownEntries{
	known(opensProfiler, "profiling"),
	known(weakensTLS, "tls-min-version"),
	known(listensWidely, "bind-address"),
	known(outage(written, "Controllers that the cluster needs may be turned off.").when(turnsControllersOff),
		"controllers"),
	known(exposure(written, "Every controller acts with the rights of all.").when(toFalse),
		"use-service-account-credentials"),
	known(outage(written, "New nodes get no addresses for their pods.").when(toFalse), "allocate-node-cidrs"),
	known(outage(changed, "The nodes that exist keep networks of the old size, and new ones may get none."),
		"node-cidr-mask-size*"),
	known(outage(written, "Each control plane acts as if it were alone.").when(toFalse), "leader-elect"),
	known(ownFiles, "cluster-signing-cert-file", "cluster-signing-key-file", "root-ca-file",
		"service-account-private-key-file"),
	logLevel,
	known(harmless, logFlags...),
	harmlessUnless(outage(written, "This controller has no worker.").when(toBelow(1)), "concurrent-*"),
	known(harmless, "terminated-pod-gc-threshold", "kube-api-qps", "kube-api-burst"),
}

var schedulerFlags = knownEntries{
	known(opensProfiler, "profiling"),
	known(weakensTLS, "tls-min-version"),
	known(listensWidely, "bind-address"),
	known(outage(written, "Each control plane acts as if it were alone.").when(toFalse), "leader-elect"),
	logLevel,
	known(harmless, logFlags...),
	known(harmless, "kube-api-qps", "kube-api-burst"),
}

var kubeletFlags = knownEntries{
	known(opensToAnyone, "authorization-mode"),
	known(weakensTLS, "tls-min-version"),
	known(exposure(written, "The kubelets answer clients that do not log in.").when(toTrue), "anonymous-auth"),
	known(exposure(written, "Anyone who reaches a node can list its pods.").when(not(to("0"))), "read-only-port"),
	known(exposure(written, "Pods may change the kernel's settings."), "allowed-unsafe-sysctls"),
	known(outage(written, "Nodes refuse the pods past this number.").when(toBelow(110), not(raisesNumber)),
		"max-pods"),
	known(outage(written, "The kubelets' certificates expire.").when(toFalse),
		"rotate-certificates", "rotate-server-certificates"),
	known(outage(changed, "Pods may not resolve the names of Services."), "cluster-dns", "cluster-domain"),
	known(outage(written, "The kubelet must agree with containerd on this.").when(not(to("systemd"))), "cgroup-driver"),
	known(outage(changed, "The kubelet loses track of its pods and their volumes."),
		"root-dir", "container-runtime-endpoint", "pod-manifest-path"),
	logLevel,
	known(harmless, logFlags...),
	known(harmless, "image-gc-*", "container-log-max-*", "serialize-image-pulls"),
}

// lacksWord holds if the new value is a list with commas that lacks a word.
func lacksWord(word string) condition {
	return func(c change) bool { return !slices.Contains(strings.Split(c.newText(), ","), word) }
}

func disablesEnabledPlugin(c change) bool {
	// kubeadm enables this one, unless the stack has a list of its own.
	enabled := cmp.Or(c.after.Cluster.Kubeadm.APIServerArgs["enable-admission-plugins"], "NodeRestriction")
	return toAnyOf(strings.Split(enabled, ",")...)(c)
}

// turnsControllersOff reads a list in which * stands for the usual controllers, and -NAME takes one out.
func turnsControllersOff(c change) bool {
	return lacksWord("*")(c) || strings.Contains(","+c.newText(), ",-")
}

func widensNodePorts(c change) bool {
	ports, err := config.ParsePorts(c.newText())
	return err == nil && (ports.First < 30000 || ports.Last > 32767)
}

func dropsIngressNodePorts(c change) bool {
	ports, err := config.ParsePorts(c.newText())
	return err == nil && (!ports.Contains(config.HTTPNodePort) || !ports.Contains(config.HTTPSNodePort))
}
