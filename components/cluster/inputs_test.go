package cluster_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net/netip"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// hostValues describes a control plane named c and a worker named w, behind a bastion.
type hostValues struct {
	privateKey, hostKey, endpoint, bastion string
	control, worker, workerPrivate         string
	storeEndpoint                          string
}

func goodHostValues(t *testing.T) hostValues {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	hostKey, err := ssh.NewPublicKey(public)
	require.NoError(t, err)
	return hostValues{
		privateKey:    string(pem.EncodeToMemory(block)),
		hostKey:       string(ssh.MarshalAuthorizedKey(hostKey)),
		endpoint:      "https://API.example.com:8443",
		bastion:       "Bastion.example.com",
		control:       " 192.0.2.1",
		worker:        "w.example.com",
		workerPrivate: "10.0.0.2",
		storeEndpoint: "s3.example.com",
	}
}

func hostPools(control, worker config.Host) map[string]config.HostPool {
	return map[string]config.HostPool{
		"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{"c": control}},
		"apps":    {Nodes: map[string]config.Host{"w": worker}},
	}
}

func (v hostValues) asSettings() *cluster.Args {
	control := config.Host{Address: v.control, HostKey: v.hostKey}
	worker := config.Host{Address: v.worker, PrivateAddress: netip.MustParseAddr(v.workerPrivate)}
	return &cluster.Args{
		Settings: config.Cluster{Provider: config.ProviderHosts, Hosts: &config.Hosts{
			PrivateKey: config.Secret(v.privateKey),
			Endpoint:   v.endpoint,
			Bastion:    &config.Login{Address: v.bastion, HostKey: v.hostKey},
			Pools:      hostPools(control, worker),
		}},
		Backup: config.Backup{
			Recipients: []string{recipient},
			S3:         &config.S3{Endpoint: v.storeEndpoint, Bucket: "b", AccessKey: "key", SecretKey: "secret"},
		},
	}
}

func (v hostValues) asInputs(input func(string) pulumi.StringInput) *cluster.Args {
	args := &cluster.Args{
		Settings: config.Cluster{Provider: config.ProviderHosts, Hosts: &config.Hosts{
			Pools: hostPools(config.Host{}, config.Host{Address: v.worker}),
		}},
		Hosts: cluster.HostInputs{
			PrivateKey: input(v.privateKey),
			Bastion:    cluster.LoginInputs{Address: input(v.bastion), HostKey: input(v.hostKey)},
			Nodes: map[string]cluster.NodeInputs{
				"c": {Address: input(v.control), HostKey: input(v.hostKey)},
				"w": {PrivateAddress: input(v.workerPrivate)},
			},
		},
		Backup: config.Backup{Recipients: []string{recipient}, S3: &config.S3{Bucket: "b"}},
		BackupStore: cluster.S3Inputs{
			Endpoint:  input(v.storeEndpoint),
			AccessKey: input("key"),
			SecretKey: input("secret"),
		},
	}
	if v.endpoint != "" {
		args.Hosts.Endpoint = input(v.endpoint)
	}
	return args
}

func known(value string) pulumi.StringInput { return pulumi.String(value).ToStringOutput() }

func unknown(string) pulumi.StringInput {
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}

// withAddOns registers a cluster, and what reads its addresses: an ingress, and a ConfigMap of its variables.
func withAddOns(args *cluster.Args) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		kubernetes, err := cluster.New(ctx, "k", args)
		if err != nil {
			return err
		}
		variables := &corev1.ConfigMapArgs{Data: kubernetes.Info.Variables(nil, nil)}
		if _, err := corev1.NewConfigMap(ctx, "variables", variables, kubernetes.Inside()); err != nil {
			return err
		}
		_, err = ingress.New(ctx, "web", &ingress.Args{Cluster: kubernetes.Info}, kubernetes.Inside())
		return err
	}
}

func preview(t *testing.T, args *cluster.Args) plantest.Result {
	t.Helper()
	return plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		// A plan expects unknown secrets only in a program that has resources of another plugin.
		if err := ctx.RegisterResource("toy:index:Server", "server", nil, &toyResource{}); err != nil {
			return err
		}
		return withAddOns(args)(ctx)
	})
}

func TestInputsGiveTheSameResourcesAsSettings(t *testing.T) {
	for _, endpoint := range []string{"https://API.example.com:8443", "192.0.2.9", ""} {
		values := goodHostValues(t)
		values.endpoint = endpoint
		fromSettings, err := up(withAddOns(values.asSettings()))
		require.NoError(t, err)
		args := values.asInputs(known)
		fromInputs, err := up(withAddOns(args))
		require.NoError(t, err)

		want, got := fromSettings.inputs(), fromInputs.inputs()
		require.Len(t, got, len(want))
		for resource := range want {
			assert.Equal(t, want[resource], got[resource], "%s, with the endpoint %q", resource, endpoint)
		}
		assert.Equal(t, values.asInputs(known).Settings, args.Settings, "the caller's settings stay as they were")
	}
}

