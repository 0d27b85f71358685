package config

import (
	"errors"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Related names the other sections that one section's defaults and checks depend on. For example, the ingress must
// expect the PROXY header that UpCloud's load balancer sends, and an ACME challenge needs the ingress.
//
// Each Resolve method does what [Resolve] does, and also applies those rules between sections. A stack file goes
// through the same rules, so settings written in Go give the same result and the same [Problems].
//
// Every field is optional. A rule is skipped when a section that it needs is nil.
type Related struct {
	// Cluster is the cluster's resolved settings.
	Cluster *Cluster
	// UpCloud is the resolved settings of the network and servers that the cluster runs on.
	UpCloud *UpCloud
	// Firewall is the settings of the firewall around those servers. They need not be resolved.
	Firewall *Firewall
	// Ingress is the settings of the platform's ingress. They need not be resolved.
	Ingress *Ingress
	// Tunnel tells that a Cloudflare Tunnel is on.
	Tunnel bool
	// NoEntry tells that nothing outside the cluster forwards to the node ports of the ingress being resolved, as
	// is the case for a second ingress.
	NoEntry bool
}

// ResolveUpCloud resolves the upcloud section. The load balancer follows Ingress and Tunnel, and the servers must
// suit Firewall and the provider of Cluster. No other field of Cluster is read.
func (rel Related) ResolveUpCloud(settings UpCloud) (UpCloud, error) {
	rel.defaultUpCloud(&settings)
	return resolveAndCheck("upcloud", settings, func(root report, settings *UpCloud) {
		rel.UpCloud = settings
		rel.checkUpCloud(root)
		if rel.Firewall != nil && rel.provider().OnUpCloud() {
			firewall := *rel.Firewall
			applyRules(root.at("firewall"), &firewall)
			firewall.checkAgainst(root.at("firewall"), *settings, rel.provider())
		}
	})
}

// ResolveCluster resolves the cluster section. The Gateway API follows Ingress. On the upcloud and uks providers the
// pools are those of UpCloud, whose network the cluster's own networks must stay clear of.
func (rel Related) ResolveCluster(settings Cluster) (Cluster, error) {
	rel.defaultCluster(&settings)
	return resolveAndCheck("cluster", settings, rel.placeCluster)
}

// ResolveBackup resolves the backup section, which must suit the provider of Cluster.
func (rel Related) ResolveBackup(settings Backup) (Backup, error) {
	return resolveAndCheck("backup", settings, rel.checkBackup)
}

// ResolveCertManager resolves the certManager section. An ACME account without a DNS token needs Ingress to be on.
func (rel Related) ResolveCertManager(settings CertManager) (CertManager, error) {
	return resolveAndCheck("certManager", settings, rel.checkCertManager)
}

// ResolveIngress resolves the ingress section. Its Service follows the load balancer of UpCloud, and it must suit
// Cluster and Tunnel.
func (rel Related) ResolveIngress(settings Ingress) (Ingress, error) {
	rel.defaultIngress(&settings)
	return resolveAndCheck("ingress", settings, rel.checkIngress)
}

// ResolveTunnel resolves the tunnel section, whose routes and namespace must suit Cluster and Ingress.
func (rel Related) ResolveTunnel(settings Tunnel) (Tunnel, error) {
	return resolveAndCheck("tunnel", settings, rel.checkTunnel)
}

// ResolveGitOps resolves the gitops section. Cluster must have a node that can run Flux.
func (rel Related) ResolveGitOps(settings GitOps) (GitOps, error) {
	return resolveAndCheck("gitops", settings, rel.checkGitOps)
}

// ResolveAddons resolves the addons section, names included. An add-on with a URL needs Ingress to be on.
func (rel Related) ResolveAddons(settings map[string]Addon) (map[string]Addon, error) {
	// The tag that checks the names needs a field to sit on.
	type section struct {
		Addons map[string]Addon `json:"addons" keys:"name"`
	}
	resolved, err := resolveAndCheck("", section{Addons: settings}, func(root report, s *section) {
		rel.checkAddons(root, s.Addons)
	})
	return resolved.Addons, err
}

// CheckDeployable reports what a preview tolerates but `up` does not: example addresses, missing credentials for
// the cluster's controllers, and a real cluster under [PublicPassphrase]. It returns nil in a preview and in a
// rehearsal.
func (rel Related) CheckDeployable(ctx *pulumi.Context) error {
	_, rehearsing := ctx.GetConfig(RehearsalKey)
	if ctx.DryRun() || rehearsing || rel.Cluster != nil && rel.Cluster.Rehearsal {
		return nil
	}
	root := newReport("")
	rel.checkDeployable(root)
	err := root.err()
	if rel.Cluster == nil || ctx.RunningWithMocks() {
		return err
	}
	return errors.Join(err, checkPassphrase(rel.provider(), os.Getenv("PULUMI_CONFIG_PASSPHRASE")))
}

// provider returns the cluster's provider, or "" when the cluster is not known.
func (rel Related) provider() Provider {
	if rel.Cluster == nil {
		return ""
	}
	return rel.Cluster.Provider
}

// ingressIsOff tells that the ingress is known, and turned off.
func (rel Related) ingressIsOff() bool { return rel.Ingress != nil && !rel.Ingress.On() }

// resolveAndCheck is [Resolve] with one more check. That check gets the report of the whole configuration, because
// it may blame another section.
func resolveAndCheck[T any](key string, section T, check func(root report, section *T)) (T, error) {
	root := newReport("")
	applyRules(root.child(key), &section)
	check(root, &section)
	tidy(&section)
	return section, root.err()
}

// withDefaults returns a section with its defaults applied, for another section's rule to read. It drops the
// section's problems, which are reported when that section itself is resolved.
func withDefaults[T any](section T) T {
	resolved, _ := Resolve("", section)
	return resolved
}
