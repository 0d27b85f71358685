package advice

import (
	"fmt"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// This file says which Helm values open the cluster, and which ones it depends on.

// chart looks at the overrides of a chart.
func (w *Warnings) chart(path string, overrides config.Chart, rules []rule) {
	w.unencrypted(path+".repository", overrides.Repository, "swap the chart")
	w.apply(path+".values", rules, func(name string) (string, bool) { return valueAt(overrides.Values, name) })
}

// valueAt returns the value at a dotted path as text, and whether it is set. A null on the way removes the value.
func valueAt(values map[string]any, path string) (string, bool) {
	key, rest, isDeeper := strings.Cut(path, ".")
	value, isSet := values[key]
	if !isDeeper || value == nil {
		return textOf(value), isSet
	}
	if inner, isValues := value.(config.Values); isValues {
		return valueAt(inner, rest)
	}
	inner, _ := value.(map[string]any)
	return valueAt(inner, rest)
}

// textOf writes a list with commas, as a flag has it. A secret prints as a placeholder.
func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case []any:
		entries := make([]string, len(value))
		for i, entry := range value {
			entries[i] = textOf(entry)
		}
		return strings.Join(entries, ",")
	default:
		return fmt.Sprint(value)
	}
}

// Cilium looks at the overrides of Cilium's chart. apiHost and apiPort are where nodes reach the API.
func Cilium(c config.Cluster, apiHost string, apiPort int) Warnings {
	const (
		noNetwork = "leaves the cluster without a network; remove it"
		noAPI     = "replaces the address at which Cilium finds the API, and the network stops if it is wrong; remove it"
	)
	values := c.Cilium.Chart.Values
	sets := func(path string) bool {
		_, isSet := valueAt(values, path)
		return isSet
	}
	rules := []rule{
		warn(isNot("true", "strict"), "leaves nothing to route Services, as this cluster has no kube-proxy; remove it",
			"kubeProxyReplacement"),
		warn(isNot(apiHost), noAPI, "k8sServiceHost"),
		warn(isNot(fmt.Sprint(apiPort)), noAPI, "k8sServicePort"),
		warn(isOff, noNetwork, "agent", "operator.enabled", "ipv4.enabled", "cni.install"),
		warn(is("0"), noNetwork, "operator.replicas"),
		warn(isOn, "makes Cilium wait for IPv6 networks that the nodes do not get; remove it", "ipv6.enabled"),
		warn(is("never"), "makes Cilium ignore every NetworkPolicy; remove it", "policyEnforcementMode"),
		warn(isOn, "lets through what a NetworkPolicy forbids; remove it", "policyAuditMode"),
		warn(is("always"), "blocks DNS and the add-ons, which have no policies of their own; remove it",
			"policyEnforcementMode"),
		warn(is("ipsec"), "needs a Secret of keys that Slipway does not make; use wireguard", "encryption.type"),
		warn(isOn, "publishes the cluster's traffic without a login; use `kubectl port-forward`",
			"hubble.ui.ingress.enabled"),
		warn(is("NodePort", "LoadBalancer"), "publishes the cluster's traffic without a login; use `kubectl port-forward`",
			"hubble.ui.service.type", "hubble.relay.service.type"),
	}
	if pools, _ := valueAt(values, "ipam.operator.clusterPoolIPv4PodCIDRList"); pools != c.PodCIDR.String() {
		rules = append(rules, warn(isNot("kubernetes"), "gives pods addresses outside cluster.podCIDR, which may be "+
			"those of nodes or Services; remove it", "ipam.mode"))
	}
	if !sets("ipv4NativeRoutingCIDR") && !sets("enableIPv4Masquerade") {
		rules = append(rules, warn(is("native"), "keeps Cilium from starting; set ipv4NativeRoutingCIDR too", "routingMode"))
	}
	if c.Provider.UsesKubeadm() {
		rules = append(rules, warn(is("false", "null"), "sends the pods' traffic between servers unencrypted; remove it "+
			"unless you trust their network", "encryption.enabled"))
	}
	if c.Provider == config.ProviderUpCloud {
		rules = append(rules, warn(isOn, "lets pods reach the servers' metadata service; remove it", "bpf.masquerade"))
	}
	var w Warnings
	w.chart("cluster.cilium.chart", c.Cilium.Chart, rules)
	w.shortWait("cluster.cilium.timeout", c.Cilium.Timeout)
	return w
}

const (
	needsThatPart = "leaves out a part that the add-on cannot work without; remove it"
	trustsAnyone  = "lets any client claim any address, which defeats allow-lists and logs; trust only your proxies"
)

var metalLBValues = []rule{warn(isOff, needsThatPart, "controller.enabled", "speaker.enabled", "crds.enabled")}

var certManagerValues = []rule{
	warn(isOff, needsThatPart, "crds.enabled", "cainjector.enabled"),
	warn(is("0"), needsThatPart, "replicaCount", "webhook.replicaCount"),
	warn(isOn, "is refused by the chart beside crds.enabled, which Slipway sets; remove it", "installCRDs"),
	warn(isOff, "deletes every Certificate when cert-manager is turned off; remove it", "crds.keep"),
}

var fluxValues = []rule{
	warn(isOff, needsThatPart, "installCRDs", "sourceController.create", "kustomizeController.create"),
}

var traefikValues = []rule{
	warn(isOn, "serves Traefik's API and dashboard without a login; remove it", "api.insecure"),
	warn(isOn, trustsAnyone, "ports.web.forwardedHeaders.insecure", "ports.websecure.forwardedHeaders.insecure",
		"ports.web.proxyProtocol.insecure", "ports.websecure.proxyProtocol.insecure"),
	warn(lists("0.0.0.0/0", "::/0"), trustsAnyone,
		"ports.web.forwardedHeaders.trustedIPs", "ports.websecure.forwardedHeaders.trustedIPs",
		"ports.web.proxyProtocol.trustedIPs", "ports.websecure.proxyProtocol.trustedIPs"),
	warn(hasInsecureFlag, "has a flag that serves the API without a login, or trusts any client; remove that",
		"additionalArguments"),
	warn(isOff, needsThatPart, "deployment.enabled", "rbac.enabled"),
	warn(is("0"), needsThatPart, "deployment.replicas"),
	warn(isOff, "leaves every Ingress unserved; remove it", "providers.kubernetesIngress.enabled"),
	warn(isOn, "is refused in the ingress's namespace, which enforces restricted pod security; remove it", "hostNetwork"),
	warn(isNot("0", "null"), "is refused in the ingress's namespace, which enforces restricted pod security; remove it",
		"ports.web.hostPort", "ports.websecure.hostPort"),
	warn(isOn, "makes an IngressClass beside Slipway's own; use ingress.className", "ingressClass.enabled"),
}

func hasInsecureFlag(flags string) bool {
	for flag := range strings.SplitSeq(flags, ",") {
		if strings.HasSuffix(strings.TrimSuffix(flag, "=true"), ".insecure") && !strings.Contains(flag, ".otlp.") {
			return true
		}
	}
	return false
}

var nginxEntries = []rule{
	warn(isOn, "lets whoever may write an Ingress read every Secret of the cluster; remove it",
		"allow-snippet-annotations"),
	warn(lists("0.0.0.0/0", "::/0"), trustsAnyone, "proxy-real-ip-cidr"),
	warn(hasOldTLS, "allows a broken version of TLS; use TLSv1.2 TLSv1.3", "ssl-protocols"),
}

func hasOldTLS(protocols string) bool {
	return lists("SSLv2", "SSLv3", "TLSv1", "TLSv1.1")(strings.ReplaceAll(protocols, " ", ","))
}
