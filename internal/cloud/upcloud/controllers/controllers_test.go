package controllers

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

const password = "not-a-real-password"

func program(target kubesystem.Target) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		parent, first := &pulumi.ResourceState{}, &pulumi.CustomResourceState{}
		if err := ctx.RegisterComponentResource("slipway:index:Networking", "net", parent, inside); err != nil {
			return err
		}
		if err := ctx.RegisterResource("test:index:Node", "node", nil, first); err != nil {
			return err
		}
		target.Ctx = ctx
		target.Name = "net"
		target.Parent = parent
		target.After = []pulumi.Resource{first}
		cloud := UpCloud{
			ClusterName:      "demo",
			Zone:             "fi-hel1",
			LoadBalancerPlan: "production-small",
			ClusterID:        pulumi.String("0123"),
			Username:         pulumi.String("robot"),
			Password:         pulumi.String(password),
			APIHost:          pulumi.String("api.example.com"),
			APIPort:          6443,
		}
		if _, err := CloudController(target, cloud); err != nil {
			return err
		}
		return Storage(target, cloud)
	}
}

func deployment(r plantest.Result, name string) appsv1.Deployment {
	return plantest.Inputs[appsv1.Deployment](r, "Deployment", "net-"+name)
}

func nodePart(r plantest.Result) appsv1.DaemonSet {
	return plantest.Inputs[appsv1.DaemonSet](r, "DaemonSet", "net-upcloud-csi-node")
}

func TestObjectsComeAfterTheClusterAndHideThePassword(t *testing.T) {
	r := plantest.Run(t, program(kubesystem.Target{}))
	r.AssertWellFormed()
	for _, res := range r.Resources {
		if strings.HasPrefix(res.Type, "kubernetes:") {
			assert.Contains(t, res.DependsOn, r.Get("Node", "node").URN, res.URN)
		}
	}
	assert.NotContains(t, r.JSON(), password)
	assert.NotContains(t, r.JSON(), workload.Checksum(password))
}

func TestEveryImageIsMirrored(t *testing.T) {
	target := kubesystem.Target{Charts: config.Charts{Mirror: "mirror.example.com"}}
	images := regexp.MustCompile(`"image": ?"[^"]*`).FindAllString(plantest.Run(t, program(target)).JSON(), -1)
	assert.Len(t, images, 7)
	for _, image := range images {
		assert.Contains(t, image, `"mirror.example.com/`)
	}
}

func TestOnlyTheCloudControllerIsAlwaysWaitedFor(t *testing.T) {
	waits := workload.Timeout(time.Minute)
	for wait, others := range map[bool]map[string]string{true: waits, false: workload.NoWait()} {
		r := plantest.Run(t, program(kubesystem.Target{Wait: wait, Timeout: time.Minute}))
		assert.Equal(t, waits, deployment(r, cloudName).Annotations)
		assert.Equal(t, others, deployment(r, "upcloud-csi-controller").Annotations)
		assert.Equal(t, others, nodePart(r).Annotations)
	}
}

func TestCloudControllerNeedsNoPodNetwork(t *testing.T) {
	r := plantest.Run(t, program(kubesystem.Target{ControlPlanes: 5}))
	spec := deployment(r, cloudName).Spec
	pod := spec.Template.Spec
	assert.EqualValues(t, 2, *spec.Replicas)
	assert.True(t, pod.HostNetwork)
	notReady := corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists}
	assert.Contains(t, pod.Tolerations, notReady)
	assert.Equal(t, corev1.DNSDefault, pod.DNSPolicy)
	assert.Subset(t, pod.Containers[0].Env, []corev1.EnvVar{
		{Name: "KUBERNETES_SERVICE_HOST", Value: "api.example.com"}, {Name: "KUBERNETES_SERVICE_PORT", Value: "6443"},
	})
	assert.Subset(t, pod.Containers[0].Args, []string{"--bind-address=127.0.0.1", "--webhook-secure-port=0"})
	assert.Equal(t, "127.0.0.1", pod.Containers[0].LivenessProbe.HTTPGet.Host)

	file := plantest.Inputs[corev1.ConfigMap](r, "ConfigMap", "net-"+cloudName).Data[cloudFile]
	assert.YAMLEq(t, `data: {clusterID: "0123", clusterName: demo, loadBalancerPlan: production-small}`, file)
	assert.Equal(t, workload.Checksum(file), spec.Template.Annotations["checksum/config"])
}

// versioned gives each Secret a version, as the API server does, and keeps the annotations of pods.
type versioned struct {
	pulumi.MockResourceMonitor
	annotations sync.Map
}

func (v *versioned) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	switch args.TypeToken {
	case "kubernetes:core/v1:Secret":
		args.Inputs["metadata"].ObjectValue()["resourceVersion"] = resource.NewProperty("version of " + args.Name)
	case "kubernetes:apps/v1:Deployment":
		path := resource.PropertyPath{"spec", "template", "metadata", "annotations", "slipway/secret-version"}
		if value, ok := path.Get(resource.NewProperty(args.Inputs)); ok {
			v.annotations.Store(args.Name, value.V)
		}
	}
	return args.Name, args.Inputs, nil
}

func TestPodsFollowTheVersionOfTheirSecret(t *testing.T) {
	mocks := &versioned{}
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		return program(kubesystem.Target{})(ctx, pulumi.Providers())
	}, pulumi.WithMocks("slipway", "test", mocks)))
	for _, name := range []string{"net-" + cloudName, "net-upcloud-csi-controller"} {
		version, _ := mocks.annotations.Load(name)
		assert.Equal(t, "version of "+name, version)
	}
}

func TestStorageKeepsCredentialsOffWorkers(t *testing.T) {
	r := plantest.Run(t, program(kubesystem.Target{}))
	controller := deployment(r, "upcloud-csi-controller").Spec.Template.Spec
	assert.Contains(t, controller.NodeSelector, config.ControlPlaneKey)
	driver := controller.Containers[0]
	assert.Subset(t, driver.Args, []string{"--mode=controller", "--zone=fi-hel1", "--label=cluster=demo"})
	node := nodePart(r).Spec.Template.Spec
	assert.Subset(t, node.Containers[0].Args, []string{"--mode=node", "--zone=fi-hel1"})
	assert.NotContains(t, fmt.Sprint(r.Get("DaemonSet", "net-upcloud-csi-node").Inputs), "secret")
	assert.False(t, *node.AutomountServiceAccountToken)
	assert.Equal(t, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, node.Tolerations)
}

func TestStorageClassesKeepAndEncryptData(t *testing.T) {
	r := plantest.Run(t, program(kubesystem.Target{}))
	for _, tier := range []string{"maxiops", "standard", "hdd"} {
		class := plantest.Inputs[storagev1.StorageClass](r, "StorageClass", "net-upcloud-block-storage-"+tier)
		assert.Equal(t, map[string]string{"tier": tier, "encryption": "data-at-rest"}, class.Parameters)
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, *class.ReclaimPolicy)
		isDefault := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		assert.Equal(t, tier == "maxiops", isDefault, tier)
	}
}
