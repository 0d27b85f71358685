package kubeadm

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const (
	// apiFolder is mounted into the API server.
	apiFolder   = "/etc/kubernetes/slipway"
	criSocket   = "unix:///run/containerd/containerd.sock"
	auditFolder = "/var/log/kubernetes"
)

// document renders types that always marshal.
func document[T any](value T) string {
	data, err := yaml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func arguments(layers ...map[string]string) []pair {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	var list []pair
	for _, name := range sortedKeys(all) {
		list = append(list, pair{name, all[name]})
	}
	return list
}

// apiServerParts returns the flags that our settings make, and the files without secrets that those name.
func apiServerParts(s *protocol.ControlPlane) (map[string]string, []file) {
	flags := map[string]string{
		"encryption-provider-config": apiFolder + "/encryption.yaml",
		"profiling":                  "false",
		// It goes on serving while the load balancer notices that it is not ready.
		"shutdown-delay-duration": "8s",
		// Or open watches would keep it until it is killed.
		"shutdown-send-retry-after": "true",
	}
	var files []file
	if audit := s.AuditLog; audit.Enabled {
		if audit.Policy == "" {
			audit.Policy = text("files/audit-policy.yaml")
		}
		files = append(files, file{apiFolder + "/audit-policy.yaml", "600", audit.Policy})
		maps.Copy(flags, map[string]string{
			"audit-policy-file": apiFolder + "/audit-policy.yaml", "audit-log-path": auditFolder + "/audit.log",
			"audit-log-maxage": strconv.Itoa(audit.Days), "audit-log-maxbackup": "9", "audit-log-maxsize": "100",
		})
	}
	if oidc := s.OIDC; oidc != nil {
		maps.Copy(flags, map[string]string{
			"oidc-issuer-url": oidc.IssuerURL, "oidc-client-id": oidc.ClientID, "oidc-username-claim": oidc.UsernameClaim,
			"oidc-groups-claim": oidc.GroupsClaim, "oidc-username-prefix": oidc.Prefix, "oidc-groups-prefix": oidc.Prefix,
		})
		if oidc.CACertificate != "" {
			flags["oidc-ca-file"] = apiFolder + "/oidc-ca.crt"
			files = append(files, file{apiFolder + "/oidc-ca.crt", "600", oidc.CACertificate})
		}
	}
	return flags, files
}

// clusterSettings returns kubeadm's settings for a control plane that runs a version, and their fingerprint. That
// is in each component's environment, where it restarts the component and shows what it runs with.
func clusterSettings(setup protocol.Setup, version string) (clusterConfiguration, string) {
	s := setup.ControlPlane
	flags, files := apiServerParts(s)
	c := clusterConfiguration{
		kind: kubeadmKind("ClusterConfiguration"), ClusterName: s.Name, ControlPlaneEndpoint: setup.Endpoint, ImageRepository: s.Registry,
		CertificateValidityPeriod: fmt.Sprintf("%dh", 24*s.CertificateDays),
		APIServer: component{
			ExtraArgs: arguments(flags, s.APIServerArgs), CertSANs: append([]string{setup.PublicName}, s.ExtraSANs...),
			ExtraVolumes: []volume{{"slipway", apiFolder, apiFolder, true, "DirectoryOrCreate"}},
		},
		ControllerManager: component{ExtraArgs: arguments(map[string]string{"profiling": "false"}, s.ControllerManagerArgs)},
		Scheduler:         component{ExtraArgs: arguments(map[string]string{"profiling": "false"}, s.SchedulerArgs)},
	}
	if s.AuditLog.Enabled {
		c.APIServer.ExtraVolumes = append(c.APIServer.ExtraVolumes, volume{"audit", auditFolder, auditFolder, false, "DirectoryOrCreate"})
	}
	c.Networking.PodSubnet, c.Networking.ServiceSubnet = s.PodCIDR, s.ServiceCIDR
	c.DNS.ImageRepository, c.Proxy.Disabled = s.Registry+"/coredns", !s.KubeProxy

	sum := fingerprint(document(c), files)
	for _, part := range []*component{&c.APIServer, &c.ControllerManager, &c.Scheduler} {
		part.ExtraEnvs = []pair{{"SLIPWAY_SETTINGS", sum}}
	}
	c.KubernetesVersion, c.Etcd.Local.DataDir = "v"+version, "/var/lib/etcd"
	c.Etcd.Local.ImageTag = etcdImageTags[downloads.Minor(setup.Software.Version)]
	return c, sum
}

// etcdImageTags are for the minors whose own etcd is too old to be upgraded to that of the next.
var etcdImageTags = map[string]string{
	"1.33": "3.5.26-0", // from an earlier one, the step to etcd 3.6 can bring removed members back
	"1.36": "3.6.16-0", // kubeadm has 3.6.8, and a rolling upgrade to etcd 3.7 needs 3.6.11
}

func registrationOf(place protocol.Placement, setup protocol.Setup) registration {
	flags := map[string]string{"node-ip": place.PrivateAddress, "hostname-override": place.Name}
	if place.Machine != "" {
		flags["cloud-provider"], flags["provider-id"] = "external", "upcloud:////"+place.Machine
	}
	return registration{
		Name: place.Name, CRISocket: criSocket, Taints: append([]config.Taint{}, place.Taints...),
		KubeletExtraArgs: arguments(flags), IgnorePreflightErrors: setup.IgnorePreflightErrors,
	}
}

// componentTimeout bounds each of kubeadm's waits, and leaves a step the time to say why it failed.
func (c *Cluster) componentTimeout() time.Duration { return c.Timeout() * 2 / 5 }

// initTimeouts covers the start of the API server too. From 1.35, init's first wait for that is an ordinary API call,
// which gets one minute by default.
func (c *Cluster) initTimeouts() map[string]string {
	timeouts := c.timeouts()
	timeouts["kubernetesAPICall"] = max(c.componentTimeout(), time.Minute).String()
	return timeouts
}

func (c *Cluster) timeouts() map[string]string {
	limit := c.componentTimeout().String()
	return map[string]string{
		"controlPlaneComponentHealthCheck": limit, "kubeletHealthCheck": limit, "tlsBootstrap": limit, "discovery": limit, "upgradeManifests": limit,
	}
}

// nodeFiles mark a host as ours, before anything else is put on it. A new node needs no updates.
func (c *Cluster) nodeFiles(place protocol.Placement, setup protocol.Setup) []file {
	files := []file{{"/etc/slipway/claim", "644", c.id.Fingerprint() + " " + place.Name + "\n"}}
	if setup.OSUpdates != "" {
		files = append(files, file{"/etc/slipway/os-updates", "644", setup.OSUpdates + " before-joining\n"})
	}
	return files
}

// kubeadmSettings is kubeadm's file for a control plane that runs a version.
func (c *Cluster) kubeadmSettings(place protocol.Placement, setup protocol.Setup, version string) string {
	cluster, _ := clusterSettings(setup, version)
	own := initConfiguration{
		kind: kubeadmKind("InitConfiguration"), NodeRegistration: registrationOf(place, setup), Timeouts: c.initTimeouts(),
		LocalAPIEndpoint: apiEndpoint{place.PrivateAddress},
		BootstrapTokens:  []map[string]string{{"ttl": "1s"}}, // kubeadm insists on one
	}
	kubelet := kubeletConfiguration{kind{"kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"}, "systemd", true}
	return document(own) + "---\n" + document(cluster) + "---\n" + document(kubelet)
}

// controlPlaneFiles are the cluster's keys and settings. No worker gets any of them.
func (c *Cluster) controlPlaneFiles(place protocol.Placement, setup protocol.Setup, version string) []file {
	const keys = "/etc/kubernetes/pki/"
	_, files := apiServerParts(setup.ControlPlane)
	return append(files,
		file{keys + "ca.crt", "644", c.id.CA.Public}, file{keys + "ca.key", "600", c.id.CA.Private},
		file{keys + "front-proxy-ca.crt", "644", c.id.FrontProxyCA.Public}, file{keys + "front-proxy-ca.key", "600", c.id.FrontProxyCA.Private},
		file{keys + "etcd/ca.crt", "644", c.id.EtcdCA.Public}, file{keys + "etcd/ca.key", "600", c.id.EtcdCA.Private},
		file{keys + "sa.pub", "644", c.id.ServiceAccount.Public}, file{keys + "sa.key", "600", c.id.ServiceAccount.Private},
		file{apiFolder + "/encryption.yaml", "600", fmt.Sprintf(text("files/encryption.yaml"), base64.StdEncoding.EncodeToString(c.id.EncryptionKey))},
		file{"/etc/slipway/kubeadm.yaml", "600", c.kubeadmSettings(place, setup, version)},
		file{"/usr/local/sbin/slipway-renew", "755", text("files/slipway-renew")},
		file{"/etc/systemd/system/slipway-renew.service", "644", fmt.Sprintf(text("files/slipway-renew.service"), setup.ControlPlane.CertificateDays/2)},
		file{"/etc/systemd/system/slipway-renew.timer", "644", text("files/slipway-renew.timer")},
	)
}

func (c *Cluster) joinFile(in protocol.Node, token string) (file, error) {
	ca, err := c.id.CA.Parsed()
	if err != nil {
		return file{}, err
	}
	join := joinConfiguration{kind: kubeadmKind("JoinConfiguration"), NodeRegistration: registrationOf(in.Placement, in.Setup), Timeouts: c.timeouts()}
	join.Discovery.BootstrapToken = discoveryToken{in.Endpoint, token, []string{fmt.Sprintf("sha256:%x", sha256.Sum256(ca.Leaf.RawSubjectPublicKeyInfo))}}
	if in.Role == config.ControlPlane {
		join.ControlPlane = &joinControlPlane{apiEndpoint{in.PrivateAddress}}
	}
	return file{"/etc/slipway/join.yaml", "600", document(join)}, nil
}

func (c *Cluster) upgradeFile(setup protocol.Setup) file {
	// The gate has judged the cluster's health. kubeadm's own checks would fail on a drained or single node.
	ignored := upgradePhase{append([]string{"CreateJob", "ControlPlaneNodesReady"}, setup.IgnorePreflightErrors...)}
	if len(setup.IgnorePreflightErrors) == 1 && strings.EqualFold(setup.IgnorePreflightErrors[0], "all") {
		ignored = upgradePhase{setup.IgnorePreflightErrors} // which must stand alone
	}
	return file{"/etc/slipway/upgrade.yaml", "600", document(upgradeConfiguration{kubeadmKind("UpgradeConfiguration"), ignored, ignored, c.timeouts()})}
}
