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

	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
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
func CloudController(target kubesystem.Target, cloud UpCloud) (pulumi.Resource, error) {
	kubeSystem := target.Scope()
	leaseRules := leaderElection("cloud-controller-manager")
	account, err := kubeSystem.Account(cloudName, "slipway:"+cloudName, leaseRules, rbacv1.PolicyRuleArray{
		workload.Rule("", "nodes", "get list watch update patch delete"),
		workload.Rule("", "services", "list watch patch"),
		workload.Rule("", "nodes/status services/status", "patch"),
		workload.Rule("", "events", "create patch"),
	})
	if err != nil {
		return nil, err
	}
	secret, err := cloud.newCredentials(kubeSystem, cloudName, "UPCLOUD_API_USER", "UPCLOUD_API_PASSWORD")
	if err != nil {
		return nil, err
	}
	file := cloud.ClusterID.ToStringOutput().ApplyT(cloud.cloudConfig).(pulumi.StringOutput)
	configMap, err := corev1.NewConfigMap(target.Ctx, kubeSystem.Name(cloudName), &corev1.ConfigMapArgs{
		Metadata: kubeSystem.Meta(cloudName),
		Data:     pulumi.StringMap{cloudFile: file},
	}, kubeSystem.Parent)
	if err != nil {
		return nil, err
	}
	secret.annotations["checksum/config"] = file.ApplyT(workload.Checksum).(pulumi.StringOutput)

	// These are the taints of a node that waits for this controller and the network plugin. The taint of a cordon is
	// left out, so that a drain moves the pod.
	pod := target.OnControlPlane(cloudName, corev1.ContainerArray{cloudContainer(target, cloud, secret.env)},
		"node.cloudprovider.kubernetes.io/uninitialized",
		"node.kubernetes.io/not-ready",
		"node.kubernetes.io/network-unavailable",
		"node.cilium.io/agent-not-ready",
	)
	pod.HostNetwork = pulumi.Bool(true)
	pod.DnsPolicy = pulumi.String("Default")
	pod.Volumes = corev1.VolumeArray{
		&corev1.VolumeArgs{
			Name:      pulumi.String("config"),
			ConfigMap: &corev1.ConfigMapVolumeSourceArgs{Name: configMap.Metadata.Name()},
		},
	}
	return appsv1.NewDeployment(target.Ctx, kubeSystem.Name(cloudName), &appsv1.DeploymentArgs{
		Metadata: kubeSystem.Meta(cloudName, workload.Timeout(target.Timeout)),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: target.Replicas(),
			// An old pod goes first, since it may hold the port on the only node that a new one could use.
			Strategy: &appsv1.DeploymentStrategyArgs{
				Type:          pulumi.String("RollingUpdate"),
				RollingUpdate: &appsv1.RollingUpdateDeploymentArgs{MaxSurge: pulumi.Int(0), MaxUnavailable: pulumi.Int(1)},
			},
			Selector: workload.Selector(kubesystem.Labels(cloudName)),
			Template: kubesystem.Template(cloudName, secret.annotations, pod),
		},
	}, kubeSystem.Parent, pulumi.DependsOn(account))
}

func cloudContainer(target kubesystem.Target, cloud UpCloud, env corev1.EnvVarArray) *corev1.ContainerArgs {
	container := target.Container("controller", cloudImage,
		// The image's entry point is only an init process, so the first argument names the program.
		"cloud-controller-manager",
		"--cloud-provider=upcloud",
		"--cloud-config="+cloudDir+"/"+cloudFile,
		"--configure-cloud-routes=false",
		"--bind-address="+loopback,
		fmt.Sprintf("--secure-port=%d", cloudPort),
		// It would listen on every address, though it has no webhooks.
		"--webhook-secure-port=0",
		// Only probes call it, so it needs no right to read extension-apiserver-authentication.
		"--authentication-skip-lookup=true",
	)
	apiPort := strconv.Itoa(cloud.APIPort)
	// Nothing routes the kubernetes Service until the network plugin runs.
	container.Env = slices.Concat(env, corev1.EnvVarArray{
		&corev1.EnvVarArgs{Name: pulumi.String("KUBERNETES_SERVICE_HOST"), Value: cloud.APIHost},
		&corev1.EnvVarArgs{Name: pulumi.String("KUBERNETES_SERVICE_PORT"), Value: pulumi.String(apiPort)},
	})
	// On the host's network, declaring the port makes the scheduler put one pod on a node.
	container.Ports = corev1.ContainerPortArray{workload.Port("https", cloudPort, "TCP")}
	container.ReadinessProbe = cloudProbe(3)
	container.LivenessProbe = cloudProbe(8)
	container.VolumeMounts = corev1.VolumeMountArray{mount("config", cloudDir)}
	return container
}

func cloudProbe(failures int) *corev1.ProbeArgs {
	probe := workload.Probe("/healthz", "https", failures)
	probe.HttpGet = &corev1.HTTPGetActionArgs{
		Scheme: pulumi.String("HTTPS"),
		Host:   pulumi.String(loopback),
		Port:   pulumi.Int(cloudPort),
		Path:   pulumi.String("/healthz"),
	}
	return probe
}

func (u UpCloud) cloudConfig(clusterID string) (string, error) {
	type settings struct {
		ClusterID        string `json:"clusterID"`
		ClusterName      string `json:"clusterName"`
		LoadBalancerPlan string `json:"loadBalancerPlan,omitempty"`
	}
	data := settings{ClusterID: clusterID, ClusterName: u.ClusterName, LoadBalancerPlan: u.LoadBalancerPlan}
	text, err := yaml.Marshal(map[string]settings{"data": data})
	return string(text), err
}
