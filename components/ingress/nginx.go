package ingress

import (
	"maps"
	"strconv"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	nginxName       = "ingress-nginx"
	nginxLease      = "ingress-nginx-leader"
	nginxHealthPort = 10254
	nginxUser       = 101
	nginxGroup      = 82
	// nginxGracePeriod is longer than the 240 seconds that nginx gives open connections.
	nginxGracePeriod = 300
)

func nginxSelector() map[string]string {
	return map[string]string{"app.kubernetes.io/name": nginxName, "app.kubernetes.io/part-of": nginxName}
}

// nginxController is the value by which a controller knows its classes. Each class gets its own, or two
// controllers would serve each other's Ingresses.
func nginxController(class string) string {
	if class == "nginx" {
		return "k8s.io/ingress-nginx"
	}
	return "k8s.io/ingress-nginx-" + class
}

// deployNginx leaves out the controller's admission webhook, whose flaws upstream will not fix.
func (b builder) deployNginx() (controllerPods, error) {
	b.warn("ingress-nginx was retired in March 2026 and gets no more security fixes. " +
		"Traefik is the default, and takes nginx annotations.")
	needs, err := b.nginxAccess()
	if err != nil {
		return controllerPods{}, err
	}
	className := b.Settings.ClassName
	class, err := b.ingressClass(className, nginxController(className), b.Settings.IsDefaultClass())
	if err != nil {
		return controllerPods{}, err
	}
	needs = append(needs, class)

	configMaps := map[string]map[string]string{
		"nginx-configuration": b.nginxConfig(),
		"tcp-services":        b.nginxServices("TCP"),
		"udp-services":        b.nginxServices("UDP"),
	}
	for name, entries := range configMaps {
		args := &corev1.ConfigMapArgs{Metadata: b.Meta(name)}
		if len(entries) > 0 {
			args.Data = pulumi.ToStringMap(entries)
		}
		configMap, err := corev1.NewConfigMap(b.Ctx, b.Name(name), args, b.Parent)
		if err != nil {
			return controllerPods{}, err
		}
		needs = append(needs, configMap)
	}
	if err := b.nginxDeployment(needs); err != nil {
		return controllerPods{}, err
	}
	if err := b.Budget(nginxName, nginxSelector(), b.Cluster.Nodes); err != nil {
		return controllerPods{}, err
	}
	return controllerPods{selector: nginxSelector(), httpPort: "http", httpsPort: "https"}, nil
}

func (b builder) nginxConfig() map[string]string {
	entries := map[string]string{"allow-snippet-annotations": "false"}
	switch {
	case b.usesProxyProtocol():
		entries["use-proxy-protocol"] = "true"
		entries["proxy-real-ip-cidr"] = strings.Join(b.proxyNetworks(), ",")
	case b.trustsPods():
		entries["enable-real-ip"] = "true"
		entries["proxy-real-ip-cidr"] = b.Cluster.PodCIDR.String()
	}
	maps.Copy(entries, b.Settings.Nginx.Config)
	return entries
}

// nginxServices maps each raw port of one protocol to its destination.
func (b builder) nginxServices(protocol string) map[string]string {
	destinations := map[string]string{}
	for _, raw := range b.rawPorts() {
		if raw.protocol != protocol {
			continue
		}
		destination := raw.Service
		if protocol == "TCP" && b.usesProxyProtocol() {
			destination += ":PROXY"
		}
		destinations[strconv.Itoa(raw.Port)] = destination
	}
	return destinations
}

func (b builder) nginxArgs() pulumi.StringArray {
	class := b.Settings.ClassName
	args := pulumi.ToStringArray([]string{
		"/nginx-ingress-controller",
		"--election-id=" + nginxLease,
		"--ingress-class=" + class,
		"--controller-class=" + nginxController(class),
		"--watch-ingress-without-class=" + strconv.FormatBool(b.Settings.IsDefaultClass()),
		"--configmap=$(POD_NAMESPACE)/nginx-configuration",
		"--tcp-services-configmap=$(POD_NAMESPACE)/tcp-services",
		"--udp-services-configmap=$(POD_NAMESPACE)/udp-services",
		"--annotations-prefix=nginx.ingress.kubernetes.io",
		"--enable-metrics=true",
		"--default-ssl-certificate=$(POD_NAMESPACE)/" + b.certificateSecret(),
	})
	if entry := b.entry(); entry != nil {
		return append(args, pulumi.Sprintf("--publish-status-address=%s", entry.Address))
	}
	return append(args, pulumi.String("--publish-service=$(POD_NAMESPACE)/"+serviceName))
}

