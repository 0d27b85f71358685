package test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/status"
	"github.com/slipway-platform/slipway/test/harness"
)

// breakable is a sandbox that a test breaks in one way after another.
type breakable struct {
	t       *testing.T
	cluster harness.Objects
	state   []apitype.ResourceV3
}

func (p *breakable) patch(ref kube.Ref, patch string, subresource ...string) {
	p.t.Helper()
	api, err := p.cluster.Resource(ref)
	require.NoError(p.t, err)
	_, err = api.Patch(p.t.Context(), ref.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{},
		subresource...)
	require.NoError(p.t, err)
}

func (p *breakable) setReady(ref kube.Ref, value, reason, message string) {
	p.t.Helper()
	condition := fmt.Sprintf(`{"type": "Ready", "status": %q, "reason": %q, "message": %q}`, value, reason, message)
	p.patch(ref, `{"status": {"conditions": [`+condition+`]}}`, "status")
}

// expireIn gives a Certificate a lifetime of 90 days, of which the given number are left.
func (p *breakable) expireIn(ref kube.Ref, days int) {
	p.t.Helper()
	at := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.RFC3339) }
	p.patch(ref, fmt.Sprintf(`{"status": {"notBefore": %q, "notAfter": %q}}`, at(days-90), at(days)), "status")
}

func (p *breakable) remove(ref kube.Ref) {
	p.t.Helper()
	api, err := p.cluster.Resource(ref)
	require.NoError(p.t, err)
	require.NoError(p.t, api.Delete(p.t.Context(), ref.Name, metav1.DeleteOptions{}))
}

// faults returns the bad lines of `status`. It runs the checks in this process, to save an export of the state.
func (p *breakable) faults(ctx context.Context) []status.Line {
	report := status.Run(ctx, status.Cluster(p.state)...)
	return slices.DeleteFunc(report.Lines, func(line status.Line) bool { return line.OK })
}

// shows checks that a breakage causes a bad line that was not there before. The line must belong to the check, name
// the cause, and suggest the next step.
func (p *breakable) shows(check, cause, next string, breakage func()) {
	p.t.Helper()
	matches := func(line status.Line) bool {
		return line.Check == check && strings.Contains(line.Detail, cause) && strings.Contains(line.Next, next)
	}
	look := func(ctx context.Context) error {
		faults := p.faults(ctx)
		if !slices.ContainsFunc(faults, matches) {
			return fmt.Errorf("the bad lines are %+v", faults)
		}
		return nil
	}
	require.Error(p.t, look(p.t.Context()), "%q is there before its breakage", cause)
	breakage()
	harness.Eventually(p.t, "status to say "+cause, look)
}

