package config

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config/downloads"
)

// Kubeadm configures the Kubernetes that Slipway installs on servers.
type Kubeadm struct {
	// More names and addresses for the API server's certificate.
	ExtraSANs []string `json:"extraSANs" format:"san"`
	// More flags of the API server, by name without the dashes.
	APIServerArgs map[string]string `json:"apiServerArgs" keys:"flag"`
	// More flags of the controller manager.
	ControllerManagerArgs map[string]string `json:"controllerManagerArgs" keys:"flag"`
	// More flags of the scheduler.
	SchedulerArgs map[string]string `json:"schedulerArgs" keys:"flag"`
	// More flags of every kubelet. Changing them drains each node in turn.
	KubeletArgs map[string]string `json:"kubeletArgs" keys:"flag" format:"word"`
	// The API server's audit log.
	AuditLog AuditLog `json:"auditLog"`
	// Lets people log in through an OpenID Connect provider.
	OIDC *OIDC `json:"oidc"`
	// Runs the approver of the kubelets' serving certificates. Without one, logs, exec and metrics do not work.
	Approver *bool `json:"approver" default:"true"`
	// The release of containerd, in quotes. A minor alone means the newest patch that this Slipway knows. Changing it
	// drains each node in turn.
	Containerd string `json:"containerd" default:"2.3" format:"containerd"`
	// The release of runc, in the same way.
	Runc string `json:"runc" default:"1.5" format:"runc"`
	// Where nodes get their programs.
	Downloads Downloads `json:"downloads"`
	// Checks of kubeadm that may fail, such as NumCPU.
	IgnorePreflightErrors []string `json:"ignorePreflightErrors" format:"word"`
	// Any word, such as a date. Setting a new one updates the packages of each node and reboots it, in turn.
	OSUpdates string `json:"osUpdates" format:"word"`
	// How many workers may be out of service at once. Control planes go one at a time.
	MaxUnavailable int `json:"maxUnavailable" default:"1" min:"1" max:"1000"`
	// How long a node's pods may take to move.
	DrainTimeout time.Duration `json:"drainTimeout" default:"10m"`
	// How long one step on a host may take. A host counts as dead after a twentieth of it.
	Timeout time.Duration `json:"timeout" default:"10m"`
	// How many days the control planes' certificates last. They are renewed halfway.
	CertificateDays int `json:"certificateDays" default:"365" min:"14" max:"3650"`
	// How many days the kubeconfig lasts. The first `up` past halfway issues a new one.
	KubeconfigDays int `json:"kubeconfigDays" default:"365" min:"1" max:"3650"`
}

// AuditLog configures /var/log/kubernetes/audit.log on each control plane.
type AuditLog struct {
	// Turns it on or off.
	Enabled bool `json:"enabled"`
	// The text of an audit Policy. By default who did what, without the objects' content.
	Policy string `json:"policy" format:"auditPolicy"`
	// How many days to keep it, in at most ten files of 100 MB.
	Days int `json:"days" default:"30" min:"1" max:"3650"`
}

// OIDC names an OpenID Connect provider.
type OIDC struct {
	// The provider's URL.
	IssuerURL string `json:"issuerURL" format:"httpsURL" required:"the provider's HTTPS URL"`
	// The client that tokens must be issued for.
	ClientID string `json:"clientID" format:"trimmed" required:"the client's ID"`
	// The claim that holds the user's name.
	UsernameClaim string `json:"usernameClaim" default:"email" format:"trimmed"`
	// The claim that holds the user's groups.
	GroupsClaim string `json:"groupsClaim" default:"groups" format:"trimmed"`
	// What goes before those names in role bindings, so that none is taken for a system's.
	Prefix string `json:"prefix" default:"oidc:" format:"trimmed"`
	// The PEM certificate of the provider's CA, if it is a private one.
	CACertificate string `json:"caCertificate" format:"certificate"`
}

// Downloads overrides where Kubernetes, containerd and their tools come from.
type Downloads struct {
	// A web server that holds each file under its full address, as MIRROR/dl.k8s.io/release/...
	Mirror string `json:"mirror" format:"mirrorURL"`
	// SHA-256 by address without https://, for files that Slipway does not know or that you built.
	Checksums map[string]string `json:"checksums" format:"sha256"`
}

// Approves tells whether resolved settings ask for the approver.
func (k Kubeadm) Approves() bool { return isOn(k.Approver) }

// Checksum returns the SHA-256 that a path must have, or nothing.
func (d Downloads) Checksum(path string) string {
	return cmp.Or(d.Checksums[path], downloads.Checksum(path))
}

// ownFlags are those that would cut Slipway, or the nodes, off from the cluster.
var ownFlags = []string{
	"advertise-address", "secure-port", "etcd-servers", "encryption-provider-config", "service-cluster-ip-range", "cluster-cidr",
	"client-ca-file", "kubeconfig", "config", "node-ip", "hostname-override", "provider-id", "enable-bootstrap-token-auth", "healthz-port",
}

func (k *Kubeadm) check(r report) {
	for key, flags := range map[string]map[string]string{
		"apiServerArgs": k.APIServerArgs, "controllerManagerArgs": k.ControllerManagerArgs, "schedulerArgs": k.SchedulerArgs, "kubeletArgs": k.KubeletArgs,
	} {
		for name, value := range flags {
			if slices.Contains(ownFlags, name) || key == "apiServerArgs" && name == "anonymous-auth" {
				r.at(key).at(name).addf("is a flag that the cluster depends on; remove it")
			} else if value == "" {
				r.at(key).at(name).addf(`has no value; write one, such as "true"`)
			}
		}
	}
	if modes, set := k.APIServerArgs["authorization-mode"]; set && (!strings.Contains(modes, "Node") || !strings.Contains(modes, "RBAC")) {
		r.at("apiServerArgs").at("authorization-mode").addf("%s would lock the nodes or Slipway out; keep Node and RBAC in it", show(modes))
	}
	if k.AuditLog.Policy != "" && !k.AuditLog.Enabled {
		r.at("auditLog").at("policy").addf("is set, but the log is off; set enabled: true")
	}
}

var (
	flagPattern = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	wordPattern = regexp.MustCompile("^[^\\s\\pC'\"\\\\$`]+$")
)

func flagName(text string) (string, error) {
	if text = strings.ToLower(strings.TrimLeft(text, "-")); !flagPattern.MatchString(text) {
		return "", errors.New("is not a flag's name; write one such as max-pods")
	}
	return text, nil
}

func word(text string) (string, error) {
	if !wordPattern.MatchString(text) {
		return "", errors.New(`is not one word; leave out spaces, quotes, \ and $`)
	}
	return text, nil
}

func san(text string) (string, error) {
	if strings.HasPrefix(text, "*.") {
		return hostname(text)
	}
	return address(text)
}

func mirrorURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("is not a mirror; write one such as https://files.example.com/kubernetes, without credentials or a query")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func auditPolicy(text string) (string, error) {
	var policy struct {
		Kind  string
		Rules []struct{ Level string }
	}
	if text = cleanText(text); yaml.Unmarshal([]byte(text), &policy) != nil || policy.Kind != "Policy" || len(policy.Rules) == 0 {
		return "", errors.New("is not an audit policy; give YAML text with kind: Policy and rules")
	}
	return text + "\n", nil
}
