package kubeadm

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// renderer renders the files that a node needs for kubeadm's init, join and upgrade. It touches no host.
type renderer struct {
	identity pki.Identity
	limits   *limits
}

// systemdUnit returns one of the units in files/, at its place on a host.
func systemdUnit(name string) file {
	return file{path: "/etc/systemd/system/" + name, mode: "644", text: embeddedText("files/" + name)}
}

// markerFiles mark a host as a node of this cluster, and must be written before any other file. They also note that a
// new node has had its OS updates, so that it is not rebooted right after it has joined.
func (r renderer) markerFiles(placement protocol.Placement, setup protocol.Setup) []file {
	files := []file{{
		path: "/etc/slipway/claim",
		mode: "644",
		text: r.identity.Fingerprint() + " " + placement.Name + "\n",
	}}
	if setup.OSUpdates != "" {
		files = append(files, file{
			path: "/etc/slipway/os-updates",
			mode: "644",
			text: setup.OSUpdates + " before-joining\n",
		})
	}
	return files
}

// controlPlaneFiles are the cluster's keys and settings, and the timer that renews its certificates. No worker gets
// any of them.
func (r renderer) controlPlaneFiles(placement protocol.Placement, setup protocol.Setup, version string) []file {
	renewService := systemdUnit("slipway-renew.service")
	renewService.text = fmt.Sprintf(renewService.text, setup.ControlPlane.CertificateDays/2)

	files := apiServerFiles(setup.ControlPlane)
	files = append(files, r.keyFiles()...)
	return append(files,
		file{path: "/etc/slipway/kubeadm.yaml", mode: "600", text: r.kubeadmSettings(placement, setup, version)},
		// The script is an upkeep file too. It is written here so that the timer never exists without it.
		renewScript(),
		renewService,
		systemdUnit("slipway-renew.timer"),
	)
}

func (r renderer) keyFiles() []file {
	const folder = "/etc/kubernetes/pki/"
	identity := r.identity
	encryptionKey := base64.StdEncoding.EncodeToString(identity.EncryptionKey)
	encryptionConfig := fmt.Sprintf(embeddedText("files/encryption.yaml"), encryptionKey)
	return []file{
		{path: folder + "ca.crt", mode: "644", text: identity.CA.Public},
		{path: folder + "ca.key", mode: "600", text: identity.CA.Private},
		{path: folder + "front-proxy-ca.crt", mode: "644", text: identity.FrontProxyCA.Public},
		{path: folder + "front-proxy-ca.key", mode: "600", text: identity.FrontProxyCA.Private},
		{path: folder + "etcd/ca.crt", mode: "644", text: identity.EtcdCA.Public},
		{path: folder + "etcd/ca.key", mode: "600", text: identity.EtcdCA.Private},
		{path: folder + "sa.pub", mode: "644", text: identity.ServiceAccount.Public},
		{path: folder + "sa.key", mode: "600", text: identity.ServiceAccount.Private},
		{path: encryptionConfigPath, mode: "600", text: encryptionConfig},
	}
}

// kubeadmSettings renders kubeadm's config file for a control plane that runs a version.
func (r renderer) kubeadmSettings(placement protocol.Placement, setup protocol.Setup, version string) string {
	// From 1.35 on, init's first wait for the API server is an ordinary API call, which gets one minute by default.
	timeouts := r.timeouts()
	timeouts["kubernetesAPICall"] = max(r.limits.componentTimeout(), time.Minute).String()

	initSettings := initConfiguration{
		typeMeta: kubeadmType("InitConfiguration"),
		// kubeadm always creates a token. Each join gets its own, so this one expires at once.
		BootstrapTokens:  []initToken{{TTL: "1s"}},
		NodeRegistration: registrationOf(placement, setup),
		LocalAPIEndpoint: apiEndpoint{AdvertiseAddress: placement.PrivateAddress},
		Timeouts:         timeouts,
	}
	cluster, _ := clusterSettings(setup, version)
	kubelet := kubeletConfiguration{
		typeMeta:           typeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"},
		CgroupDriver:       "systemd",
		ServerTLSBootstrap: true,
	}
	return toYAML(initSettings) + "---\n" + toYAML(cluster) + "---\n" + toYAML(kubelet)
}

func (r renderer) joinFile(in protocol.Node, token bootstrapToken) (file, error) {
	ca, err := r.identity.CA.Parsed()
	if err != nil {
		return file{}, err
	}
	caHash := fmt.Sprintf("sha256:%x", sha256.Sum256(ca.Leaf.RawSubjectPublicKeyInfo))
	settings := joinConfiguration{
		typeMeta:         kubeadmType("JoinConfiguration"),
		NodeRegistration: registrationOf(in.Placement, in.Setup),
		Timeouts:         r.timeouts(),
	}
	settings.Discovery.BootstrapToken = discoveryToken{
		APIServerEndpoint: in.Endpoint,
		Token:             token.text(),
		CACertHashes:      []string{caHash},
	}
	if in.Role == config.ControlPlane {
		settings.ControlPlane = &joinControlPlane{LocalAPIEndpoint: apiEndpoint{AdvertiseAddress: in.PrivateAddress}}
	}
	return file{path: "/etc/slipway/join.yaml", mode: "600", text: toYAML(settings)}, nil
}

func (r renderer) upgradeFile(setup protocol.Setup) file {
	// The disruption budget has checked the cluster's health. kubeadm's own checks would fail on a drained or single node.
	ignored := append([]string{"CreateJob", "ControlPlaneNodesReady"}, setup.IgnorePreflightErrors...)
	ignoresAll := len(setup.IgnorePreflightErrors) == 1 && strings.EqualFold(setup.IgnorePreflightErrors[0], "all")
	if ignoresAll {
		// kubeadm refuses any other name beside "all".
		ignored = setup.IgnorePreflightErrors
	}
	settings := upgradeConfiguration{
		typeMeta: kubeadmType("UpgradeConfiguration"),
		Apply:    upgradePhase{IgnorePreflightErrors: ignored},
		Node:     upgradePhase{IgnorePreflightErrors: ignored},
		Timeouts: r.timeouts(),
	}
	return file{path: "/etc/slipway/upgrade.yaml", mode: "600", text: toYAML(settings)}
}

// timeouts returns the limits of kubeadm's own waits, by their names in its config.
func (r renderer) timeouts() map[string]string {
	timeout := r.limits.componentTimeout().String()
	return map[string]string{
		"controlPlaneComponentHealthCheck": timeout,
		"kubeletHealthCheck":               timeout,
		"tlsBootstrap":                     timeout,
		"discovery":                        timeout,
		"upgradeManifests":                 timeout,
	}
}
