package kubeadm

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const (
	// apiServerFolder holds the files that the API server's flags name, and is mounted into its pod.
	apiServerFolder      = "/etc/kubernetes/slipway"
	encryptionConfigPath = apiServerFolder + "/encryption.yaml"
	auditPolicyPath      = apiServerFolder + "/audit-policy.yaml"
	oidcCAPath           = apiServerFolder + "/oidc-ca.crt"
	auditLogFolder       = "/var/log/kubernetes"
	criSocket            = "unix:///run/containerd/containerd.sock"
)

// etcdImageTags are for the minors whose own etcd is too old to be upgraded to that of the next minor.
var etcdImageTags = map[string]string{
	"1.33": "3.5.26-0", // From an earlier release, the upgrade to etcd 3.6 can bring removed members back.
	"1.36": "3.6.16-0", // kubeadm has 3.6.8, and a rolling upgrade to etcd 3.7 needs 3.6.11.
}

// clusterSettings returns kubeadm's ClusterConfiguration for a control plane that runs a version, and the fingerprint
// of the settings. Each component gets the fingerprint in its environment. So any change restarts the component, and
// a host can tell which settings its components run with.
func clusterSettings(setup protocol.Setup, version string) (clusterConfiguration, string) {
	controlPlane := setup.ControlPlane
	noProfiling := map[string]string{"profiling": "false"}
	settings := clusterConfiguration{
		typeMeta:                  kubeadmType("ClusterConfiguration"),
		ClusterName:               controlPlane.Name,
		ControlPlaneEndpoint:      setup.Endpoint,
		ImageRepository:           controlPlane.Registry,
		CertificateValidityPeriod: fmt.Sprintf("%dh", 24*controlPlane.CertificateDays),
		APIServer: component{
			ExtraArgs:    extraArgs(apiServerFlags(controlPlane), controlPlane.APIServerArgs),
			ExtraVolumes: apiServerVolumes(controlPlane),
			CertSANs:     append([]string{setup.PublicName}, controlPlane.ExtraSANs...),
		},
		ControllerManager: component{ExtraArgs: extraArgs(noProfiling, controlPlane.ControllerManagerArgs)},
		Scheduler:         component{ExtraArgs: extraArgs(noProfiling, controlPlane.SchedulerArgs)},
	}
	settings.Networking.PodSubnet = controlPlane.PodCIDR
	settings.Networking.ServiceSubnet = controlPlane.ServiceCIDR
	settings.DNS.ImageRepository = controlPlane.Registry + "/coredns"
	settings.Proxy.Disabled = !controlPlane.KubeProxy

	settingsFingerprint := fingerprint(fmt.Sprintln(toYAML(settings), apiServerFiles(controlPlane)))

	// The fingerprint leaves out the fields below, so that neither a version nor etcd's image counts as a setting.
	environment := []nameValue{{Name: "SLIPWAY_SETTINGS", Value: settingsFingerprint}}
	settings.APIServer.ExtraEnvs = environment
	settings.ControllerManager.ExtraEnvs = environment
	settings.Scheduler.ExtraEnvs = environment
	settings.KubernetesVersion = "v" + version
	settings.Etcd.Local.DataDir = "/var/lib/etcd"
	settings.Etcd.Local.ImageTag = etcdImageTags[downloads.Minor(setup.Software.Version)]
	return settings, settingsFingerprint
}

// extraArgs returns a component's flags, sorted by name. A flag of the user's wins over ours.
func extraArgs(ours, users map[string]string) []nameValue {
	flags := maps.Clone(ours)
	maps.Copy(flags, users)
	var args []nameValue
	for _, name := range sortedKeys(flags) {
		args = append(args, nameValue{Name: name, Value: flags[name]})
	}
	return args
}

func apiServerFlags(controlPlane *protocol.ControlPlane) map[string]string {
	flags := map[string]string{
		"encryption-provider-config": encryptionConfigPath,
		"profiling":                  "false",
		// A stopping API server goes on serving until the load balancer has noticed that it is not ready.
		"shutdown-delay-duration": "8s",
		// Without this, open watches would keep it running until it is killed.
		"shutdown-send-retry-after": "true",
	}
	if audit := controlPlane.AuditLog; audit.Enabled {
		flags["audit-policy-file"] = auditPolicyPath
		flags["audit-log-path"] = auditLogFolder + "/audit.log"
		flags["audit-log-maxage"] = strconv.Itoa(audit.Days)
		flags["audit-log-maxbackup"] = "9"
		flags["audit-log-maxsize"] = "100"
	}
	if oidc := controlPlane.OIDC; oidc != nil {
		flags["oidc-issuer-url"] = oidc.IssuerURL
		flags["oidc-client-id"] = oidc.ClientID
		flags["oidc-username-claim"] = oidc.UsernameClaim
		flags["oidc-groups-claim"] = oidc.GroupsClaim
		flags["oidc-username-prefix"] = oidc.Prefix
		flags["oidc-groups-prefix"] = oidc.Prefix
		if oidc.CACertificate != "" {
			flags["oidc-ca-file"] = oidcCAPath
		}
	}
	return flags
}

// apiServerFiles returns the files that the API server's flags name, except those that hold secrets.
func apiServerFiles(controlPlane *protocol.ControlPlane) []file {
	var files []file
	if audit := controlPlane.AuditLog; audit.Enabled {
		policy := audit.Policy
		if policy == "" {
			policy = embeddedText("files/audit-policy.yaml")
		}
		files = append(files, file{path: auditPolicyPath, mode: "600", text: policy})
	}
	if oidc := controlPlane.OIDC; oidc != nil && oidc.CACertificate != "" {
		files = append(files, file{path: oidcCAPath, mode: "600", text: oidc.CACertificate})
	}
	return files
}

func apiServerVolumes(controlPlane *protocol.ControlPlane) []hostPathMount {
	volumes := []hostPathMount{{
		Name:      "slipway",
		HostPath:  apiServerFolder,
		MountPath: apiServerFolder,
		ReadOnly:  true,
		PathType:  "DirectoryOrCreate",
	}}
	if controlPlane.AuditLog.Enabled {
		volumes = append(volumes, hostPathMount{
			Name:      "audit",
			HostPath:  auditLogFolder,
			MountPath: auditLogFolder,
			PathType:  "DirectoryOrCreate",
		})
	}
	return volumes
}

// registrationOf returns the settings with which a kubelet registers its Node.
func registrationOf(placement protocol.Placement, setup protocol.Setup) nodeRegistration {
	flags := map[string]string{"node-ip": placement.PrivateAddress, "hostname-override": placement.Name}
	// With an external cloud provider, a new Node is tainted until a cloud controller has set it up. So only a node with
	// a provider ID gets these flags: without a controller, it would never run a pod.
	if providerID := placement.KubeletProviderID(); providerID != "" {
		flags["cloud-provider"] = "external"
		flags["provider-id"] = providerID
	}
	return nodeRegistration{
		Name:                  placement.Name,
		CRISocket:             criSocket,
		Taints:                append([]config.Taint{}, placement.Taints...),
		KubeletExtraArgs:      extraArgs(flags, nil),
		IgnorePreflightErrors: setup.IgnorePreflightErrors,
	}
}
