package upcloud_test

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

// atUpCloud registers a cluster with one pool, named apps, and an ingress.
func atUpCloud(t *testing.T, args cluster.Args, pool config.ServerPool) plantest.Result {
	t.Helper()
	return plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
		managed := args.Settings.Provider == config.ProviderUKS
		args.Gate = cluster.NewGate("k", &args)
		servers, err := machines.New(ctx, "m", &machines.Args{
			Settings:           config.UpCloud{Zone: "fi-hel2", Pools: map[string]config.ServerPool{"apps": pool}},
			NetworkOnly:        managed,
			Gate:               args.Gate,
			ClusterCredentials: credentialsFor(managed),
		})
		if err != nil {
			return err
		}
		lists := config.Firewall{APIAllow: []string{"198.18.0.1"}}
		if !managed {
			lists.SSHAllow = lists.APIAllow
		}
		rules, err := firewall.New(ctx, "f", &firewall.Args{Settings: lists, Machines: servers})
		if err != nil {
			return err
		}
		args.Cloud = &upcloud.Cloud{Machines: servers, Firewall: rules}
		kubernetes, err := cluster.New(ctx, "k", &args)
		if err != nil {
			return err
		}
		_, err = ingress.New(ctx, "web", &ingress.Args{Cluster: kubernetes.Info}, kubernetes.Inside())
		return err
	})
}

func credentialsFor(managed bool) *machines.Credentials {
	if managed {
		return nil
	}
	return &machines.Credentials{
		Username: pulumi.String("robot").ToStringOutput(),
		Password: pulumi.String("planted").ToStringOutput(),
	}
}

func managedWith(t *testing.T, pool config.ServerPool) plantest.Result {
	t.Helper()
	pool.Plan = "P"
	return atUpCloud(t, cluster.Args{Settings: config.Cluster{Provider: config.ProviderUKS}}, pool)
}

func TestANodeGroup(t *testing.T) {
	group := func(pool config.ServerPool) map[string]any {
		return managedWith(t, pool).Get("KubernetesNodeGroup", "k-apps").Inputs
	}
	usual := group(config.ServerPool{})
	assert.Equal(t, "data-at-rest", usual["storageEncryption"])
	assert.NotContains(t, group(config.ServerPool{Encrypt: new(false)}), "storageEncryption")
	assert.Equal(t, "apps-7c010d", usual["name"], "the first release gave it this name, and another would replace it")
	assert.NotEqual(t, usual["name"], group(config.ServerPool{Generation: 2})["name"])
	assert.Empty(t, managedWith(t, config.ServerPool{Count: new(0)}).OfKind("KubernetesNodeGroup"))
}

func TestTheLoadBalancerOfAManagedCluster(t *testing.T) {
	result := managedWith(t, config.ServerPool{})
	annotations := plantest.Inputs[corev1.Service](result, "Service", "web-service").Annotations
	assert.Equal(t, "1200", annotations["pulumi.com/timeoutSeconds"])
	assert.Contains(t, annotations[sdk.BalancerAnnotation], `"outbound_proxy_protocol":"v2","health_check_type":"tcp"`)
}

func TestCredentialsFromInputsReachTheControllersAsSecrets(t *testing.T) {
	args := cluster.Args{Settings: config.Cluster{Provider: config.ProviderUpCloud}}
	result := atUpCloud(t, args, config.ServerPool{Role: config.ControlPlane, Plan: "P"})
	assert.NotEmpty(t, result.Get("Secret", "k-upcloud-cloud-controller").Inputs["stringData"])
	assert.NotContains(t, result.JSON(), "planted")
}

func TestTheBucketPolicyHasNoListToReorder(t *testing.T) {
	args := cluster.Args{Settings: config.Cluster{Provider: config.ProviderUpCloud}, Backup: config.Backup{
		CreateBucket: true, Recipients: []string{"age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"},
	}}
	r := atUpCloud(t, args, config.ServerPool{Role: config.ControlPlane, Plan: "P"})
	inputs := plantest.Inputs[struct{ Document string }](r, "ManagedObjectStoragePolicy", "k-backups")
	document, err := url.QueryUnescape(inputs.Document)
	require.NoError(t, err)
	var policy struct {
		Statement []struct {
			Action   []string
			Resource string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(document), &policy))
	allowed := map[string]string{}
	for _, statement := range policy.Statement {
		require.Len(t, statement.Action, 1)
		allowed[statement.Action[0]] = statement.Resource
	}
	assert.Len(t, allowed, 7)
	assert.Equal(t, allowed["s3:ListBucket"]+"/*", allowed["s3:PutObject"])
}
