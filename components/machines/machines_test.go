package machines_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// run registers Machines with one control plane, and more keys of the upcloud section.
func run(t *testing.T, more string) plantest.Result {
	t.Helper()
	var settings config.UpCloud
	text := "{zone: fi-hel2, pools: {c: {role: control-plane, plan: 2xCPU-4GB}}, " + more + "}"
	require.NoError(t, yaml.Unmarshal([]byte(text), &settings))
	return plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		_, err := machines.New(ctx, "m", &machines.Args{Settings: settings})
		return err
	})
}

// vpn is a gateway with one tunnel, which takes more keys.
func vpn(features, tunnel string) string {
	return "gateways: {g: {features: [" + features + "], connections: {c: {remoteRoutes: {desks: 10.60.0.0/16}, " +
		"localRoutes: {nodes: 172.16.0.0/20}, tunnels: {t: {psk: some_long_key, " + tunnel + "}}}}}}"
}

const (
	peer     = "remoteAddress: 198.18.0.1"
	peerings = "peerings: {p: 03a30756-eac1-42dc-857e-27def01f8d72}"
)

func TestDHCPHandsOutTheRoutersRoutes(t *testing.T) {
	type population struct {
		Enabled             bool
		FilterByDestination []string
	}
	type network struct {
		IPNetwork struct {
			DHCPRoutesConfiguration struct{ EffectiveRoutesAutoPopulation population }
		}
	}
	const lab = "lab: {route: 10.50.0.0/16, nextHop: 172.16.0.9}"
	const all = "all: {route: 0.0.0.0/0, nextHop: 172.16.0.9}"
	onlyLab := population{Enabled: true, FilterByDestination: []string{"10.50.0.0/16"}}
	for name, c := range map[string]struct {
		settings string
		want     population
	}{
		"only NAT":        {"access: private", population{}},
		"no routes":       {"access: public", population{}},
		"a static route":  {"access: public, staticRoutes: {" + lab + "}", population{Enabled: true}},
		"a VPN":           {"access: public, " + vpn("vpn", peer), population{Enabled: true}},
		"a peering":       {"access: public, " + peerings, population{Enabled: true}},
		"for the bastion": {vpn("vpn", peer), population{Enabled: true}},
		"not NAT's":       {"access: public, " + vpn("nat, vpn", peer), population{true, []string{"10.60.0.0/16"}}},
		"no default one":  {"access: public, staticRoutes: {" + lab + ", " + all + "}", onlyLab},
	} {
		got := plantest.Inputs[network](run(t, c.settings), "Network", "m-network")
		assert.Equal(t, c.want, got.IPNetwork.DHCPRoutesConfiguration.EffectiveRoutesAutoPopulation, name)
	}
}

func TestATunnelAlwaysSendsItsProposals(t *testing.T) {
	type tunnel struct {
		IPsecProperties struct {
			Phase1Algorithms, Phase2Algorithms, Phase1IntegrityAlgorithms, Phase2IntegrityAlgorithms []string
			Phase1DHGroupNumbers, Phase2DHGroupNumbers                                               []int
		}
	}
	r := run(t, vpn("vpn", peer+", phase2: {algorithms: [aes256gcm16]}"))
	got := plantest.Inputs[tunnel](r, "GatewayConnectionTunnel", "m-g.c.t").IPsecProperties
	assert.Equal(t, []string{"aes128", "aes256", "aes128gcm128", "aes256gcm128"}, got.Phase1Algorithms)
	assert.Equal(t, []string{"aes256gcm16"}, got.Phase2Algorithms)
	for _, list := range [][]string{got.Phase1IntegrityAlgorithms, got.Phase2IntegrityAlgorithms} {
		assert.Equal(t, []string{"sha256", "sha384", "sha512"}, list)
	}
	for _, list := range [][]int{got.Phase1DHGroupNumbers, got.Phase2DHGroupNumbers} {
		assert.Equal(t, []int{14, 16, 18, 19, 20, 21}, list)
	}
}

