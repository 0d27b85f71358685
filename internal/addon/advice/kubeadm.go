package advice

import (
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

const kubeadmPath = "cluster.kubeadm."

func (w *Warnings) kubeadm(c config.Cluster) {
	settings := c.Kubeadm
	w.flags(c)
	if settings.OIDC != nil {
		w.oidc(*settings.OIDC)
	}
	if recordsSecrets(settings.AuditLog.Policy) {
		w.addf(kubeadmPath+"auditLog.policy", "writes the content of Secrets to the log; "+
			"put a rule first that gives them the level Metadata")
	}
	if !settings.Approves() && c.MetricsServer.On() {
		w.addf(kubeadmPath+"approver", "is off, so logs and exec fail, and `up` times out on metrics-server, "+
			"until an approver of your own runs; remove this key if you have none")
	}
	if ignores(*settings, "all") {
		w.addf(kubeadmPath+"ignorePreflightErrors", "has all, which lets a host join that cannot run Kubernetes; "+
			"name the checks that may fail")
	}
	nodes := c.Nodes()
	workers := len(nodes) - config.CountControlPlanes(nodes)
	if workers > 1 && settings.MaxUnavailable >= workers {
		w.addf(kubeadmPath+"maxUnavailable", "%d lets an update take all %d workers out of service at once; use fewer",
			settings.MaxUnavailable, workers)
	}
	if settings.Timeout < time.Minute {
		w.addf(kubeadmPath+"timeout", "%s is too short to install a node; use some minutes", settings.Timeout)
	}
	w.shortWait(kubeadmPath+"drainTimeout", settings.DrainTimeout)
	w.usedByNodes(kubeadmPath+"downloads.mirror", settings.Downloads.Mirror)
	for file := range settings.Downloads.Checksums {
		if _, rest, hasScheme := strings.Cut(file, "://"); hasScheme {
			w.addf(kubeadmPath+"downloads.checksums", "the entry for %.80q is never used; leave out its scheme", rest)
		}
	}
}

// ignores tells whether one of kubeadm's preflight checks is allowed to fail.
func ignores(settings config.Kubeadm, check string) bool {
	return slices.ContainsFunc(settings.IgnorePreflightErrors, func(name string) bool {
		return strings.EqualFold(name, check) || strings.EqualFold(name, "all")
	})
}

func (w *Warnings) oidc(oidc config.OIDC) {
	const path = kubeadmPath + "oidc."
	w.usedByNodes(path+"issuerURL", oidc.IssuerURL)
	if strings.Contains(oidc.IssuerURL, "/.well-known/") || strings.ContainsAny(oidc.IssuerURL, "?#") {
		w.addf(path+"issuerURL", "must be the issuer as tokens name it; leave out /.well-known/ and any query")
	}
	if strings.HasPrefix(oidc.Prefix, "system:") {
		w.addf(path+"prefix", "%q lets the provider name Kubernetes' own groups, such as system:masters; use oidc:",
			oidc.Prefix)
	}
}

// auditRule has the fields of a policy's rule that decide whether it records Secrets.
type auditRule struct {
	Level                                string
	Users, UserGroups, Verbs, Namespaces []string
	NonResourceURLs                      []string
	Resources                            []auditResources
}

type auditResources struct {
	Group     string
	Resources []string
}

// recordsSecrets tells whether a policy logs the body of a request for a Secret. The first rule that matches decides.
func recordsSecrets(text string) bool {
	var policy struct{ Rules []auditRule }
	if err := yaml.Unmarshal([]byte(text), &policy); err != nil {
		return false
	}
	for _, rule := range policy.Rules {
		coversAll := len(rule.Resources)+len(rule.NonResourceURLs) == 0
		if !coversAll && !slices.ContainsFunc(rule.Resources, auditResources.includeSecrets) {
			continue
		}
		if strings.HasPrefix(rule.Level, "Request") {
			return true
		}
		if len(rule.Users)+len(rule.UserGroups)+len(rule.Verbs)+len(rule.Namespaces) == 0 {
			return false
		}
	}
	return false
}

func (a auditResources) includeSecrets() bool {
	isListed := len(a.Resources) == 0 || slices.Contains(a.Resources, "secrets") || slices.Contains(a.Resources, "*")
	return a.Group == "" && isListed
}
