package config

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"go4.org/netipx"
)

// CNI is the plugin that connects pods.
type CNI string

// The network plugins.
const (
	CNICilium  CNI = "cilium"
	CNIKindnet CNI = "kindnet"
	CNINone    CNI = "none"
)

// Cilium configures the Cilium network plugin, which also does kube-proxy's work.
type Cilium struct {
	// The path of a Flux HelmRelease file that gives the release's name, version and values. If gitops is on, Slipway
	// installs the release once and Flux manages it from then on.
	HelmRelease string `json:"helmRelease"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
	// How long to wait for its pods.
	Timeout time.Duration `json:"timeout" default:"10m"`
}

// MetalLB configures the addresses of LoadBalancer Services.
type MetalLB struct {
	// Turns it on or off. By default it is on for kind, and wherever addresses is set.
	Enabled *bool `json:"enabled"`
	// The addresses to give to Services, as CIDRs or as FIRST-LAST ranges. On kind, the default is 16 addresses of the
	// container network.
	Addresses []string `json:"addresses" format:"addressRange"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
	// How long to wait for its pods.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// MetricsServer configures metrics-server, which `kubectl top` and autoscaling need.
type MetricsServer struct {
	// Turns it on or off. By default it is on for kind, and for upcloud, hosts and cloud when the network plugin is
	// Cilium. Leave it off if the cluster already has one.
	Enabled *bool `json:"enabled"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
	// How long to wait for its pods.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// GatewayAPI configures the Gateway API's CRDs, which no chart installs. Slipway never deletes them.
type GatewayAPI struct {
	// Lets Traefik and cert-manager use the Gateway API. By default it is on when the ingress is Traefik.
	Enabled *bool `json:"enabled"`
	// Installs the CRDs. Turn this off if something else installs them.
	InstallCRDs *bool `json:"installCRDs" default:"true"`
	// The URL or path of standard-install.yaml. By default the file of that name in charts.dir, or else that of release
	// v1.6.1.
	Source string `json:"source"`
	// The SHA-256 of that file. To install another release, change it together with source.
	SHA256 string `json:"sha256" default:"24d931f22abd8e40c973264319ead7cfa09d0fb7716b7ab1ee2ff174cb063a73" format:"sha256"`
}

// On tells whether resolved settings are enabled.
func (m MetalLB) On() bool { return isOn(m.Enabled) }

// On tells whether resolved settings are enabled.
func (m MetricsServer) On() bool { return isOn(m.Enabled) }

// On tells whether resolved settings are enabled.
func (g GatewayAPI) On() bool { return isOn(g.Enabled) }

// Installs tells whether resolved settings ask for the CRDs.
func (g GatewayAPI) Installs() bool { return g.On() && isOn(g.InstallCRDs) }

func (c *Cluster) networkingDefaults() {
	onKind := c.Provider == ProviderKind
	if onKind || c.Provider.UsesKubeadm() {
		c.CNI = cmp.Or(c.CNI, CNICilium)
	}
	if c.Cilium != nil && c.Provider == ProviderSandbox {
		c.CNI = cmp.Or(c.CNI, CNICilium)
	}
	c.CNI = cmp.Or(c.CNI, CNINone)
	if c.CNI == CNICilium && c.Cilium == nil {
		c.Cilium = &Cilium{}
	}
	c.MetalLB.Enabled = cmp.Or(c.MetalLB.Enabled, new(onKind || len(c.MetalLB.Addresses) > 0))
	onServersWithNetwork := c.Provider.UsesKubeadm() && c.CNI == CNICilium
	c.MetricsServer.Enabled = cmp.Or(c.MetricsServer.Enabled, new(onKind || onServersWithNetwork))
}

func (c *Cluster) checkNetworking(r report) {
	switch {
	case c.CNI == CNIKindnet && c.Provider != ProviderKind:
		r.at("cni").addf("%q comes with kind alone; use cilium or none", c.CNI)
	case c.CNI == CNICilium && (c.Provider == ProviderExisting || c.Provider == ProviderUKS):
		r.at("cni").addf("%q would be installed over the existing cluster's own network; remove this key", c.CNI)
	case c.CNI != CNICilium && c.Cilium != nil && !r.at("cni").failed():
		r.at("cilium").addf("does not apply with cni %q; remove it or set cni: cilium", c.CNI)
	}
	if c.Cilium != nil && c.Cilium.HelmRelease != "" {
		if c.Cilium.Chart.Version != "" || len(c.Cilium.Chart.Values) > 0 {
			r.at("cilium").at("chart").addf("sets a version or values, which helmRelease decides; move them to that file")
		}
	}
	c.checkMetalLB(r.at("metallb"))
	for name, address := range c.DNSHosts {
		at := r.at("dnsHosts").at(name)
		if strings.HasPrefix(name, "*") {
			at.addf("a host entry cannot be a wildcard; list each name")
		} else if !address.IsValid() {
			at.addf("has no address; set one such as 192.0.2.10")
		}
	}
}

// parseAddressRange reads FIRST-LAST, a CIDR or one address. clean is the usual spelling, or "" for any other text.
func parseAddressRange(text string) (first, last netip.Addr, clean string) {
	if from, to, isRange := strings.Cut(text, "-"); isRange {
		first, _ = netip.ParseAddr(strings.TrimSpace(from))
		last, _ = netip.ParseAddr(strings.TrimSpace(to))
		if !first.IsValid() || first.BitLen() != last.BitLen() || last.Less(first) {
			return netip.Addr{}, netip.Addr{}, ""
		}
		return first, last, first.String() + "-" + last.String()
	}
	var network netip.Prefix
	if err := parsePrefix(text, &network); err != nil {
		return netip.Addr{}, netip.Addr{}, ""
	}
	return network.Addr(), netipx.PrefixLastIP(network), network.String()
}

func addressRange(text string) (string, error) {
	if _, _, clean := parseAddressRange(text); clean != "" {
		return clean, nil
	}
	return "", errors.New("is not a range of addresses; write 192.0.2.0/28 or 192.0.2.10-192.0.2.20")
}

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func checksum(text string) (string, error) {
	text = strings.TrimPrefix(strings.ToLower(text), "sha256:")
	if !sha256Pattern.MatchString(text) {
		return "", errors.New("is not a SHA-256; write the 64 hex digits that sha256sum prints")
	}
	return text, nil
}