func TestANewKeyReplacesTheTunnel(t *testing.T) {
	tunnel := run(t, vpn("vpn", peer)).Get("GatewayConnectionTunnel", "m-g.c.t")
	assert.Equal(t, []string{"ipsecAuthPsk"}, tunnel.Options.ReplaceOnChanges)
}

func TestTheHealthCheckOfTheAPI(t *testing.T) {
	type backend struct {
		Properties struct{ HealthCheckType, HealthCheckURL string }
	}
	usual := plantest.Inputs[backend](run(t, ""), "LoadbalancerBackend", "m-api").Properties
	assert.Equal(t, "http", usual.HealthCheckType)
	assert.Equal(t, "https://:6443/readyz", usual.HealthCheckURL)
	withTCP := run(t, "loadBalancer: {apiHealthCheck: tcp}")
	plain := plantest.Inputs[backend](withTCP, "LoadbalancerBackend", "m-api").Properties
	assert.Equal(t, "tcp", plain.HealthCheckType)
}

func TestPlaceholdersAreNamed(t *testing.T) {
	assert.Empty(t, run(t, "dnsServers: [198.18.0.53], "+peerings+", "+vpn("vpn", peer)).Warnings)
	for settings, path := range map[string]string{
		"dnsServers: [192.0.2.53]":                            "upcloud.dnsServers",
		"peerings: {p: 03000000-0000-4000-8000-000000000001}": "upcloud.peerings.p",
		vpn("vpn", "remoteAddress: 198.51.100.1"):             "upcloud.gateways.g.connections.c.tunnels.t.remoteAddress",
	} {
		warnings := strings.Join(run(t, settings).Warnings, "\n")
		assert.Regexp(t, "^"+path+": .* is an example .*`up` refuses it", warnings)
	}
}

// bootBastion runs the bastion's user data with a folder for /etc, and with shell functions for the commands that
// would change this machine. It returns that folder and the calls of those commands.
func bootBastion(t *testing.T, networkctl string) (etc, calls string) {
	t.Helper()
	etc = t.TempDir()
	script := plantest.Inputs[struct{ UserData string }](run(t, ""), "Server", "m-bastion").UserData
	commands := `ip() { echo "ip $*" >&2; echo '3: eth1 inet 172.16.0.2/20'; }
systemctl() { echo "systemctl $*" >&2; }
networkctl() { ` + networkctl + "; }\n"
	script = commands + strings.ReplaceAll(script, "/etc/", etc+"/")
	out, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "ip route del default dev eth1")
	assert.FileExists(t, filepath.Join(etc, "systemd/resolved.conf.d/slipway.conf"))
	return etc, string(out)
}

func TestTheBastionKeepsOtherRoutesUnderNetworkd(t *testing.T) {
	etc, calls := bootBastion(t, "echo '  Network File: /run/systemd/network/10-eth1.network'")
	settings, err := os.ReadFile(filepath.Join(etc, "systemd/network/10-eth1.network.d/prefer-public.conf"))
	require.NoError(t, err)
	assert.Equal(t, "[DHCPv4]\nRouteMetric=4096\n", string(settings))
	assert.NotContains(t, calls, "systemctl enable")
}

func TestTheBastionNeedsNoNetworkd(t *testing.T) {
	for name, networkctl := range map[string]string{
		"it is not running":      "return 1",
		"it manages other links": "echo '  Network File: n/a'",
	} {
		t.Run(name, func(t *testing.T) {
			etc, calls := bootBastion(t, networkctl)
			assert.Contains(t, calls, "systemctl enable --now slipway-prefer-public.service")
			assert.FileExists(t, filepath.Join(etc, "systemd/system/slipway-prefer-public.service"))
			watcher, err := os.ReadFile(filepath.Join(etc, "slipway/prefer-public"))
			require.NoError(t, err)
			assert.Contains(t, string(watcher), `ip route del default dev "eth1"`)
		})
	}
}
