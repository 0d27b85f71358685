//go:build vm && charts && linux

package platform

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/vm/guest"
)

// probes is a pod on each worker that serves its node's name, and a Service that leads to them.
const probes = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: probe, namespace: default}
spec:
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec:
      containers:
        - name: shell
          image: %s
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          command: [sh, -c, 'echo "$NODE" >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
---
apiVersion: v1
kind: Service
metadata: {name: probe, namespace: default}
spec: {selector: {app: probe}, ports: [{port: 80, targetPort: 8080}]}`

func (p *platform) probes(t *testing.T) []corev1.Pod {
	t.Helper()
	return p.readyPods(t, "default", "app=probe", len(p.workers))
}

func (p *platform) ciliumReplacesKubeProxy(t *testing.T) {
	agents := p.readyPods(t, "kube-system", "k8s-app=cilium", len(p.workers))
	var status string
	p.await(t, "the agent tells its status", func(ctx context.Context) error {
		var err error
		status, err = p.exec(ctx, agents[0], "cilium-dbg", "status")
		return err
	})
	t.Log(status)
	assert.Regexp(t, `Cilium: +Ok`, status)
	assert.Regexp(t, `KubeProxyReplacement: +True`, status)
	assert.Regexp(t, `Encryption: +Wireguard`, status)

	daemons, err := p.client.AppsV1().DaemonSets("kube-system").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, daemons.Items, 1, "there is no kube-proxy")
}

func (p *platform) podsGetAddresses(t *testing.T) {
	p.Objects().ApplyYAML(fmt.Sprintf(probes, p.network.Registry+"/"+guest.ShellImage))
	for _, pod := range p.probes(t) {
		node, err := p.client.CoreV1().Nodes().Get(t.Context(), pod.Spec.NodeName, metav1.GetOptions{})
		require.NoError(t, err)
		t.Logf("the pod on %s has %s", node.Name, pod.Status.PodIP)
		assert.True(t, netip.MustParsePrefix(node.Spec.PodCIDR).Contains(netip.MustParseAddr(pod.Status.PodIP)))
	}
}

func (p *platform) aServiceAnswersByName(t *testing.T) {
	p.readyPods(t, "kube-system", "k8s-app=kube-dns", 2)
	for _, pod := range p.probes(t) {
		var answer string
		p.await(t, "the Service answers on "+pod.Spec.NodeName, func(ctx context.Context) error {
			var err error
			answer, err = p.fetch(ctx, pod, "http://probe.default.svc.cluster.local")
			return err
		})
		assert.Regexp(t, `^worker-[12]$`, answer)
	}
}

func (p *platform) podTrafficCrossesWireGuard(t *testing.T) {
	const phrase, lines = "readable on the wire", 1000
	pods := p.probes(t)
	client, server := pods[0], pods[1]
	_, err := p.exec(t.Context(), server, "sh", "-c", fmt.Sprintf("yes %s | head -n %d >/tmp/text", phrase, lines))
	require.NoError(t, err)
	// Only a count leaves the pod, so the text is on the wire once.
	download := func(url string) [][]byte {
		return capture(t, p.worker(client).Tap, func() {
			count, err := p.exec(t.Context(), client, "sh", "-c", "wget -q -T 60 -O - "+url+" | grep -c readable")
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(lines), count)
		})
	}
	readable := func(frames [][]byte) bool { return bytes.Contains(bytes.Join(frames, nil), []byte(phrase)) }

	text := strings.Repeat(phrase+"\n", lines)
	outside := p.lab.Serve(answering(text))
	require.True(t, readable(download("http://"+outside)), "the capture must show what comes from outside the cluster")

	frames := download("http://" + server.Status.PodIP + ":8080/text")
	t.Logf("%d bytes between pods made %d bytes of WireGuard", len(text), wireGuardBytes(frames))
	assert.False(t, readable(frames))
	assert.Greater(t, wireGuardBytes(frames), len(text))
}

func (p *platform) worker(pod corev1.Pod) *guest.Guest {
	if pod.Spec.NodeName == p.workers[0].Name {
		return p.workers[0]
	}
	return p.workers[1]
}

func answering(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
}

func (p *platform) theTunnelsPolicyHolds(t *testing.T) {
	connector := p.readyPods(t, "cloudflared", "app=cloudflared", 1)[0]
	probe := p.probes(t)[0]
	edge, elsewhere := p.lab.ServeAt(7844, answering("ok")), p.lab.Serve(answering("ok"))
	for _, test := range []struct {
		what string
		from corev1.Pod
		url  string
		open bool
	}{
		{"the connector reaches an origin by name", connector, "http://hello.hello.svc.cluster.local", true},
		{"the connector reaches Cloudflare's port", connector, "http://" + edge, true},
		{"another pod reaches a server outside", probe, "http://" + elsewhere, true},
		{"the connector does not", connector, "http://" + elsewhere, false},
		{"another pod reaches the connector's metrics", probe, "http://" + connector.Status.PodIP + ":2000/ready", true},
		{"the connector has a second port", connector, "http://127.0.0.1:8080/ready", true},
		{"another pod does not reach that", probe, "http://" + connector.Status.PodIP + ":8080/ready", false},
	} {
		if test.open {
			p.await(t, test.what, func(ctx context.Context) error {
				_, err := p.fetch(ctx, test.from, test.url)
				return err
			})
			continue
		}
		_, err := p.fetch(t.Context(), test.from, test.url)
		assert.ErrorContains(t, err, "download timed out", test.what)
		p.note(t, test.what)
	}
}
