package rollout

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// discovery is what the client asks before it lists workloads.
var discovery = map[string]string{
	"/api":    `{"kind": "APIVersions", "versions": ["v1"]}`,
	"/api/v1": `{"kind": "APIResourceList", "groupVersion": "v1"}`,
	"/apis": `{"kind": "APIGroupList", "groups": [{"name": "apps",
		"versions": [{"groupVersion": "apps/v1", "version": "v1"}]}]}`,
	"/apis/apps/v1": `{"kind": "APIResourceList", "groupVersion": "apps/v1", "resources": [
		{"name": "deployments", "kind": "Deployment", "namespaced": true},
		{"name": "daemonsets", "kind": "DaemonSet", "namespaced": true}]}`,
}

const (
	podList = `{"apiVersion": "v1", "kind": "PodList", "items": [%s]}`
	agent   = `{"metadata": {"namespace": "kube-system", "name": "cilium-a"},
		"spec": {"nodeName": "a", "containers": [{"image": "cilium"}]},
		"status": {"conditions": [{"type": "Ready", "status": %q}]}}`
	probe = `{"spec": {"nodeName": "a"}, "status": {"phase": "Pending", "podIP": %q}}`
)

// oneNode serves a cluster whose release has rolled out. Once a probe pod is created, that pod has the given
// address, and the agent's Ready condition is agentReady.
func oneNode(t *testing.T, address, agentReady string) (kubeconfig string, probes *atomic.Int32) {
	probes = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		selector, answer := r.URL.Query().Get("labelSelector"), fmt.Sprintf(podList, "")
		switch {
		case discovery[r.URL.Path] != "":
			answer = discovery[r.URL.Path]
		case r.Method == http.MethodPost:
			probes.Add(1)
			answer = `{"apiVersion": "v1", "kind": "Pod"}`
		case r.Method == http.MethodDelete:
			probes.Add(-1)
		case selector == "k8s-app=cilium" && probes.Load() == 0:
			answer = fmt.Sprintf(podList, fmt.Sprintf(agent, "True"))
		case selector == "k8s-app=cilium":
			answer = fmt.Sprintf(podList, fmt.Sprintf(agent, agentReady))
		case strings.Contains(selector, "probe") && probes.Load() > 0:
			answer = fmt.Sprintf(podList, fmt.Sprintf(probe, address))
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "a",
		"clusters": [{"name": "a", "cluster": {"server": %q}}],
		"contexts": [{"name": "a", "context": {"cluster": "a"}}]}`, server.URL), probes
}

func TestARolloutNeedsAPodWithAnAddress(t *testing.T) {
	for name, test := range map[string]struct{ address, agentReady, failure string }{
		"it works":            {"10.244.0.9", "True", ""},
		"there's no datapath": {"", "True", "a new pod on node a has no address yet"},
		"the agent dies":      {"10.244.0.9", "False", "pod kube-system/cilium-a, is not ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := protocol.Rollout{Namespace: "kube-system", Release: "cilium", TimeoutSeconds: 3}
			var probes *atomic.Int32
			in.Kubeconfig, probes = oneNode(t, test.address, test.agentReady)
			_, _, err := Rollout{}.Create(t.Context(), "", in)
			if test.failure == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.failure)
			}
			assert.Zero(t, probes.Load(), "probes that were left")
		})
	}
}
