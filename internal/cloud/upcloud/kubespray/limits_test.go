package kubespray_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/kubespray"
)

// allowLists holds what a converted file needs besides its machines.
const allowLists = `zone = "fi-hel1"
master_allowed_remote_ips = [{start_address = "192.0.2.1", end_address = "192.0.2.1"}]
k8s_allowed_remote_ips = [{start_address = "192.0.2.1", end_address = "192.0.2.1"}]
`

func TestAFilePastALimitIsRefused(t *testing.T) {
	for text, limit := range map[string]string{
		"a = " + strings.Repeat("[", 100_000):      "32 levels",
		`{"a": ` + strings.Repeat("[", 100_000):    "32 levels",
		"a = " + strings.Repeat(`"${`, 50_000):     "32 levels",
		"a = " + strings.Repeat("!", 100_000):      "1000 operators",
		"# a\rb = 1\r":                             "line feeds",
		"a = 1e999999999":                          "exponent of 99",
		`{"a": 1e999999999}`:                       "exponent of 99",
		`a = "1e999999999" + 1`:                    "exponent of 99",
		"a = 1\n" + strings.Repeat("#\n", 200_000): "256 KB",
		"a = 1\nb\u00a0= 2":                        "file:2: it has a no-break space",
	} {
		_, err := kubespray.Import(write(t, text))
		assert.ErrorContains(t, err, limit)
	}
	stack, _ := convert(t, write(t, allowLists+`machines = {a = {node_type = "master", cpu = 2, mem = (4 * 1024)}}`))
	assert.Equal(t, 4096, stack.UpCloud.Pools["control"].Memory)
}

func TestExpressionsThatGrowPastTheLimitAreRefused(t *testing.T) {
	// repeated feeds each result to the next step, as v.
	repeated := func(first, step string, times int) string {
		return strings.Repeat("[for v in ", times) + "[" + first + "]" + strings.Repeat(" : "+step+"]", times)
	}
	const overTen = "[for v in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] : "
	long := `"` + strings.Repeat("a", 100_000) + `"`
	for name, c := range map[string]struct{ expression, limit string }{
		"nested loops": {strings.Repeat(overTen, 8) + "1" + strings.Repeat("]", 8), "4 MB"},
		"template loops": {
			`"` + strings.Repeat("%{for v in [1, 2, 3, 4]}", 20) + strings.Repeat("%{endfor}", 20) + `"`, "4 MB",
		},
		"a doubled list":   {repeated("1", "[v, v, v, v]", 25), "4 MB"},
		"doubled text":     {repeated(`"a"`, `"${v}${v}${v}${v}"`, 25), "4 MB"},
		"one long text":    {repeated(long, `"`+strings.Repeat("${v}", 30_000)+`"`, 1), "4 MB"},
		"long keys":        {repeated(long, "{"+strings.Repeat("(v)=1,", 20_000)+"}", 1), "4 MB"},
		"a wide condition": {"true ? [] : [" + strings.Repeat(`1,"",`, 20_000) + "]", "4 MB"},
		"a squared number": {repeated("10", "v * v", 25), "exponent of 99"},
		"text as a number": {repeated(`"1e999999999"`, "v % 7", 1), "exponent of 99"},
		"text as an index": {`[1]["1e999999999"]`, "exponent of 99"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := kubespray.Import(write(t, "a = "+c.expression))
			assert.ErrorContains(t, err, c.limit)
		})
	}
}

func TestSmallLoopsAndConditionsAreImported(t *testing.T) {
	stack, _ := convert(t, write(t, allowLists+`
prefix = "%{for part in ["a", "b"]}${part}%{endfor}%{if 1 < 2}c%{endif}"
machines = {for i, name in ["cp", "w", "spare"] : "${name}-${i + 1}" => {
  node_type = name == "cp" ? "master" : "worker"
  cpu = "2" * 1
  mem = [4096, 8192][i]
} if name != "spare"}`))
	assert.Equal(t, "abc", stack.UpCloud.Prefix)
	assert.Equal(t, []string{"cp-1"}, stack.UpCloud.Pools["control"].Names)
	assert.Equal(t, []string{"w-2"}, stack.UpCloud.Pools["workers"].Names)
	assert.Equal(t, 8192, stack.UpCloud.Pools["workers"].Memory)
}

func TestKeysThatWouldGetOneNameAreAllKept(t *testing.T) {
	stack, notes := convert(t, write(t, allowLists+`
machines = {
  cp = {node_type = "master", plan = "P"}
  "007" = {node_type = "worker", plan = "P"}
  w-1 = {node_type = "worker", plan = "P"}
  w_1 = {node_type = "worker", plan = "Q", additional_disks = {a_b = {size = 10}, a-b = {size = 500}}}
}
loadbalancer_enabled = true
loadbalancers = {a_b = {port = 81, backend_servers = ["w_1"]}, a-b = {port = 82, backend_servers = ["w-1"]}}
other = {"a\nconfig: 1\u001b[2J" = 1}
`))
	pools, frontends := stack.UpCloud.Pools, stack.UpCloud.LoadBalancer.Frontends
	assert.Equal(t, []string{"007", "w-1"}, pools["workers"].Names)
	assert.Equal(t, 500, pools["workers-2"].Disks["a-b"].Size)
	assert.Equal(t, 10, pools["workers-2"].Disks["a-b-2"].Size)
	assert.Equal(t, []string{"w-1"}, frontends["a-b"].To)
	assert.Equal(t, []string{"w-1-2"}, frontends["a-b-2"].To)
	assert.Contains(t, notes, "machines.w_1: is named w-1-2")
	assert.NotContains(t, notes, "\x1b")
}

