package config

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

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
	// Runs a controller that approves the kubelets' serving certificates. Turn it off only if you run your own: without
	// one, logs, exec and metrics do not work.
	Approver *bool `json:"approver" default:"true"`
	// The version of containerd, in quotes. A minor alone means its newest patch that this release of Slipway knows.
	// Changing it drains each node in turn.
	Containerd string `json:"containerd" default:"2.3" format:"containerd"`
	// The version of runc, written like that of containerd. Changing it drains each node in turn.
	Runc string `json:"runc" default:"1.5" format:"runc"`
	// Where nodes download Kubernetes, containerd and their tools.
	Downloads Downloads `json:"downloads"`
	// The names of kubeadm's preflight checks that are allowed to fail, such as NumCPU.
	IgnorePreflightErrors []string `json:"ignorePreflightErrors" format:"word"`
	// Change this value to update each node's operating system packages and reboot it, in turn. Any text without spaces
	// will do, such as today's date in quotes.
	OSUpdates string `json:"osUpdates" format:"word"`
	// How many workers may be out of service at once during an update. Control planes are always updated one at a time.
	MaxUnavailable int `json:"maxUnavailable" default:"1" min:"1" max:"1000"`
	// How long draining one node may take.
	DrainTimeout time.Duration `json:"drainTimeout" default:"10m"`
	// How long one step on a host may take. A host that does not answer for a twentieth of this time (30 seconds by
	// default) counts as down.
	Timeout time.Duration `json:"timeout" default:"10m"`
	// How many days the control planes' certificates are valid. They are renewed once half of that time has passed.
	CertificateDays int `json:"certificateDays" default:"365" min:"14" max:"3650"`
	// How many days the kubeconfig is valid. Once half of that time has passed, the next `up` issues a new one.
	KubeconfigDays int `json:"kubeconfigDays" default:"365" min:"1" max:"3650"`
}

// AuditLog configures /var/log/kubernetes/audit.log on each control plane.
type AuditLog struct {
	// Turns it on or off.
	Enabled bool `json:"enabled"`
	// The text of an audit Policy. The default one records who did what, but not the objects' content.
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
	// The prefix of those user and group names in role bindings. It keeps them apart from Kubernetes' own names.
	Prefix string `json:"prefix" default:"oidc:" format:"trimmed"`
	// The PEM certificate of the provider's CA, if it is a private one.
	CACertificate string `json:"caCertificate" format:"certificate"`
}

// Downloads overrides where Kubernetes, containerd and their tools come from.
type Downloads struct {
	// A web server to download from. It must serve each file under its original host and path, as in
	// MIRROR/dl.k8s.io/release/...
	Mirror string `json:"mirror" format:"mirrorURL"`
	// SHA-256 checksums of files that Slipway does not know, or that you built. Each key is the file's original URL
	// without https://.
	Checksums map[string]string `json:"checksums" format:"sha256"`
}

// Approves tells whether resolved settings ask for the approver.
func (k Kubeadm) Approves() bool { return isOn(k.Approver) }

// Checksum returns the SHA-256 that the file at a path must have, or "" if none is known.
func (d Downloads) Checksum(path string) string {
	return cmp.Or(d.Checksums[path], downloads.Checksum(path))
}

// reservedFlags are the flags that could cut Slipway or the nodes off from the cluster, if a stack changed them.
var reservedFlags = []string{
	"advertise-address",
	"client-ca-file",
	"cluster-cidr",
	"config",
	"enable-bootstrap-token-auth",
	"encryption-provider-config",
	"etcd-servers",
	"healthz-port",
	"hostname-override",
	"kubeconfig",
	"node-ip",
	"provider-id",
	"secure-port",
	"service-cluster-ip-range",
}

func checkFlags(r report, flags map[string]string, alsoReserved ...string) {
	for name, value := range flags {
		if slices.Contains(reservedFlags, name) || slices.Contains(alsoReserved, name) {
			r.at(name).addf("is a flag that the cluster depends on; remove it")
		} else if value == "" {
			r.at(name).addf(`has no value; write one, such as "true"`)
		}
	}
}

func (k *Kubeadm) check(r report) {
	checkFlags(r.at("apiServerArgs"), k.APIServerArgs, "anonymous-auth")
	checkFlags(r.at("controllerManagerArgs"), k.ControllerManagerArgs)
	checkFlags(r.at("schedulerArgs"), k.SchedulerArgs)
	checkFlags(r.at("kubeletArgs"), k.KubeletArgs)

	modes, setsModes := k.APIServerArgs["authorization-mode"]
	keepsAccess := strings.Contains(modes, "Node") && strings.Contains(modes, "RBAC")
	if setsModes && !keepsAccess {
		r.at("apiServerArgs").at("authorization-mode").addf(
			"%s would lock the nodes or Slipway out; keep Node and RBAC in it", show(modes))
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
	text = strings.ToLower(strings.TrimLeft(text, "-"))
	if !flagPattern.MatchString(text) {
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
	invalid := errors.New(
		"is not a mirror; write one such as https://files.example.com/kubernetes, without credentials or a query")
	mirror, ok := parseURL(text, "https", "http")
	if !ok || mirror.User != nil || mirror.RawQuery != "" || mirror.Fragment != "" {
		return "", invalid
	}
	return strings.TrimRight(mirror.String(), "/"), nil
}
