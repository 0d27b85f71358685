package kubelet

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"sigs.k8s.io/yaml"
)

// settings has the config file's fields, which are exported, and the flags.
type settings struct {
	StaticPodPath      string         `json:"staticPodPath"`
	ServerTLSBootstrap bool           `json:"serverTLSBootstrap"`
	ProviderID         string         `json:"providerID"`
	Taints             []corev1.Taint `json:"registerWithTaints"`

	version, name                   string
	kubeconfig, bootstrapKubeconfig string
	ip                              net.IP
	labels                          map[string]string
}

// ownVersion reads the line that the lab appends to this program, which makes one build serve as every release.
func ownVersion() (string, error) {
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer program.Close()
	if _, err := program.Seek(-32, io.SeekEnd); err != nil {
		return "", err
	}
	end, err := io.ReadAll(program)
	return string(end[bytes.LastIndexByte(end, '\n')+1:]), err
}

func readSettings(version string, args []string) (settings, error) {
	parsed := settings{version: version}
	hostname, err := os.Hostname()
	if err != nil {
		return parsed, err
	}
	flags := pflag.NewFlagSet("kubelet", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&parsed.name, "hostname-override", hostname, "")
	flags.StringVar(&parsed.kubeconfig, "kubeconfig", "", "")
	flags.StringVar(&parsed.bootstrapKubeconfig, "bootstrap-kubeconfig", "", "")
	flags.IPVar(&parsed.ip, "node-ip", nil, "")
	config := flags.String("config", "", "")
	providerID := flags.String("provider-id", "", "")
	cloud := flags.String("cloud-provider", "", "")
	labels := flags.StringSlice("node-labels", nil, "")
	taints := flags.StringSlice("register-with-taints", nil, "")
	if err := flags.Parse(args); err != nil {
		return parsed, err
	}
	data, err := os.ReadFile(*config)
	if err != nil {
		return parsed, err
	}
	if err := yaml.Unmarshal(data, &parsed); err != nil {
		return parsed, err
	}
	parsed.ProviderID = cmp.Or(*providerID, parsed.ProviderID)
	parsed.labels = map[string]string{}
	for _, label := range *labels {
		key, value, _ := strings.Cut(label, "=")
		parsed.labels[key] = value
	}
	if *cloud == "external" {
		*taints = append(*taints, "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule")
	}
	for _, taint := range *taints {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		parsed.Taints = append(parsed.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	if parsed.ip == nil {
		parsed.ip, err = utilnet.ChooseHostInterface()
	}
	return parsed, err
}
