package controllers

import (
	"errors"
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
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

const password = "not-a-real-password"

func program(target Target) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		parent, first := &pulumi.ResourceState{}, &pulumi.CustomResourceState{}
		if err := ctx.RegisterComponentResource("slipway:index:Networking", "net", parent, inside); err != nil {
			return err
		}
		if err := ctx.RegisterResource("test:index:Node", "node", nil, first); err != nil {
			return err
		}
		target.Ctx, target.Name, target.Parent, target.After = ctx, "net", parent, []pulumi.Resource{first}
		u := UpCloud{
			ClusterName: "demo", Zone: "fi-hel1", LoadBalancerPlan: "production-small", ClusterID: pulumi.String("0123"),
			Username: pulumi.String("robot"), Password: pulumi.String(password), APIHost: pulumi.String("api.example.com"), APIPort: 6443,
		}
		_, cloudErr := CloudController(target, u)
		_, approverErr := Approver(target, []string{"w-1"}, arguments("192.0.2.7/32", "10.0.0.0/24"))
		return errors.Join(cloudErr, approverErr, Storage(target, u))
	}
}

func deployment(r plantest.Result, name string) appsv1.Deployment {
	return plantest.Inputs[appsv1.Deployment](r, "Deployment", "net-"+name)
}

func nodePart(r plantest.Result) appsv1.DaemonSet {
	return plantest.Inputs[appsv1.DaemonSet](r, "DaemonSet", "net-upcloud-csi-node")
}

func TestObjectsComeAfterTheClusterAndHideThePassword(t *testing.T) {
	r := plantest.Run(t, program(Target{}))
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
	target := Target{Charts: config.Charts{Mirror: "mirror.example.com"}}
	images := regexp.MustCompile(`"image": ?"[^"]*`).FindAllString(plantest.Run(t, program(target)).JSON(), -1)
	assert.Len(t, images, 8)
	for _, image := range images {
		assert.Contains(t, image, `"mirror.example.com/`)
	}
}

func TestOnlyTheCloudControllerIsAlwaysWaitedFor(t *testing.T) {
	waits := workload.Timeout(time.Minute)
	for wait, others := range map[bool]map[string]string{true: waits, false: workload.NoWait()} {
		r := plantest.Run(t, program(Target{Wait: wait, Timeout: time.Minute}))
		assert.Equal(t, waits, deployment(r, cloudName).Annotations)
		assert.Equal(t, others, deployment(r, approverName).Annotations)
		assert.Equal(t, others, deployment(r, "upcloud-csi-controller").Annotations)
		assert.Equal(t, others, nodePart(r).Annotations)
	}
}

func TestCloudControllerNeedsNoPodNetwork(t *testing.T) {
	r := plantest.Run(t, program(Target{ControlPlanes: 5}))
	spec := deployment(r, cloudName).Spec
	pod := spec.Template.Spec
	assert.EqualValues(t, 2, *spec.Replicas)
	assert.True(t, pod.HostNetwork)
	assert.Contains(t, pod.Tolerations, corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists})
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
		return program(Target{})(ctx, pulumi.Providers())
	}, pulumi.WithMocks("slipway", "test", mocks)))
	for _, name := range []string{"net-" + cloudName, "net-upcloud-csi-controller"} {
		version, _ := mocks.annotations.Load(name)
		assert.Equal(t, "version of "+name, version)
	}
}

func TestStorageKeepsCredentialsOffWorkers(t *testing.T) {
	r := plantest.Run(t, program(Target{}))
	controller := deployment(r, "upcloud-csi-controller").Spec.Template.Spec
	assert.Contains(t, controller.NodeSelector, config.ControlPlaneKey)
	assert.Subset(t, controller.Containers[0].Args, []string{"--mode=controller", "--zone=fi-hel1", "--label=cluster=demo"})
	node := nodePart(r).Spec.Template.Spec
	assert.Subset(t, node.Containers[0].Args, []string{"--mode=node", "--zone=fi-hel1"})
	assert.NotContains(t, fmt.Sprint(r.Get("DaemonSet", "net-upcloud-csi-node").Inputs), "secret")
	assert.False(t, *node.AutomountServiceAccountToken)
	assert.Equal(t, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, node.Tolerations)
}

func TestStorageClassesKeepAndEncryptData(t *testing.T) {
	r := plantest.Run(t, program(Target{}))
	for _, tier := range []string{"maxiops", "standard", "hdd"} {
		class := plantest.Inputs[storagev1.StorageClass](r, "StorageClass", "net-upcloud-block-storage-"+tier)
		assert.Equal(t, map[string]string{"tier": tier, "encryption": "data-at-rest"}, class.Parameters)
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, *class.ReclaimPolicy)
		assert.Equal(t, tier == "maxiops", class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true", tier)
	}
}

func TestApproverNeverDenies(t *testing.T) {
	args := deployment(plantest.Run(t, program(Target{})), approverName).Spec.Template.Spec.Containers[0].Args
	assert.Subset(t, args, []string{
		"--skip-deny-step", "--bypass-dns-resolution", "--provider-regex=^(?:w-1)$", "--provider-ip-prefixes=10.0.0.0/24,192.0.2.7/32",
	})
}

func TestApproverMatchesWholeNames(t *testing.T) {
	names := []string{"w-1", "a.example.com"}
	for i := range 1000 {
		names = append(names, fmt.Sprintf("%063d", i))
	}
	argument, err := namesArgument(names)
	require.NoError(t, err)
	pattern := regexp.MustCompile(strings.TrimPrefix(argument, "--provider-regex="))
	for _, name := range names {
		assert.True(t, pattern.MatchString(name), name)
	}
	for _, name := range []string{"", "w-10", "xw-1", "a-example.com", "a.example.com.other"} {
		assert.False(t, pattern.MatchString(name), name)
	}
}

func TestApproverRefusesWhatItCouldNotStartWith(t *testing.T) {
	_, err := namesArgument(nil)
	assert.ErrorContains(t, err, "at least one node")
	_, err = namesArgument([]string{strings.Repeat("a", maxArgument)})
	assert.ErrorContains(t, err, "too long")
	_, err = networksArgument(nil)
	assert.ErrorContains(t, err, "at least one network")
	_, err = networksArgument([]string{"10.0.0.1"})
	assert.ErrorContains(t, err, "not a CIDR")
}