// killKwok ends the controller that plays the kubelets and the load balancer, so that it cannot undo a breakage.
func killKwok(t *testing.T, dir string) {
	t.Helper()
	for _, pid := range harness.Processes(t, dir) {
		ps := exec.CommandContext(t.Context(), "ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid))
		command, err := ps.Output()
		require.NoError(t, err)
		if program, _, _ := strings.Cut(string(command), " -"); strings.HasSuffix(program, "kwok-controller") {
			require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
			return
		}
	}
	require.FailNow(t, "the sandbox runs no kwok-controller")
}

func TestStatusNamesEachBreakage(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	project := harness.NewProject(t, "sandbox", fmt.Sprintf(`
slipway:cluster:
  provider: sandbox
  gatewayAPI: %s
  pools: {control: {role: control-plane, count: 1}, apps: {count: 2}}
slipway:ingress: {domain: example.com}
slipway:tunnel: {token: %s}
slipway:gitops: {url: "git@github.com:example/fleet.git", secrets: {extra: {data: {key: %s}}}}`,
		charts.GatewayAPI, harness.Secret(tunnelToken("planted")), harness.Secret(plantedExtra))+charts.Config())
	assert.Contains(t, project.Fail("status", "--format", "yaml"), "use one of: text, json")
	project.Run("up")
	untouched := string(project.Run("status"))
	for _, check := range []string{"issuer", "certificate", "Flux"} {
		assert.Regexp(t, "(?m)^"+check+" +ok .* no controller runs in the sandbox", untouched)
	}
	var export struct{ Deployment apitype.DeploymentV3 }
	require.NoError(t, json.Unmarshal([]byte(project.Pulumi("stack", "export", "--show-secrets")), &export))
	p := &breakable{t: t, cluster: project.Objects(), state: export.Deployment.Resources}
	dir := project.SandboxDir()

	deployment := func(namespace, name string) kube.Ref {
		return kube.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: name}
	}
	var (
		issuer      = kube.Ref{APIVersion: "cert-manager.io/v1", Kind: "ClusterIssuer", Name: "local-ca"}
		service     = kube.Ref{APIVersion: "v1", Kind: "Service", Namespace: "ingress", Name: "ingress"}
		certificate = kube.Ref{
			APIVersion: "cert-manager.io/v1",
			Kind:       "Certificate",
			Namespace:  "ingress",
			Name:       "default-certificate",
		}
		repository = kube.Ref{
			APIVersion: "source.toolkit.fluxcd.io/v1",
			Kind:       "GitRepository",
			Namespace:  "flux-system",
			Name:       "flux-system",
		}
		kustomization = kube.Ref{
			APIVersion: "kustomize.toolkit.fluxcd.io/v1",
			Kind:       "Kustomization",
			Namespace:  "flux-system",
			Name:       "flux-system",
		}
	)
	elsewhere := *p
	elsewhere.state = slices.DeleteFunc(slices.Clone(p.state), func(r apitype.ResourceV3) bool {
		return r.Type == protocol.SandboxCluster
	})
	assert.Len(t, elsewhere.faults(t.Context()), 4, "on any other cluster, a silent controller is a fault")
	for _, ref := range []kube.Ref{issuer, certificate, repository, kustomization} {
		p.setReady(ref, "True", "Succeeded", "")
	}
	p.expireIn(certificate, 40)
	harness.Eventually(t, "the platform to be healthy", func(ctx context.Context) error {
		if faults := p.faults(ctx); len(faults) > 0 {
			return fmt.Errorf("%+v", faults)
		}
		return nil
	})
	healthy := string(project.Run("status"))
	t.Log("\n" + healthy)
	for _, row := range []string{
		"API +ok",
		"nodes +ok +3 ready",
		"add-on +ok +Deployment ingress/traefik",
		"ingress +ok .* is at [0-9]",
		"issuer +ok",
		"tunnel +ok",
		"Flux +ok +GitRepository",
		"Flux +ok +Kustomization",
		"certificate +ok +Certificate",
		"certificate +ok +the API server's",
		"certificate +ok +the kubeconfig's",
	} {
		assert.Regexp(t, "(?m)^"+row, healthy)
	}

	p.patch(kustomization, `{"status": {"lastAppliedRevision": "a", "lastAttemptedRevision": "a"}}`, "status")
	p.setReady(kustomization, "Unknown", "Progressing", "")
	assert.Empty(t, p.faults(t.Context()), "Flux applies the same revision again")
	p.shows("Flux", "BuildFailed: no such path", "in Git", func() {
		p.setReady(kustomization, "False", "BuildFailed", "no such path")
	})
	p.shows("Flux", "is suspended", `"suspend":false`, func() { p.patch(kustomization, `{"spec": {"suspend": true}}`) })
	p.shows("Flux", "GitOperationFailed: refused", "deployKey", func() {
		p.setReady(repository, "False", "GitOperationFailed", "refused "+plantedExtra)
	})
	p.shows("issuer", "ErrGetKeyPair: no key", "describe clusterissuer/local-ca", func() {
		p.setReady(issuer, "False", "ErrGetKeyPair", "no key")
	})
	p.shows("issuer", "is missing", "up --refresh", func() { p.remove(issuer) })
	p.shows("certificate", "has not been renewed", "describe certificate/", func() { p.expireIn(certificate, 10) })
	p.shows("certificate", "expired on", "describe certificate/", func() { p.expireIn(certificate, -1) })
	p.shows("certificate", "Failed: rate limited", "issuer first", func() {
		p.setReady(certificate, "False", "Failed", "rate limited")
	})

	const nowhere = `{"spec": {
		"strategy": {"type": "Recreate", "rollingUpdate": null},
		"template": {"spec": {"nodeSelector": {"no": "where"}}}}}`
	p.shows("add-on", "cannot be scheduled", "logs deployment/traefik", func() {
		p.patch(deployment("ingress", "traefik"), nowhere)
	})
	p.shows("tunnel", "cannot be scheduled", "Cloudflare", func() {
		p.patch(deployment("cloudflared", "cloudflared"), nowhere)
	})
	p.shows("add-on", "scaled to zero", "kubectl scale", func() {
		p.patch(deployment("flux-system", "flux"), `{"spec": {"replicas": 0}}`)
	})
	p.shows("release", "Deployment cert-manager/cert-manager is missing", "up --refresh", func() {
		p.remove(deployment("cert-manager", "cert-manager"))
	})

	killKwok(t, dir)
	p.shows("ingress", "to 192.0.2.1", "DNS", func() {
		p.patch(service, `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`, "status")
	})
	p.shows("ingress", "has no address", "MetalLB", func() {
		p.patch(service, `{"status": {"loadBalancer": {"ingress": null}}}`, "status")
	})

	nodes, err := p.cluster.Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	node := kube.Ref{APIVersion: "v1", Kind: "Node", Name: nodes.Items[0].Name}
	p.shows("nodes", node.Name+" is cordoned", "uncordon "+node.Name, func() {
		p.patch(node, `{"spec": {"unschedulable": true}}`)
	})
	p.shows("nodes", "has DiskPressure", "describe node/", func() {
		p.patch(node, `{"status": {"conditions": [{"type": "DiskPressure", "status": "True"}]}}`, "status")
	})
	p.shows("nodes", "is not ready: no status", "kubelet", func() {
		p.setReady(node, "Unknown", "NodeStatusUnknown", "no status")
	})
	p.shows("nodes", nodes.Items[1].Name+" is missing", "up --refresh", func() {
		p.remove(kube.Ref{APIVersion: "v1", Kind: "Node", Name: nodes.Items[1].Name})
	})

	// The sandbox stands in for a cluster on servers.
	p.state = append(p.state, apitype.ResourceV3{Type: protocol.BootstrapType})
	setMembers := func(members ...protocol.Member) {
		spec := protocol.ClusterSpec{Version: "1.33.5", Members: members}
		p.state[len(p.state)-1].Inputs = map[string]any{"wanted": spec}
	}
	setMembers(protocol.Member{Name: node.Name})
	p.patch(node, `{"status": {"nodeInfo": {"kubeletVersion": "v1.33.5+build"}}}`, "status")
	p.shows("nodes", ", not v1.33.5", "upgrade", func() {
		p.patch(node, `{"status": {"nodeInfo": {"kubeletVersion": "v1.33.50"}}}`, "status")
	})
	p.shows("nodes", "absent is missing", "up --refresh", func() { setMembers(protocol.Member{Name: "absent"}) })

	broken := project.Fail("status")
	assert.Regexp(t, `(?m)^Flux +BAD .*refused \[secret\]\n +Next: Check`, string(broken))
	project.AssertNoLeak(plantedExtra, tunnelToken("planted"), "PRIVATE KEY")

	// While its processes are frozen, the API's port still accepts connections.
	for _, pid := range harness.Processes(t, dir) {
		require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	}
	soon, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	frozen := p.faults(soon)
	harness.KillSandbox(t, dir)
	require.Len(t, frozen, 1)
	assert.Contains(t, frozen[0].Detail, "does not answer")

	var stopped status.Report
	out := project.Fail("status", "--format", "json")
	require.NoError(t, json.NewDecoder(strings.NewReader(string(out))).Decode(&stopped))
	assert.False(t, stopped.OK)
	require.Len(t, stopped.Lines, 2, "the API, and the kubeconfig's certificate")
	assert.Contains(t, stopped.Lines[0].Detail, "connection refused")
	assert.Contains(t, stopped.Lines[0].Next, "starts a stopped cluster")
}