func TestInputsGiveTheSameErrorsAsSettings(t *testing.T) {
	for path, edit := range map[string]func(*hostValues){
		"cluster.hosts.privateKey":                    func(v *hostValues) { v.privateKey = "planted" },
		"cluster.hosts.endpoint":                      func(v *hostValues) { v.endpoint = "api:0" },
		"cluster.hosts.bastion.address":               func(v *hostValues) { v.bastion = "root@bastion" },
		"cluster.hosts.pools.control.nodes.c.address": func(v *hostValues) { v.control = "192.0.2.300" },
		"nodes.w: has the address of node":            func(v *hostValues) { v.workerPrivate = "192.0.2.1" },
		"nodes.w: 10.244.0.7 lies in":                 func(v *hostValues) { v.workerPrivate = "10.244.0.7" },
		"backup.s3.endpoint":                          func(v *hostValues) { v.storeEndpoint = "s3.example.com/b" },
	} {
		values := goodHostValues(t)
		edit(&values)
		_, fromSettings := up(withAddOns(values.asSettings()))
		require.ErrorContains(t, fromSettings, path)
		mocks, fromInputs := up(withAddOns(values.asInputs(known)))
		problems, ok := errors.AsType[config.Problems](fromSettings)
		require.True(t, ok)
		assert.ErrorContains(t, fromInputs, problems.Error())
		assert.NotContains(t, mocks.registered, "slipway:kubeadm:Bootstrap k", path)
	}
}

func TestMisplacedInputsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*cluster.Args){
		`has no node "x", which Args.Hosts.Nodes names`: func(args *cluster.Args) {
			args.Hosts.Nodes["x"] = cluster.NodeInputs{Address: known("192.0.2.7")}
		},
		"cluster.hosts.endpoint: is set together with Args.Hosts.Endpoint": func(args *cluster.Args) {
			args.Settings.Hosts.Endpoint = "api.example.com"
		},
		"nodes.w.privateAddress: is given as an input, whose value is empty": func(args *cluster.Args) {
			args.Hosts.Nodes["w"] = cluster.NodeInputs{PrivateAddress: known("")}
		},
		`cluster.existing: does not apply to provider "hosts"`: func(args *cluster.Args) {
			args.Kubeconfig = known("{}")
		},
	} {
		args := goodHostValues(t).asInputs(known)
		edit(args)
		_, err := up(withAddOns(args))
		assert.ErrorContains(t, err, want)
	}
}

func TestAPreviewWithoutTheValuesShowsEveryResource(t *testing.T) {
	urns := func(result plantest.Result) []string {
		var all []string
		for _, resource := range result.Resources {
			all = append(all, resource.URN)
		}
		return all
	}
	stillEncrypted := func(string) pulumi.StringInput { return known(string(config.Deferred) + "ciphertext") }
	values := goodHostValues(t)
	want := urns(preview(t, values.asSettings()))
	assert.ElementsMatch(t, want, urns(preview(t, values.asInputs(unknown))))
	assert.ElementsMatch(t, want, urns(preview(t, values.asInputs(stillEncrypted))))
}

func TestOneUnknownHostLeavesTheOthersKnown(t *testing.T) {
	args := goodHostValues(t).asInputs(known)
	args.Hosts.Nodes["w"] = cluster.NodeInputs{PrivateAddress: unknown("")}
	result := preview(t, args)
	assert.Equal(t, plan.Unknown, result.Get("Host", "k-w").Inputs["server"])
	assert.Equal(t, "control-plane at 192.0.2.1, generation 1", result.Get("Host", "k-c").Inputs["server"],
		"an unknown value would show the host as replaced")
}

func TestAKubeconfigFromAnInputIsSecret(t *testing.T) {
	mocks, err := up(withAddOns(&cluster.Args{
		Settings:   config.Cluster{Provider: config.ProviderExisting, Existing: &config.Existing{Context: "c"}},
		Kubeconfig: known("text"),
	}))
	require.NoError(t, err)
	data := mocks.inputs()["slipway:cluster:Existing k"]["data"]
	require.True(t, data.IsSecret())
	assert.Equal(t, "text", data.SecretValue().Element.StringValue())
}

func TestASecretAddressIsRefused(t *testing.T) {
	args := goodHostValues(t).asInputs(known)
	args.Hosts.Nodes["c"] = cluster.NodeInputs{Address: config.Secret("192.0.2.1").Output()}
	mocks, err := up(withAddOns(args))
	assert.ErrorContains(t, err, "cluster.hosts.pools.control.nodes.c: has a secret address")
	assert.NotContains(t, mocks.registered, "slipway:kubeadm:Bootstrap k")
}
