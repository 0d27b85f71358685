package keys

import (
	"slices"
	"strings"
)

// commonValues are the values that most charts have.
var commonValues = knownEntries{
	known(outage(written, "No pod is left to run.").when(to("0")), "*replicas", "*replicaCount"),
	known(exposure(written, "The pods get more rights on their nodes.").when(toTrue),
		"*hostNetwork", "*hostNetwork.enabled", "*hostPID", "*.privileged", "*.allowPrivilegeEscalation"),
	known(exposure(written, "The pods may run as root.").when(to("0", "false")), "*.runAsUser", "*.runAsNonRoot"),
	known(exposure(written, "A Service can be reached from outside the cluster.").when(to(nodePort, loadBalancer)),
		"*service.type", "*serviceType"),
	known(outage(written, "The pods lose their rights in the cluster.").when(toFalse), "*rbac.create", "rbac.enabled"),
	known(outage(changed, "The chart's objects are deleted, and made again under other names."),
		"nameOverride", "fullnameOverride", "namespaceOverride"),
	known(exposure(written, "Another publisher's image runs in the cluster."),
		"*image.repository", "*image.registry", "*image.override", "*imageRegistry", "*Controller.image", "cli.image"),
	known(outage(written, "Pods with less than 64Mi of memory are killed under load.").when(isTightMemory),
		"*resources.limits.memory"),
	known(notJudged(changed, "Slipway does not know what this makes of the pods."),
		"*/inject", "*agent-inject*", "*apparmor*", "*kubernetes.io/*", "*cilium.io/*", "*k8s.v1.cni.cncf.io/*",
		"*podLabels.app", "*podLabels.k8s-app", "*podLabels.name", "*podLabels.io.cilium/*"),
	known(harmless, "*resources.requests.*", "*podLabels.*", "*podAnnotations.*", "*logLevel", "log.level", "log.format"),
}

// unknownArguments keeps an argument that is known from speaking for the rest of its list.
var unknownArguments = notJudged(changed, "Slipway does not know what all of these arguments do.")

const needsNetwork = "There is no kube-proxy, so without Slipway's value, Services and pods have no network."

var ciliumValues = slices.Concat(knownEntries{
	known(outage(written, needsNetwork).when(not(toTrue)), "kubeProxyReplacement"),
	known(outage(written, needsNetwork).when(not(to("kubernetes"))), "ipam", "ipam.mode"),
	known(outage(written, needsNetwork), "k8sServiceHost", "k8sServicePort"),
	known(outage(written, "Pods have no network without it.").when(toFalse),
		"agent", "operator.enabled", "ipv4.enabled", "cni.install", "enableIPv4Masquerade"),
	known(outage(changed, "Pods on different nodes cannot talk until every node has switched."),
		"routingMode", "tunnelProtocol", "tunnelPort", "encryption.type"),
	known(exposure(written, "Traffic between the nodes is not encrypted.").when(toFalse, withKubeadm),
		"encryption", "encryption.enabled"),
	known(all(
		exposure(written, "No NetworkPolicy is enforced.").when(to("never")),
		outage(written, "All traffic that no policy allows is dropped.").when(to("always")),
	), "policyEnforcementMode"),
	known(exposure(written, "No NetworkPolicy is enforced.").when(toTrue), "policyAuditMode"),
	known(exposure(written, "Pods can reach UpCloud's metadata service.").when(toTrue, onUpCloud), "bpf.masquerade"),
	known(exposure(written, "An Ingress publishes Hubble without a login.").when(toTrue), "hubble.ui.ingress.enabled"),
	known(harmless, "debug.enabled"),
}, commonValues)

var metalLBValues = slices.Concat(knownEntries{
	known(outage(written, "LoadBalancer Services lose their addresses.").when(toFalse),
		"speaker.enabled", "controller.enabled"),
	known(deletesCRDs, "crds.enabled"),
}, commonValues)

var metricsServerValues = slices.Concat(knownEntries{
	known(all(
		exposure(written, "metrics-server does not check the kubelets' certificates.").
			when(mentions("--kubelet-insecure-tls"), withKubeadm),
		unknownArguments,
	), "args", "defaultArgs"),
	known(outage(written, "Autoscaling and kubectl top stop working.").when(toFalse), "apiService.create"),
}, commonValues)

var deletesCRDs = data(written, "The CRDs may be deleted, with all objects of their kinds.").when(toFalse)

var certManagerValues = slices.Concat(knownEntries{
	known(deletesCRDs, "crds", "crds.enabled"),
	known(protection(written, "Turning cert-manager off would delete every Certificate.").when(toFalse), "crds.keep"),
	known(protection(written, "Deleting a Certificate deletes its Secret too.").when(toTrue), "enableCertificateOwnerRef"),
	known(outage(written, "No certificate is approved, so none is issued.").when(toTrue), "disableAutoApproval"),
}, commonValues)

