package kubeadm

import (
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// These types are the parts of kubeadm's v1beta4 config that Slipway sets. kubeadm's own types can be imported only
// together with all of Kubernetes.

// toYAML renders one of the types in this file, which cannot fail.
func toYAML[T any](document T) string {
	data, err := yaml.Marshal(document)
	if err != nil {
		panic(err)
	}
	return string(data)
}

type typeMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

func kubeadmType(kind string) typeMeta {
	return typeMeta{APIVersion: "kubeadm.k8s.io/v1beta4", Kind: kind}
}

type nameValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type hostPathMount struct {
	Name      string `json:"name"`
	HostPath  string `json:"hostPath"`
	MountPath string `json:"mountPath"`
	ReadOnly  bool   `json:"readOnly"`
	PathType  string `json:"pathType"`
}

type component struct {
	ExtraArgs    []nameValue     `json:"extraArgs,omitempty"`
	ExtraEnvs    []nameValue     `json:"extraEnvs,omitempty"`
	ExtraVolumes []hostPathMount `json:"extraVolumes,omitempty"`
	CertSANs     []string        `json:"certSANs,omitempty"`
}

type clusterConfiguration struct {
	typeMeta
	ClusterName               string    `json:"clusterName"`
	KubernetesVersion         string    `json:"kubernetesVersion"`
	ControlPlaneEndpoint      string    `json:"controlPlaneEndpoint"`
	ImageRepository           string    `json:"imageRepository"`
	CertificateValidityPeriod string    `json:"certificateValidityPeriod"`
	APIServer                 component `json:"apiServer"`
	ControllerManager         component `json:"controllerManager"`
	Scheduler                 component `json:"scheduler"`
	Networking                struct {
		PodSubnet     string `json:"podSubnet"`
		ServiceSubnet string `json:"serviceSubnet"`
	} `json:"networking"`
	DNS struct {
		ImageRepository string `json:"imageRepository"`
	} `json:"dns"`
	Proxy struct {
		Disabled bool `json:"disabled"`
	} `json:"proxy"`
	Etcd struct {
		Local struct {
			DataDir  string `json:"dataDir"`
			ImageTag string `json:"imageTag,omitempty"`
		} `json:"local"`
	} `json:"etcd"`
}

type nodeRegistration struct {
	Name      string `json:"name"`
	CRISocket string `json:"criSocket"`
	// Taints must be an empty list and never null, or a control plane gets kubeadm's default taint.
	Taints                []config.Taint `json:"taints"`
	KubeletExtraArgs      []nameValue    `json:"kubeletExtraArgs"`
	IgnorePreflightErrors []string       `json:"ignorePreflightErrors,omitempty"`
}

type apiEndpoint struct {
	AdvertiseAddress string `json:"advertiseAddress"`
}

type initToken struct {
	TTL string `json:"ttl"`
}

type initConfiguration struct {
	typeMeta
	BootstrapTokens  []initToken       `json:"bootstrapTokens"`
	NodeRegistration nodeRegistration  `json:"nodeRegistration"`
	LocalAPIEndpoint apiEndpoint       `json:"localAPIEndpoint"`
	Timeouts         map[string]string `json:"timeouts"`
}

type kubeletConfiguration struct {
	typeMeta
	CgroupDriver       string `json:"cgroupDriver"`
	ServerTLSBootstrap bool   `json:"serverTLSBootstrap"`
}

type discoveryToken struct {
	APIServerEndpoint string   `json:"apiServerEndpoint"`
	Token             string   `json:"token"`
	CACertHashes      []string `json:"caCertHashes"`
}

type joinControlPlane struct {
	LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
}

type joinConfiguration struct {
	typeMeta
	NodeRegistration nodeRegistration `json:"nodeRegistration"`
	Discovery        struct {
		BootstrapToken discoveryToken `json:"bootstrapToken"`
	} `json:"discovery"`
	ControlPlane *joinControlPlane `json:"controlPlane,omitempty"`
	Timeouts     map[string]string `json:"timeouts"`
}

type upgradePhase struct {
	IgnorePreflightErrors []string `json:"ignorePreflightErrors"`
}

type upgradeConfiguration struct {
	typeMeta
	Apply    upgradePhase      `json:"apply"`
	Node     upgradePhase      `json:"node"`
	Timeouts map[string]string `json:"timeouts"`
}
