package protocol

// The resource types that add-ons use.
const (
	CRDBundleType   = "slipway:kubernetes:CRDBundle"
	DNSHostsType    = "slipway:kubernetes:DNSHosts"
	FluxInstallType = "slipway:flux:Install"
	FluxSyncType    = "slipway:flux:Sync"
	RolloutType     = "slipway:kubernetes:Rollout"
	WorkloadsType   = "slipway:kubernetes:Workloads"
	AnswerType      = "slipway:http:Answer"
	SSHKeyType      = "slipway:keys:SSH"
	AuthorityType   = "slipway:keys:Authority"
)

// InCluster is the input that names a resource's cluster.
type InCluster struct {
	Kubeconfig string `json:"kubeconfig"`
}

// CRDBundle is the input of a file of CRDs that is applied and never deleted.
type CRDBundle struct {
	InCluster
	Source string `json:"source"`
	SHA256 string `json:"sha256"`
}

// DNSHosts is the input of CoreDNS's host entries.
type DNSHosts struct {
	InCluster
	Hosts map[string]string `json:"hosts"`
}

// Rollout is the input of a wait for all pods of a Helm release.
type Rollout struct {
	InCluster
	Namespace      string `json:"namespace"`
	Release        string `json:"release"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// Workloads is the input of a wait for the pods of an add-on. Any change makes it wait again.
type Workloads struct {
	InCluster
	Addon     string     `json:"addon"`
	Workloads []Workload `json:"workloads"`
	// Checksum changes with the workloads' manifests.
	Checksum       string `json:"checksum"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// Workload names an object that runs pods.
type Workload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// Answer is the input of a wait for a URL to answer through the ingress.
type Answer struct {
	URL string `json:"url"`
	// IngressURL has the address and port to connect to, whatever the URL's host resolves to.
	IngressURL string `json:"ingressURL,omitempty"`
	// CACertificate is trusted beside this machine's authorities.
	CACertificate  string `json:"caCertificate,omitempty"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// AnswerOutputs is the output of an Answer.
type AnswerOutputs struct {
	// Answered is the URL with the ingress's port.
	Answered string `json:"answered"`
}

// FluxInstall is the input of a Flux that is installed from a kustomize folder.
type FluxInstall struct {
	InCluster
	Path           string `json:"path"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// FluxSync is the input of a wait for Flux. Any change makes it wait again.
type FluxSync struct {
	InCluster
	Namespace     string `json:"namespace"`
	Repository    string `json:"repository"`
	Kustomization string `json:"kustomization"`
	// Following says, for messages, which repository and revision Flux follows.
	Following string `json:"following"`
	// PublicKey is the deploy key, which an error shows if the repository refuses it.
	PublicKey      string `json:"publicKey,omitempty"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// Key is the input of a generated key. The name labels it when it is made.
type Key struct {
	Name string `json:"name"`
}

// KeyPair is the output of a generated key. Public is an authorized_keys line or a PEM certificate.
type KeyPair struct {
	Private string `json:"private"`
	Public  string `json:"public"`
}