func TestLoadBalancersWithTargets(t *testing.T) {
	stack, notes := convert(t, write(t, allowLists+`
machines = {cp = {node_type = "master", plan = "P"}, w = {node_type = "worker", plan = "P"}}
loadbalancer_enabled = true
loadbalancers = {
  front = {plan = "production-small", targets = {git = {port = 22, target_port = 30022, backend_servers = ["w"]}}}
  inner = {plan = "development", targets = {db = {port = 5432, backend_servers = ["w"],
    listen_public = false, listen_private = true}}}
}`))
	balancer := stack.UpCloud.LoadBalancer
	assert.Equal(t, "production-small", balancer.Plan)
	assert.Equal(t, 30022, balancer.Frontends["front-git"].TargetPort)
	assert.Equal(t, new(false), balancer.Frontends["inner-db"].Public)
	assert.Contains(t, notes, "loadbalancers.inner: shares the one load balancer")
	assert.NotContains(t, notes, "development has one node")
}

func TestTheNetworksOfLoadBalancersWithTargets(t *testing.T) {
	const start = allowLists + `
machines = {cp = {node_type = "master", plan = "P"}, w = {node_type = "worker", plan = "P"}}
loadbalancer_enabled = true
`
	stack, notes := convert(t, write(t, start+`loadbalancers = {a = {
  plan = "production-small", legacy_network = false, public_network = true, private_network = true
  create_floating_ip = true, ip_addresses = [{address = "192.0.2.9", network_name = "Public-Net"}]
  targets = {db = {port = 5432, target_port = 30432, proxy_protocol = false, backend_servers = ["w"]
    listen_public = true, listen_private = false, allowed_cidrs = ["192.0.2.0/24"]}}
}}`))
	assert.Equal(t, new(false), stack.UpCloud.LoadBalancer.Frontends["a-db"].Public)
	assert.Contains(t, notes, "unsafe: loadbalancers.a.targets.db.allowed_cidrs")
	assert.Contains(t, notes, "create_floating_ip: the load balancer has no floating address")
	assert.NotContains(t, notes, "is not a setting")

	stack, notes = convert(t, write(t, start+`loadbalancers = {a = {
  plan = "production-small", legacy_network = true, public_network = false, private_network = false
  targets = {git = {port = 2222, backend_servers = ["w"], listen_public = false, listen_private = false}}
}}`))
	assert.True(t, stack.UpCloud.LoadBalancer.LegacyNetwork)
	assert.NotEqual(t, new(false), stack.UpCloud.LoadBalancer.Frontends["a-git"].Public)
	assert.NotContains(t, notes, "public_network")
}

func TestNoMachineIsLostWhateverItsName(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"a", "A", "0", "1", "2", "-2", "_2", ".2", "e3", "no"}
	for range 100 {
		names := map[string]bool{}
		for range 20 {
			names[parts[random.IntN(5)]+parts[random.IntN(len(parts))]+parts[random.IntN(len(parts))]] = true
		}
		machines := ""
		for name := range names {
			machines += fmt.Sprintf("%q = {node_type = \"worker\", plan = \"P\"}\n", name)
		}
		const control = `cp = {node_type = "master", plan = "P"}`
		stack, _ := convert(t, write(t, allowLists+"machines = {\n"+machines+control+"\n}"))
		require.Len(t, stack.UpCloud.Pools["workers"].Names, len(names))
	}
}

// Whatever is imported can be read as a stack file, and nothing in it is respelt.
func FuzzImport(f *testing.F) {
	f.Add(full)
	f.Add(`{"zone": "010", "machines": {"1e3": {"node_type": "master", "plan": "1.10"}}}`)
	f.Add("machines = {a = {node_type = \"master\", mem = 4 * 1024, plan = <<-E\n ${1 + 2}\n E\n}}")
	f.Fuzz(func(t *testing.T, text string) {
		imported, err := kubespray.Import(write(t, text))
		if err != nil {
			return
		}
		require.NotContains(t, imported.YAML, "\x1b")
		file, err := config.ReadStackFile(write(t, imported.YAML))
		require.NoError(t, err, imported.YAML)
		if _, err := file.Stack(); err != nil {
			require.NotContains(t, err.Error(), "would arrive", imported.YAML)
		}
	})
}

// Ten times the machines should take ten times as long.
func BenchmarkImport(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var machines strings.Builder
		for i := range count {
			fmt.Fprintf(&machines, "w%d = {node_type = \"worker\", plan = \"P\", disk_size = %d}\n", i, 30+i)
		}
		path := filepath.Join(b.TempDir(), "file")
		require.NoError(b, os.WriteFile(path, []byte(allowLists+"machines = {\n"+machines.String()+"}"), 0o600))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, err := kubespray.Import(path)
				require.NoError(b, err)
			}
		})
	}
}
