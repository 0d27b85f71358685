package controllers

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	cloudName  = "upcloud-cloud-controller"
	cloudImage = "ghcr.io/upcloudltd/cloud-controller-manager:v1.2.3"
	cloudPort  = 10258
	cloudDir   = "/etc/upcloud"
	cloudFile  = "config.yaml"
	loopback   = "127.0.0.1"
)

// CloudController runs UpCloud's cloud controller manager, which initializes nodes and makes load balancers for
// Services. It needs no network plugin, so the resource that it returns is ready only once its pods are.
func CloudController(t Target, u UpCloud) (pulumi.Resource, error) {
	kubeSystem := t.scope()
	account, err := kubeSystem.Account(cloudName, "slipway:"+cloudName, leaderElection("cloud-controller-manager"), rbacv1.PolicyRuleArray{
		workload.Rule("", "nodes", "get list watch update patch delete"),
		workload.Rule("", "services", "list watch patch"),
		workload.Rule("", "nodes/status services/status", "patch"),
		workload.Rule("", "events", "create patch"),
	})
	if err != nil {
		return nil, err
	}
	secret, err := u.newCredentials(kubeSystem, cloudName, "UPCLOUD_API_USER", "UPCLOUD_API_PASSWORD")
	if err != nil {
		return nil, err
	}
	file := u.ClusterID.ToStringOutput().ApplyT(u.cloudConfig).(pulumi.StringOutput)
	configMap, err := corev1.NewConfigMap(t.Ctx, kubeSystem.Name(cloudName), &corev1.ConfigMapArgs{
		Metadata: kubeSystem.Meta(cloudName), Data: pulumi.StringMap{cloudFile: file},
	}, kubeSystem.Parent)
	if err != nil {
		return nil, err
	}
	secret.annotations["checksum/config"] = file.ApplyT(workload.Checksum).(pulumi.StringOutput)

	// The taints of a node that waits for this controller and the network plugin. A cordon is not among them.
	pod := t.onControlPlane(cloudName, corev1.ContainerArray{cloudContainer(t, u, secret.env)},
		"node.cloudprovider.kubernetes.io/uninitialized", "node.kubernetes.io/not-ready",
		"node.kubernetes.io/network-unavailable", "node.cilium.io/agent-not-ready")
	pod.HostNetwork, pod.DnsPolicy = pulumi.Bool(true), pulumi.String("Default")
	pod.Volumes = corev1.VolumeArray{
		&corev1.VolumeArgs{Name: pulumi.String("config"), ConfigMap: &corev1.ConfigMapVolumeSourceArgs{Name: configMap.Metadata.Name()}},
	}
	return appsv1.NewDeployment(t.Ctx, kubeSystem.Name(cloudName), &appsv1.DeploymentArgs{
		Metadata: kubeSystem.Meta(cloudName, workload.Timeout(t.Timeout)),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: t.replicas(),
			// An old pod goes first, since it may hold the port on the only node that a new one could use.
			Strategy: &appsv1.DeploymentStrategyArgs{
				Type:          pulumi.String("RollingUpdate"),
				RollingUpdate: &appsv1.RollingUpdateDeploymentArgs{MaxSurge: pulumi.Int(0), MaxUnavailable: pulumi.Int(1)},
			},
			Selector: workload.Selector(selector(cloudName)),
			Template: template(cloudName, secret.annotations, pod),
		},
	}, kubeSystem.Parent, pulumi.DependsOn(account))
}

func cloudContainer(t Target, u UpCloud, env corev1.EnvVarArray) *corev1.ContainerArgs {
	c := t.container("controller", cloudImage, arguments(
		"cloud-controller-manager", // the image's entry point is only an init process
		"--cloud-provider=upcloud",
		"--cloud-config="+cloudDir+"/"+cloudFile,
		"--configure-cloud-routes=false",
		"--bind-address="+loopback,
		fmt.Sprintf("--secure-port=%d", cloudPort),
		// It would listen on every address, though it has no webhooks.
		"--webhook-secure-port=0",
		// Only probes call it, so it needs no right to read extension-apiserver-authentication.
		"--authentication-skip-lookup=true",
	))
	// Nothing routes the kubernetes Service until the network plugin runs.
	c.Env = slices.Concat(env, corev1.EnvVarArray{
		&corev1.EnvVarArgs{Name: pulumi.String("KUBERNETES_SERVICE_HOST"), Value: u.APIHost},
		&corev1.EnvVarArgs{Name: pulumi.String("KUBERNETES_SERVICE_PORT"), Value: pulumi.String(strconv.Itoa(u.APIPort))},
	})
	// On the host's network, declaring the port makes the scheduler put one pod on a node.
	c.Ports = corev1.ContainerPortArray{workload.Port("https", cloudPort, "TCP")}
	c.ReadinessProbe, c.LivenessProbe = cloudProbe(3), cloudProbe(8)
	c.VolumeMounts = corev1.VolumeMountArray{mount("config", cloudDir)}
	return c
}

func cloudProbe(failures int) *corev1.ProbeArgs {
	probe := workload.Probe("/healthz", "https", failures)
	probe.HttpGet = &corev1.HTTPGetActionArgs{
		Scheme: pulumi.String("HTTPS"), Host: pulumi.String(loopback), Port: pulumi.Int(cloudPort), Path: pulumi.String("/healthz"),
	}
	return probe
}

func (u UpCloud) cloudConfig(clusterID string) (string, error) {
	type settings struct {
		ClusterID        string `json:"clusterID"`
		ClusterName      string `json:"clusterName"`
		LoadBalancerPlan string `json:"loadBalancerPlan,omitempty"`
	}
	text, err := yaml.Marshal(map[string]settings{"data": {clusterID, u.ClusterName, u.LoadBalancerPlan}})
	return string(text), err
}
