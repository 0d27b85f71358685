package kubespray_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/kubespray"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// convert imports a file, and reads the result as a stack file.
func convert(t *testing.T, path string) (stack *config.Stack, notes string) {
	t.Helper()
	imported, err := kubespray.Import(path)
	require.NoError(t, err)
	assert.NotContains(t, imported.YAML, "planted")
	// The import leaves a VPN tunnel's key for the user to set.
	withKey := strings.Replace(imported.YAML, "remoteAddress:", "psk: {secure: x}\n                remoteAddress:", 1)
	file, err := config.ReadStackFile(write(t, withKey))
	require.NoError(t, err, imported.YAML)
	stack, err = file.Stack()
	require.NoError(t, err, imported.YAML)
	return stack, strings.Join(imported.Notes, "\n")
}

// The files have every setting that those releases of Kubespray ask their users for.
func TestFilesOfOldAndNewReleases(t *testing.T) {
	for release, first := range map[string]string{"2.20": "master-0", "2.28": "control-plane-0"} {
		stack, notes := convert(t, "testdata/"+release+".tfvars")
		assert.Equal(t, "1.36", stack.Cluster.Version)
		assert.Equal(t, []string{first}, stack.UpCloud.Pools["control"].Names)
		assert.Equal(t, []string{"worker-0", "worker-1", "worker-2"}, stack.UpCloud.Pools["workers"].Names)
		for _, note := range []string{
			"adopts no running server",
			"placeholder: ssh_public_keys[1]",
			"unsafe: master_allowed_remote_ips[0]",
			"unsafe: firewall_enabled",
			"inventory_file",
		} {
			assert.Contains(t, notes, note)
		}
		assert.NotContains(t, notes, "not a setting that Slipway knows")
	}
}

const full = `
zone = "de-fra1" # a comment
UPCLOUD_PASSWORD = "planted"
gateway_vpn_psks = {a = {psk = "planted"}}
future = {setting = 1}
machines = {
  cp = {node_type = "master", plan = "2xCPU-4GB", cpu = 2, disk_size = 30, additional_disks = {}}
  Db_1 = {node_type = "worker", cpu = "4", mem = "8192", disk_size = 30,
    additional_disks = {wal = {size = 5, tier = "hdd"}}}
  jump = {node_type = "bastion", plan = "1xCPU-1GB"}
}
server_groups = {old = {servers = ["Db_1"], anti_affinity = true}}
master_allowed_remote_ips = [{start_address = "192.0.2.1", end_address = "192.0.2.9"}]
k8s_allowed_remote_ips = [{start_address = "192.0.2.1", end_address = "192.0.2.1"}]
worker_allowed_ports = [{protocol = "udp", port_range_min = 500, port_range_max = 501,
  start_address = "192.0.2.1", end_address = "192.0.2.1"}]
loadbalancer_enabled = true
loadbalancers = {
  api = {port = 6443, backend_servers = ["cp"]}
  web = {port = 80, target_port = 30080, proxy_protocol = true, allow_internal_frontend = true,
    backend_servers = ["Db_1"]}
}
router_enable = true
static_routes = {lab = {route = "10.9.0.0/16", nexthop = "172.16.0.9"}}
gateways = {office = {features = ["vpn"], connections = {main = {
  type = "ipsec"
  remote_routes = {them = {type = "static", static_network = "10.8.0.0/16"}}
  tunnels = {one = {remote_address = "192.0.2.5",
    ipsec_properties = {dpd_delay = 10, phase1_dh_group_numbers = ["14"]}}}
}}}}
`

func TestEverySettingIsCarriedOrNamed(t *testing.T) {
	stack, notes := convert(t, write(t, full))
	u := stack.UpCloud
	assert.Equal(t, config.Disk{Size: 5, Tier: "hdd"}, u.Pools["workers"].Disks["wal"])
	assert.Equal(t, "yes", u.ServerGroups[u.Pools["workers"].ServerGroup])
	assert.Equal(t, config.Frontend{
		Port:          80,
		TargetPort:    30080,
		To:            []string{"db-1"},
		Public:        new(true),
		Internal:      true,
		ProxyProtocol: true,
	}, u.LoadBalancer.Frontends["web"])
	assert.Equal(t, []int{14}, u.Gateways["office"].Connections["main"].Tunnels["one"].Phase1.DHGroups)
	assert.Equal(t, []string{"192.0.2.1-192.0.2.9"}, stack.Firewall.APIAllow)
	assert.Equal(t, "500-501", stack.Firewall.Ports[0].Ports)
	for _, note := range []string{
		"not carried over: future.setting",
		"not carried over: machines.jump",
		"not carried over: machines.cp.cpu",
		"not carried over: loadbalancers.api",
		"not carried over: gateway_vpn_psks",
		"changed: machines.Db_1: is named db-1",
		"to do: upcloud.gateways.office.connections.main.tunnels.one.psk",
	} {
		assert.Contains(t, notes, note)
	}
	windows, _ := convert(t, write(t, "\ufeff"+strings.ReplaceAll(full, "\n", "\r\n")))
	assert.Equal(t, stack, windows)
}

func TestJSON(t *testing.T) {
	stack, _ := convert(t, write(t, `{"zone": "fi-hel1", "use_public_ips": false,
		"machines": {"a": {"node_type": "master", "plan": "P"}},
		"master_allowed_remote_ips": [{"start_address": "192.0.2.1", "end_address": "192.0.2.1"}],
		"bastion_allowed_remote_ips": [{"start_address": "192.0.2.2", "end_address": "192.0.2.2"}]}`))
	assert.Equal(t, config.AccessPrivate, stack.UpCloud.Access)
	assert.Equal(t, []string{"192.0.2.2/32"}, stack.Firewall.SSHAllow)
}

func TestBadFiles(t *testing.T) {
	for text, message := range map[string]string{
		`zone = "a"`:       "has no machines",
		"machines = {\n":   "file:2",
		"machines = var.x": "Variables not allowed",
	} {
		_, err := kubespray.Import(write(t, text))
		assert.ErrorContains(t, err, message)
	}
}
