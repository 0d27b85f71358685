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
		"a = [for b in [1, 2] : b]":                "A for expression is not imported",
		`a = "%{for b in [1, 2]}${b}%{endfor}"`:    "A for expression is not imported",
		"a = true ? 1 : 2":                         "A condition is not imported",
		"# a\rb = 1\r":                             "line feeds",
		"a = 1e999999999":                          "exponent of 99",
		`{"a": 1e999999999}`:                       "exponent of 99",
		`a = "1e999999999" + 1`:                    "only on plain numbers",
		"a = 1\n" + strings.Repeat("#\n", 200_000): "256 KB",
		"a = 1\nb\u00a0= 2":                        "file:2: it has a no-break space",
	} {
		_, err := kubespray.Import(write(t, text))
		assert.ErrorContains(t, err, limit)
	}
	stack, _ := convert(t, write(t, allowLists+`machines = {a = {node_type = "master", cpu = 2, mem = (4 * 1024)}}`))
	assert.Equal(t, 4096, stack.UpCloud.Pools["control"].Memory)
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
