package config

import (
	"cmp"
	"reflect"
)

// Namespace is the prefix of every key in a stack file.
const Namespace = "slipway"

// Limits on input. Anything past them is refused before it is processed.
const (
	MaxNodes     = 1000
	MaxFileBytes = 1 << 20
)

// Stack is the whole configuration of one stack.
type Stack struct {
	// The Kubernetes cluster.
	Cluster Cluster `json:"cluster"`
	// The network and servers of the upcloud and uks providers.
	UpCloud *UpCloud `json:"upcloud"`
	// Who may connect to the servers and the Kubernetes API, on the upcloud and uks providers.
	Firewall *Firewall `json:"firewall"`
	// cert-manager, which issues and renews certificates.
	CertManager CertManager `json:"certManager"`
	// The ingress controller, which routes HTTP, TCP and UDP traffic to Services.
	Ingress Ingress `json:"ingress"`
	// A Cloudflare Tunnel, which publishes Services without opening an inbound port.
	Tunnel Tunnel `json:"tunnel"`
	// Flux, which applies what a Git repository holds.
	GitOps GitOps `json:"gitops"`
	// Your own folders of manifests, by name.
	Addons map[string]Addon `json:"addons" keys:"name"`
	// Snapshots of etcd, on the upcloud, hosts and cloud providers.
	Backup Backup `json:"backup"`
	// Where charts and images come from, for a network without internet access.
	Charts Charts `json:"charts"`
}

// related describes the stack to the rules between its sections.
func (s *Stack) related() Related {
	return Related{
		Cluster:  &s.Cluster,
		UpCloud:  s.UpCloud,
		Firewall: s.Firewall,
		Ingress:  &s.Ingress,
		Tunnel:   s.Tunnel.On(),
	}
}

// defaults runs before any section is resolved, so it resolves copies for the rules to read.
func (s *Stack) defaults() {
	related := s.related()
	related.defaultCluster(&s.Cluster)
	related.Cluster = new(withDefaults(s.Cluster))
	if !related.provider().OnUpCloud() {
		return
	}
	s.Firewall = cmp.Or(s.Firewall, &Firewall{})
	upCloud := *cmp.Or(s.UpCloud, &UpCloud{})
	related.defaultUpCloud(&upCloud)
	s.UpCloud = &upCloud

	related.UpCloud = new(withDefaults(upCloud))
	related.defaultIngress(&s.Ingress)
}

func (s *Stack) check(root report) {
	related := s.related()
	if provider := s.Cluster.Provider; provider.OnUpCloud() {
		related.checkUpCloud(root)
		s.Firewall.checkAgainst(root.at("firewall"), *s.UpCloud, provider)
	} else if s.Firewall != nil && !root.at("cluster").at("provider").failed() {
		refuseForProvider(root.at("firewall"), provider)
	}
	related.placeCluster(root, &s.Cluster)
	related.checkBackup(root, &s.Backup)
	related.checkCertManager(root, &s.CertManager)
	related.checkIngress(root, &s.Ingress)
	related.checkTunnel(root, &s.Tunnel)
	related.checkGitOps(root, &s.GitOps)
	related.checkAddons(root, s.Addons)
}

// Deployable reports what a valid stack still needs for `up`: real addresses and secrets in place of examples, and
// credentials.
func (s *Stack) Deployable() error {
	root := newReport("")
	s.related().checkDeployable(root)
	findPlaceholderSecrets(root, reflect.ValueOf(s))
	return root.err()
}

// CheckPassphrase refuses to keep a real cluster's credentials under [PublicPassphrase].
func (s *Stack) CheckPassphrase(passphrase string) error {
	return checkPassphrase(s.Cluster.Provider, passphrase)
}

// Resolve returns a copy of one section with its defaults applied. Its error is the [Problems] in that section, whose
// paths start with path. See [Related] for the rules between sections.
func Resolve[T any](path string, section T) (T, error) {
	r := newReport(path)
	complete(r, &section)
	return section, r.err()
}

// isOn reads an optional switch whose default has been applied.
func isOn(b *bool) bool { return b != nil && *b }
