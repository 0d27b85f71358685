package advice

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// CertManager looks at the certManager section.
func CertManager(c config.CertManager) Warnings {
	if !c.On() {
		return nil
	}
	var w Warnings
	w.chart("certManager.chart", c.Chart, certManagerValues)
	w.shortWait("certManager.timeout", c.Timeout)
	if c.ACME == nil {
		return w
	}
	w.straySpace("certManager.acme.keyID", c.ACME.KeyID)
	w.certificate("certManager.acme.caBundle", c.ACME.CABundle, "")
	w.usedByPods("certManager.acme.server", c.ACME.Server)
	if server, err := url.Parse(c.ACME.Server); err == nil && server.Host != "" && strings.Trim(server.Path, "/") == "" {
		w.addf("certManager.acme.server", "has no path; give the URL of the directory, which often ends in /directory")
	}
	needsBinding := bindingHosts.MatchString(hostOf(c.ACME.Server))
	if needsBinding && c.ACME.KeyID == "" {
		w.addf("certManager.acme.keyID", "is not set, and this server takes no account without it; set it and hmacKey")
	}
	return w
}

// bindingHosts matches the ACME servers that are known to demand an external account binding.
var bindingHosts = regexp.MustCompile(`(\.zerossl\.com|\.pki\.goog|\.sectigo\.com|\.ssl\.com)$`)

// usedByPods warns of a server that a pod would look for in itself.
func (w *Warnings) usedByPods(path, address string) {
	if host := hostOf(address); isLoopback(host) {
		w.addf(path, "%s is the pod's own address, not this machine's; use one that pods reach", host)
	}
}

var (
	// browserPath matches the path of a page that shows a folder or a file of a repository.
	browserPath = regexp.MustCompile(`^https?://[^/]+/[^/]+/.+/(tree|blob|src/branch)/`)
	// secretName matches the names that people give to variables with a secret.
	secretName = regexp.MustCompile(`(?i)(^|_)(password|passwd|token|api_?key|(secret|private)_(access_)?key)$`)
)

// GitOps looks at the gitops section.
func GitOps(g config.GitOps) Warnings {
	var w Warnings
	for name, value := range g.Variables {
		if value != "" && secretName.MatchString(name) {
			w.addf("gitops.variables."+name, "is named like a secret, but variables are stored in plain text; "+
				"use gitops.secrets, or SOPS")
		}
	}
	if !g.On() {
		return w
	}
	w.usedByPods("gitops.url", g.URL)
	w.unencrypted("gitops.url", g.URL, "have Flux apply their own manifests")
	if browserPath.MatchString(g.URL) {
		w.addf("gitops.url", "is that of a web page; use the repository's own, and set branch and path")
	}
	for path, name := range map[string]string{"gitops.branch": g.Branch, "gitops.tag": g.Tag} {
		if strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "origin/") || name == "HEAD" {
			w.addf(path, "%q is probably not a name that the server has; write one such as main or v1.2.0", name)
		}
	}
	if strings.HasSuffix(g.Path, ".yaml") || strings.HasSuffix(g.Path, ".yml") {
		w.addf("gitops.path", "%q is a file, and Flux applies a folder; name that", g.Path)
	}
	w.straySpace("gitops.username", g.Username)
	w.chart("gitops.chart", g.Chart, fluxValues)
	w.shortWait("gitops.timeout", g.Timeout)
	return w
}