// envFromField is a variable that holds a field of the pod itself.
func envFromField(name, path string) *corev1.EnvVarArgs {
	field := &corev1.ObjectFieldSelectorArgs{ApiVersion: pulumi.String("v1"), FieldPath: pulumi.String(path)}
	return &corev1.EnvVarArgs{Name: pulumi.String(name), ValueFrom: &corev1.EnvVarSourceArgs{FieldRef: field}}
}

func (b builder) nginxContainer() *corev1.ContainerArgs {
	ports := corev1.ContainerPortArray{
		workload.Port("http", 80, "TCP"),
		workload.Port("https", 443, "TCP"),
		workload.Port("metrics", nginxHealthPort, "TCP"),
	}
	for _, raw := range b.rawPorts() {
		ports = append(ports, workload.Port(raw.name(), raw.Port, raw.protocol))
	}
	security := workload.Unprivileged(nginxUser, nginxGroup)
	// The controller writes nginx.conf.
	security.ReadOnlyRootFilesystem = pulumi.Bool(false)
	security.Capabilities = &corev1.CapabilitiesArgs{
		Drop: pulumi.ToStringArray([]string{"ALL"}),
		Add:  pulumi.ToStringArray([]string{"NET_BIND_SERVICE"}),
	}
	liveness := workload.Probe("/healthz", "metrics", 5)
	liveness.InitialDelaySeconds = pulumi.Int(10)
	return &corev1.ContainerArgs{
		Name:  pulumi.String("controller"),
		Image: pulumi.String(b.Cluster.Charts.Image(b.Settings.Nginx.Image)),
		Args:  b.nginxArgs(),
		Env: corev1.EnvVarArray{
			envFromField("POD_NAME", "metadata.name"),
			envFromField("POD_NAMESPACE", "metadata.namespace"),
			&corev1.EnvVarArgs{Name: pulumi.String("LD_PRELOAD"), Value: pulumi.String("/usr/local/lib/libmimalloc.so")},
		},
		Ports:           ports,
		Resources:       workload.Resources(b.Settings.Resources),
		SecurityContext: security,
		ReadinessProbe:  workload.Probe("/healthz", "metrics", 3),
		LivenessProbe:   liveness,
		Lifecycle: &corev1.LifecycleArgs{PreStop: &corev1.LifecycleHandlerArgs{
			Exec: &corev1.ExecActionArgs{Command: pulumi.ToStringArray([]string{"/wait-shutdown"})},
		}},
	}
}

func (b builder) nginxDeployment(needs []pulumi.Resource) error {
	_, err := appsv1.NewDeployment(b.Ctx, b.Name(nginxName), &appsv1.DeploymentArgs{
		Metadata: b.Meta(nginxName, workload.Timeout(b.Settings.Timeout)),
		Spec: &appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(b.Settings.Replicas),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(nginxSelector()),
			Template: &corev1.PodTemplateSpecArgs{
				Metadata: &metav1.ObjectMetaArgs{
					Labels: pulumi.ToStringMap(nginxSelector()),
					Annotations: pulumi.ToStringMap(map[string]string{
						"prometheus.io/scrape": "true",
						"prometheus.io/port":   strconv.Itoa(nginxHealthPort),
					}),
				},
				Spec: &corev1.PodSpecArgs{
					Containers:                    corev1.ContainerArray{b.nginxContainer()},
					ServiceAccountName:            pulumi.String(nginxName),
					AutomountServiceAccountToken:  pulumi.Bool(true),
					NodeSelector:                  workload.LinuxOnly(),
					TopologySpreadConstraints:     workload.SpreadOverHosts(nginxSelector()),
					TerminationGracePeriodSeconds: pulumi.Int(nginxGracePeriod),
				},
			},
		},
	}, b.Parent, pulumi.DependsOn(needs))
	return err
}