const opensDashboard = "Traefik's API and dashboard answer without a login."

var traefikValues = slices.Concat(knownEntries{
	known(exposure(written, opensDashboard).when(toTrue), "api.insecure", "ingressRoute.dashboard.enabled"),
	known(all(exposure(written, "An argument turns a check off.").when(addsInsecureArgument), unknownArguments),
		"additionalArguments"),
	known(exposure(written, "Any client can claim to have any address.").when(toTrue),
		"*.forwardedHeaders.insecure", "*.proxyProtocol.insecure"),
	known(exposure(written, "Any client can claim to have any address.").when(mentions("0.0.0.0/0", "::/0")),
		"*.trustedIPs"),
	known(exposure(written, "A route can lead to Services outside its own namespace.").when(toTrue),
		"*.allowCrossNamespace", "*.allowExternalNameServices"),
	known(exposure(written, "A port opens on each node that runs a pod."), "*.hostPort"),
	known(exposure(written, "Apps also answer without encryption.").when(to("null", "{}")),
		"ports.web.http", "ports.web.http.redirections", "ports.web.http.redirections.entryPoint"),
	known(weakensTLS, "*.minVersion"),
	known(outage(written, "Routes of this kind are not served any more.").when(toFalse),
		"deployment.enabled", "gateway.enabled", "gatewayClass.enabled", "providers.kubernetesIngress.enabled",
		"providers.kubernetesCRD.enabled", "providers.kubernetesGateway.enabled", "ports.websecure.http.tls.enabled"),
	known(outage(written, "The Service leads to this port.").when(to("null")), "ports.web", "ports.websecure"),
	known(outage(written, "The Service finds the pods by this label."), "deployment.podLabels.slipway/ingress"),
	known(harmless, "accessLog.enabled", "accessLog.format"),
}, commonValues)

var fluxValues = slices.Concat(knownEntries{
	known(deletesCRDs, "installCRDs"),
	known(outage(written, "Flux does not apply what this controller is for.").when(toFalse),
		"sourceController.create", "kustomizeController.create", "helmController.create", "watchAllNamespaces"),
	known(exposure(written, "Any pod can reach Flux's controllers, and read what they fetched.").when(toFalse),
		"policies.create"),
	known(outage(written, "Flux applies only what each object's own service account may.").when(toTrue),
		"multitenancy.enabled"),
}, commonValues)

var nginxEntries = knownEntries{
	known(exposure(written, "Whoever can make an Ingress can run code in the controller, which reads all Secrets.").
		when(to("true", "Critical")), "allow-snippet-annotations", "annotations-risk-level"),
	known(exposure(written, "Any client can claim to have any address.").when(toTrue), "use-forwarded-headers"),
	known(exposure(written, "Apps also answer without encryption.").when(toFalse), "ssl-redirect"),
	known(exposure(written, "Clients may use an outdated TLS.").when(allowsOldTLS), "ssl-protocols"),
	known(outage(changed, "Requests fail unless the load balancer switches too."), "use-proxy-protocol"),
	known(all(
		outage(written, "Clients at other addresses are refused."),
		exposure(removed|replaced, "Clients at other addresses may get in."),
	), "whitelist-source-range"),
	known(harmless, "proxy-body-size", "*-timeout", "proxy-buffer*", "client-*-buffer*", "*gzip*", "*brotli*",
		"log-format-*", "error-log-level", "keep-alive*", "server-tokens", "worker-processes"),
}

var serviceAnnotations = knownEntries{
	known(all(
		exposure(changed, "This decides whether the load balancer is open to the internet.").
			when(not(to("true", "internal"))),
		outage(changed, "The load balancer may be replaced, and get another address."),
	), "*load-balancer-internal", "*load-balancer-scheme", "*load-balancer-type"),
	known(outage(changed, "The ingress may get another address."), "*loadBalancerIPs", "*address-pool"),
	known(harmless, "prometheus.io/*"),
}

func addsInsecureArgument(c change) bool {
	return slices.ContainsFunc(without(c.added, c.removed), func(argument string) bool {
		argument = strings.ToLower(argument)
		return strings.Contains(argument, "insecure") && !strings.HasSuffix(argument, "=false")
	})
}

func allowsOldTLS(c change) bool {
	return slices.ContainsFunc(strings.Fields(c.newText()), func(protocol string) bool {
		return protocol != "TLSv1.2" && protocol != "TLSv1.3"
	})
}
