//go:build vm

package kind

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

const (
	node     = "slipway-dev-control-plane"
	apiPort  = 6443
	nodePort = 30022
	podPort  = 8000
)

// podRange is the one in the node image's CNI file.
var podRange = netip.MustParsePrefix("10.244.0.0/24")

// stack has one node and no add-ons. Its containerd patch is the node's only way to images.
func stack(t *testing.T, registry string, hostPort int) string {
	return fmt.Sprintf(`slipway:cluster:
  provider: kind
  version: %q
  cni: none
  metallb: {enabled: false}
  metricsServer: {enabled: false}
  kind:
    engine: docker
    image: %s
    httpPort: %d
    httpsPort: %d
    portMappings: [{containerPort: %d, hostPort: %d}]
    containerdPatches:
      - |
        [plugins."io.containerd.grpc.v1.cri".registry.mirrors]
        "registry.k8s.io".endpoint = ["http://%[7]s/v2/registry.k8s.io"]
        "%[7]s".endpoint = ["http://%[7]s"]
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}`,
		guest.Kubernetes, nodeImage, harness.FreePort(t), harness.FreePort(t), nodePort, hostPort, registry)
}

// Under emulation this needs a core to itself, or the node does not boot within kind's 30 seconds.
func TestAPodAnswersOnAMappedPort(t *testing.T) {
	network := guest.NewNetwork(t)
	docker := startDocker(t, network)
	t.Log("Docker", docker.run(t, "version", "--format={{.Server.Version}}"), "holds the node image")
	hostPort := harness.FreePort(t)
	project := harness.NewProject(t, "dev", stack(t, network.Registry, hostPort))
	project.Env = append(project.Env, docker.env...)
	project.Timeout = 2 * stepTimeout

	// kind picks the API server's port during `up`, which then calls it.
	forwarded := make(chan error, 1)
	go func() { forwarded <- docker.forward(t.Context(), node, apiPort) }()
	assert.Contains(t, project.Run("up").Steps(), "create Kind cluster")
	require.NoError(t, <-forwarded)
	created := docker.run(t, "ps", "--all", "--format={{.Names}} {{.State}} {{.ID}}")
	require.Regexp(t, "^"+node+` running \w+$`, created)
	t.Log("up made", created)

	address := startWebPod(t, project.Client(), network.Registry+"/"+guest.ShellImage)
	assert.True(t, podRange.Contains(address), "the pod's address is %s", address)

	require.NoError(t, docker.forward(t.Context(), node, nodePort))
	url := "http://" + harness.Loopback(hostPort) + "/"
	answer := awaitAnswer(t, url)
	t.Logf("GET %s: %s", url, answer)
	assert.Equal(t, "web answers from "+address.String(), answer)

	project.Run("up").AssertEmpty(t)
	assert.Equal(t, created, docker.run(t, "ps", "--all", "--format={{.Names}} {{.State}} {{.ID}}"))

	project.Run("destroy")
	assert.Empty(t, docker.run(t, "ps", "--all", "--quiet"))
	assert.Empty(t, docker.run(t, "volume", "ls", "--quiet"))
}

// startWebPod serves, behind the node port, the name and address that a pod sees for itself. It returns the address
// that the cluster reports.
func startWebPod(t *testing.T, client *kubernetes.Clientset, image string) netip.Addr {
	t.Helper()
	meta := metav1.ObjectMeta{Name: "web", Labels: map[string]string{"app": "web"}}
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type:     corev1.ServiceTypeNodePort,
		Selector: meta.Labels,
		Ports:    []corev1.ServicePort{{Port: podPort, NodePort: nodePort}},
	}}
	_, err := client.CoreV1().Services(metav1.NamespaceDefault).Create(t.Context(), service, metav1.CreateOptions{})
	require.NoError(t, err)

	script := fmt.Sprintf(`address=$(ip -4 -o address show eth0 | awk -F '[ /]+' '{print $4}')
echo "$(hostname) answers from $address" >/tmp/index.html
exec httpd -f -p %d -h /tmp`, podPort)
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "web", Image: image, Command: []string{"sh", "-ec", script}}},
	}}
	pods := client.CoreV1().Pods(metav1.NamespaceDefault)
	// It is refused until the controller manager has made the namespace's ServiceAccount.
	require.NoError(t, wait.For(t.Context(), "the pod to be accepted", stepTimeout, func(ctx context.Context) error {
		_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
		return err
	}))

	var address netip.Addr
	require.NoError(t, wait.For(t.Context(), "the pod to run", stepTimeout, func(ctx context.Context) error {
		found, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if found.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("it is %s: %s", found.Status.Phase, warnings(ctx, client))
		}
		address, err = netip.ParseAddr(found.Status.PodIP)
		return err
	}))
	return address
}

// warnings say why a pod stays in ContainerCreating, which its status does not.
func warnings(ctx context.Context, client *kubernetes.Clientset) string {
	options := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Pod"}
	events, err := client.CoreV1().Events(metav1.NamespaceDefault).List(ctx, options)
	if err != nil {
		return err.Error()
	}
	var messages []string
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return strings.Join(messages, "\n")
}

func awaitAnswer(t *testing.T, url string) string {
	t.Helper()
	client := &http.Client{Timeout: time.Minute}
	var body []byte
	require.NoError(t, wait.For(t.Context(), "an answer from "+url, stepTimeout, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
		return err
	}))
	return strings.TrimSpace(string(body))
}
