package kind_test

import (
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const kubeadmConfig = "/kind/kubeadm.conf"

func TestEachNodeIsRunAsConfigured(t *testing.T) {
	for _, engine := range []string{"docker", "podman"} {
		t.Run(engine, func(t *testing.T) {
			engines := newEngines(t)
			data := t.TempDir()
			in := inputs(3, 2)
			in.Engine = engine
			in.Mounts = []config.Mount{
				{HostPath: data, ContainerPath: "/data"},
				{HostPath: "~", ContainerPath: "/home", ReadOnly: true},
			}
			in.PortMappings = []config.PortMapping{{
				ContainerPort: 30053,
				HostPort:      5353,
				ListenAddress: netip.MustParseAddr("127.0.0.2"),
				Protocol:      "UDP",
			}}
			in.ContainerdPatches = []string{"[plugins.cri.registry]\nconfig_path = \"/etc/mirrors\""}
			current := create(t, in)
			assert.EqualValues(t, engine, current.Outputs.ActiveEngine)

			containers := engines.Containers()
			nodes := []string{"dev-control-plane", "dev-control-plane2", "dev-control-plane3", "dev-worker", "dev-worker2"}
			require.ElementsMatch(t, append(nodes, "dev-external-load-balancer"), slices.Collect(maps.Keys(containers)))
			for _, name := range nodes {
				container := containers[name]
				assert.Equal(t, engine, container.Engine)
				assert.Regexp(t, `^docker\.io/kindest/node(:v1\.35\.\d+)?@sha256:[0-9a-f]{64}$`, container.Image)
				assert.Contains(t, container.Args, "--volume="+data+":/data")
				assert.Contains(t, container.Args, "--volume="+os.Getenv("HOME")+":/home:ro")
				// The engines spell the protocol in different cases.
				command := strings.ToLower(strings.Join(container.Args, " "))
				assert.Equal(t, name == nodes[0], strings.Contains(command, "--publish=127.0.0.2:5353:30053/udp"), name)
				assert.Contains(t, container.Files["/etc/containerd/config.toml"], `config_path = "/etc/mirrors"`)
				assert.Contains(t, container.Files[kubeadmConfig], "podSubnet: 10.32.0.0/16")
				assert.Contains(t, container.Files[kubeadmConfig], "serviceSubnet: 10.64.0.0/16")
			}
			for _, container := range containers {
				for _, arg := range container.Args {
					if strings.HasPrefix(arg, "--publish") {
						assert.Regexp(t, `^--publish=127\.0\.0\.`, arg)
					}
				}
			}

			require.NoError(t, resource.Delete(t.Context(), current))
			assert.Empty(t, engines.Containers())
		})
	}
}

func TestVersionPicksTheImageAndTheFormOfTheMetricsPatches(t *testing.T) {
	asMap := []string{"controllerManager: extraArgs: bind-address: 0.0.0.0", "scheduler: extraArgs: bind-address: 0.0.0.0",
		"listen-metrics-urls: http://0.0.0.0:2381", "metricsBindAddress: 0.0.0.0"}
	asList := []string{"- name: bind-address value: 0.0.0.0", "scheduler: extraArgs: - name: bind-address value: 0.0.0.0",
		"- name: listen-metrics-urls value: http://0.0.0.0:2381", "metricsBindAddress: 0.0.0.0"}
	for _, test := range []struct {
		name, version, api string
		metrics            []string
	}{
		{"1.34", "1.34", "v1beta3", nil},
		{"1.35", "1.35", "v1beta3", nil},
		{"1.36", "1.36", "v1beta4", nil},
		{"1.37", "1.37", "v1beta4", nil},
		{"1.35 with metrics", "1.35", "v1beta3", asMap},
		{"1.36 with metrics", "1.36", "v1beta4", asList},
		{"1.37 with metrics", "1.37", "v1beta4", asList},
	} {
		t.Run(test.name, func(t *testing.T) {
			engines, in := newEngines(t), inputs(1, 0)
			in.Version = test.version
			in.PinnedImage = config.Cluster{Version: test.version}.PinnedKindImage()
			in.ExposeMetrics = test.metrics != nil
			create(t, in)

			node := engines.Containers()["dev-control-plane"]
			assert.Regexp(t, `:v`+test.version+`\.\d+@sha256:[0-9a-f]{64}$`, node.Image)
			written := strings.Join(strings.Fields(node.Files[kubeadmConfig]), " ")
			assert.Contains(t, written, "apiVersion: kubeadm.k8s.io/"+test.api)
			assert.Contains(t, written, "enable-hostpath-provisioner", "kind's own arguments must survive the patch")
			for _, want := range test.metrics {
				assert.Contains(t, written, want)
			}
			if test.metrics == nil {
				assert.NotRegexp(t, `bind-address|listen-metrics-urls|metricsBindAddress`, written)
			} else {
				assert.Equal(t, 2, strings.Count(written, "bind-address"))
			}
		})
	}
}

func TestTheUsersImageWinsOverThePin(t *testing.T) {
	engines, in := newEngines(t), inputs(1, 0)
	in.Image = "registry.example/node:v1.33.4"
	create(t, in)
	assert.Equal(t, in.Image, engines.Containers()["dev-control-plane"].Image)
}

// This shows that kind's own validation runs in these tests, so the configs of the other tests are valid.
func TestKindRejectsABadConfig(t *testing.T) {
	for want, spoil := range map[string]func(*protocol.Kind){
		"not a valid cluster name":        func(in *protocol.Kind) { in.Name = "Dev_1" },
		"invalid pod subnet":              func(in *protocol.Kind) { in.PodCIDR = "10.32.0.0" },
		"at least one control-plane node": func(in *protocol.Kind) { in.Nodes = in.Nodes[1:] },
	} {
		t.Run(want, func(t *testing.T) {
			engines, in := newEngines(t), inputs(1, 1)
			spoil(&in)
			_, _, err := resource.Create(t.Context(), "", in)
			require.ErrorContains(t, err, want)
			assert.Empty(t, engines.Calls("run"))
		})
	}
}
