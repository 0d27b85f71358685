package cluster_test

import (
	"net/netip"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// toyCloud is the smallest cloud: a load balancer and one server for each node, with no controllers.
type toyCloud struct {
	balancer *toyResource
}

type toyResource struct {
	pulumi.CustomResourceState

	Address pulumi.StringOutput `pulumi:"address"`
}

func (c *toyCloud) Prepare(ctx *pulumi.Context, cluster cloud.Cluster) (*cloud.Spec, error) {
	c.balancer = &toyResource{}
	inputs := pulumi.Map{"address": pulumi.String("api.example.com")}
	err := ctx.RegisterResource("toy:index:Balancer", cluster.Name, inputs, c.balancer, pulumi.Parent(cluster.Parent))
	if err != nil {
		return nil, err
	}
	return &cloud.Spec{APIHost: c.balancer.Address}, nil
}

func (c *toyCloud) Servers(ctx *pulumi.Context, cluster cloud.Cluster, args cloud.ServerArgs) (*cloud.Servers, error) {
	servers := &cloud.Servers{Nodes: map[string]cloud.Server{}}
	address := netip.MustParseAddr("10.0.0.1")
	for _, node := range cluster.Settings.Nodes() {
		address = address.Next()
		server := &toyResource{}
		inputs := pulumi.Map{"address": pulumi.String(address.String()), "sshKey": args.SSHPublicKey}
		name := cluster.Name + "-" + node.Name
		err := ctx.RegisterResource("toy:index:Server", name, inputs, server, pulumi.Parent(cluster.Parent), args.Checked)
		if err != nil {
			return nil, err
		}
		servers.Nodes[node.Name] = cloud.Server{ID: server.ID(), PrivateAddress: server.Address}
	}
	return servers, nil
}

func (*toyCloud) CloudController(*pulumi.Context, cloud.Target) ([]pulumi.Resource, error) {
	return nil, nil
}

func (*toyCloud) StorageDriver(*pulumi.Context, cloud.Target) error { return nil }

// editedCloud is a toyCloud whose servers are changed before the cluster gets them.
type editedCloud struct {
	toyCloud
	edit func(*cloud.Servers)
}

func (c *editedCloud) Servers(ctx *pulumi.Context, on cloud.Cluster, args cloud.ServerArgs) (*cloud.Servers, error) {
	servers, err := c.toyCloud.Servers(ctx, on, args)
	if err != nil {
		return nil, err
	}
	c.edit(servers)
	return servers, nil
}

func withProviderIDs(servers *cloud.Servers) {
	for name, server := range servers.Nodes {
		server.ProviderIDPrefix = "toy://"
		servers.Nodes[name] = server
	}
}

// fullCloud also has a cloud controller and buckets.
type fullCloud struct{ editedCloud }

func (*fullCloud) CloudController(ctx *pulumi.Context, target cloud.Target) ([]pulumi.Resource, error) {
	controller, err := corev1.NewPod(ctx, target.Name+"-toy", nil, pulumi.Parent(target.Parent))
	return []pulumi.Resource{controller}, err
}

func (*fullCloud) CreateBucket(*pulumi.Context, cloud.Cluster, cloud.BucketArgs) (*cloud.Bucket, error) {
	return &cloud.Bucket{
		Name:      "toy-bucket",
		Endpoint:  pulumi.String("https://s3.example.com"),
		AccessKey: pulumi.String("key"),
		SecretKey: pulumi.String("planted"),
	}, nil
}

const recipient = "age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"

var createdBucket = config.Backup{CreateBucket: true, Recipients: []string{recipient}}

// onCloud registers a control plane, a worker and an ingress.
func onCloud(given cloud.Cloud, backup config.Backup) plantest.Program {
	return func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		pools := map[string]config.Pool{"control": {Role: config.ControlPlane}, "apps": {}}
		kubernetes, err := cluster.New(ctx, "k", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderCloud, Pools: pools},
			Backup:   backup,
			Cloud:    given,
		})
		if err != nil {
			return err
		}
		_, err = ingress.New(ctx, "web", &ingress.Args{Cluster: kubernetes.Info}, kubernetes.Inside())
		return err
	}
}

func TestACloudWithoutControllers(t *testing.T) {
	r := plantest.Run(t, onCloud(&toyCloud{}, config.Backup{}))
	check := r.Get("Outline", "k").URN
	for _, name := range []string{"k-control-1", "k-apps-1"} {
		server := r.Get("Server", name)
		assert.Contains(t, server.DependsOn, check, "an unsafe edit is refused before the server changes")
		assert.Contains(t, server.DependsOn, r.Get("SSH", "k-ssh-key").URN)
		assert.Contains(t, r.Get("Host", name).DependsOn, server.URN)
		assert.Subset(t, r.Get("Node", name).Inputs, map[string]any{"providerID": ""}, "none would mean UpCloud's")
	}
	assert.Regexp(t, "::slipway:index:Cluster::k$", r.Get("Gate", "k").Options.Parent)
	assert.Contains(t, r.Get("Release", "k-cilium").DependsOn, r.Get("Balancer", "k").URN)
	assert.Contains(t, r.Get("Deployment", "k-kubelet-csr-approver").DependsOn, r.Get("Server", "k-apps-1").URN)
	assert.Subset(t, r.Get("Service", "web-service").Inputs["spec"], map[string]any{"type": "NodePort"})
	assert.NotContains(t, r.JSON(), "upcloud")
}

func TestACloudWithAControllerAnIngressAndBuckets(t *testing.T) {
	full := &fullCloud{editedCloud{edit: func(servers *cloud.Servers) {
		withProviderIDs(servers)
		servers.Ingress = &cloud.Ingress{
			Address:           pulumi.String("192.0.2.9"),
			ProxyProtocolFrom: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/24")},
		}
	}}}
	r := plantest.Run(t, onCloud(full, createdBucket))
	assert.Contains(t, r.Get("Release", "k-cilium").DependsOn, r.Get("Pod", "k-toy").URN)
	assert.Equal(t, r.Get("kubernetes", "k").URN, r.Get("Pod", "k-toy").Options.Provider)
	assert.Equal(t, []any{"10.0.0.0/24"}, r.Value("web-traefik", "ports.websecure.proxyProtocol.trustedIPs"))
	assert.Subset(t, r.Get("Node", "k-control-1").Inputs["backup"], map[string]any{"bucket": "toy-bucket"})
	assert.NotContains(t, r.JSON(), "planted")

	mocks, err := up(func(ctx *pulumi.Context) error { return onCloud(full, createdBucket)(ctx, nil) })
	require.NoError(t, err)
	node := mocks.inputs()["slipway:kubeadm:Node k-apps-1"].Mappable()
	assert.Subset(t, node, map[string]any{
		"providerID":     "toy://k-apps-1",
		"privateAddress": "10.0.0.3",
		"endpoint":       "api.example.com:6443",
	})
}

func TestAnIncompleteCloudIsRefused(t *testing.T) {
	withoutWorker := func(servers *cloud.Servers) { delete(servers.Nodes, "apps-1") }
	for want, program := range map[string]plantest.Program{
		"provider cloud needs Args.Cloud":         onCloud(nil, config.Backup{}),
		"needs a cloud that creates buckets":      onCloud(&toyCloud{}, createdBucket),
		`no ID or no PrivateAddress for "apps-1"`: onCloud(&editedCloud{edit: withoutWorker}, config.Backup{}),
		"would wait for a cloud controller":       onCloud(&editedCloud{edit: withProviderIDs}, config.Backup{}),
	} {
		_, err := plantest.Try(program)
		assert.ErrorContains(t, err, want)
	}
}
