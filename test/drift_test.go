package test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/drift"
	"github.com/slipway-platform/slipway/test/harness"
)

const (
	plantedInChart = "planted-chart-password"
	plantedByHand  = "planted-by-hand"
	byHand         = "kubectl-edit"
)

// driftLab is a sandbox whose Traefik is a stand-in with the objects of testdata/drift.yaml.
type driftLab struct {
	*harness.Project
	cluster harness.Objects
	release drift.Release
}

func newDriftLab(t *testing.T) *driftLab {
	t.Helper()
	charts := harness.StandInCharts(t)
	more := harness.ReadFiles(t, "testdata/drift.yaml")
	harness.WriteFiles(t, charts.Dir, map[string]string{
		"traefik/templates/more.yaml": more,
		"traefik/crds/widgets.yaml":   harness.CRD("Widget", "example.com/v1", "Cluster"),
	})
	project := harness.NewProject(t, "sandbox", fmt.Sprintf(`
slipway:cluster: {provider: sandbox, gatewayAPI: %s, dnsHosts: {git.example.com: 192.0.2.10}}
slipway:certManager: {enabled: false}
slipway:ingress: {traefik: {chart: {values: {password: %s}}}}
slipway:gitops: {url: "https://git.invalid/fleet", secrets: {extra: {data: {key: %s}}}}`,
		charts.GatewayAPI, harness.Secret(plantedInChart), harness.Secret(plantedExtra))+charts.Config())
	project.Run("up")

	var export struct{ Deployment apitype.DeploymentV3 }
	require.NoError(t, json.Unmarshal([]byte(project.Pulumi("stack", "export", "--show-secrets")), &export))
	resources := export.Deployment.Resources
	traefik := slices.IndexFunc(resources, func(resource apitype.ResourceV3) bool {
		return resource.Type == drift.ReleaseType && resource.ID == "ingress/traefik"
	})
	release, err := drift.ReleaseOf(resources[traefik])
	require.NoError(t, err)
	return &driftLab{Project: project, cluster: project.Objects(), release: release}
}

func inIngress(apiVersion, kind, name string) kube.Ref {
	return kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: "ingress", Name: name}
}

func crd(name string) kube.Ref {
	return kube.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name}
}

var (
	webDeployment = inIngress("apps/v1", "Deployment", "web")
	webService    = inIngress("v1", "Service", "web")
	webSettings   = inIngress("v1", "ConfigMap", "settings")
	webLogin      = inIngress("v1", "Secret", "login")
	webHook       = inIngress("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "web")
	corefile      = kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "kube-system", Name: "coredns"}
)

// edit sets the value at a JSON pointer to some YAML, as a field manager. An empty value removes what is there.
func (l *driftLab) edit(t *testing.T, manager string, ref kube.Ref, pointer, value string) {
	t.Helper()
	operation := fmt.Sprintf(`[{op: add, path: %q, value: %s}]`, pointer, value)
	if value == "" {
		operation = fmt.Sprintf(`[{op: remove, path: %q}]`, pointer)
	}
	patch, err := yaml.YAMLToJSON([]byte(operation))
	require.NoError(t, err)
	api, err := l.cluster.Resource(ref)
	require.NoError(t, err)
	_, err = api.Patch(t.Context(), ref.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: manager})
	require.NoError(t, err)
}

func (l *driftLab) remove(t *testing.T, ref kube.Ref) {
	t.Helper()
	api, err := l.cluster.Resource(ref)
	require.NoError(t, err)
	require.NoError(t, api.Delete(t.Context(), ref.Name, metav1.DeleteOptions{}))
}

func (l *driftLab) drifted(t *testing.T) []drift.Object {
	t.Helper()
	findings, err := l.release.Inspect(t.Context(), l.cluster.Client)
	require.NoError(t, err)
	require.Empty(t, findings.Unread)
	return findings.Drifted
}

// findsAndRestores checks that exactly one object has drifted, and that none has once it is put back.
func (l *driftLab) findsAndRestores(t *testing.T, want string) {
	t.Helper()
	drifted := l.drifted(t)
	require.Len(t, drifted, 1)
	assert.Contains(t, drifted[0].String(), want)
	require.NoError(t, l.release.Restore(t.Context(), l.cluster.Client, drifted[0]))
	assert.Empty(t, l.drifted(t))
}

func TestDriftInsideCharts(t *testing.T) {
	t.Parallel()
	lab := newDriftLab(t)
	require.Empty(t, lab.drifted(t), "nobody has touched the release")

	t.Run("edits are found and undone", lab.editsAreFoundAndUndone)
	t.Run("the commands", lab.commandsSeeAndUndoDrift)
	t.Run("only a refresh takes another writer's field", lab.onlyARefreshTakesFields)
	t.Run("another release's object is left alone", lab.anotherReleasesObjectStays)
	t.Run("what others own is no drift", lab.ownedFieldsAreQuiet)
	t.Run("what cannot be compared", lab.uncheckedIsNotFine)
	lab.AssertNoLeak(plantedInChart, plantedExtra, plantedByHand)
}

const (
	webPod       = "/spec/template/spec"
	webContainer = webPod + "/containers/0"
)

func (l *driftLab) editsAreFoundAndUndone(t *testing.T) {
	for _, test := range []struct {
		manager string
		ref     kube.Ref
		pointer string
		value   string
		want    string
	}{
		{byHand, webDeployment, webContainer + "/image", "other", "edited: spec.template.spec.containers[0].image"},
		{"script", webDeployment, webContainer + "/image", "other", "containers[0].image"},
		{byHand, webDeployment, "/spec/replicas", "0", "edited: spec.replicas"},
		{byHand, webDeployment, "/spec/strategy", "{type: Recreate}", "spec.strategy.type"},
		{byHand, webDeployment, webContainer + "/args/-", "--second", "containers[0].args"},
		{byHand, webDeployment, webContainer + "/env/-", "{name: ADDED, value: a}", "containers[0].env"},
		{byHand, webDeployment, webContainer + "/ports/1", "", "containers[0].ports"},
		{byHand, webDeployment, webContainer + "/resources/limits", "{cpu: 1}", "resources.limits.cpu"},
		{byHand, webDeployment, webContainer + "/securityContext/allowPrivilegeEscalation", "", "allowPrivilege"},
		{byHand, webDeployment, webPod + "/nodeSelector/disk", "fast", "nodeSelector.disk"},
		{byHand, webDeployment, webPod + "/hostNetwork", "true", "spec.hostNetwork"},
		{byHand, webDeployment, "/metadata/labels/injected", "other", "metadata.labels.injected"},
		{byHand, webService, "/spec/type", "ClusterIP", "spec.type"},
		{"script", webService, "/spec/selector/track", "canary", "spec.selector.track"},
		{"script", webService, "/spec/ports/0/port", "81", "spec.ports[0].port"},
		{byHand, webSettings, "/data/debug", "verbose", "ConfigMap ingress/settings was edited: data.debug"},
		{byHand, webSettings, "/data", "", "data.mode"},
		{byHand, webLogin, "/stringData", "{password: other}", "Secret ingress/login was edited: data.password"},
		{byHand, webHook, "/webhooks/0/failurePolicy", "Ignore", "Configuration web was edited: webhooks[0].failure"},
	} {
		t.Run(test.manager+" "+test.ref.Kind+test.pointer, func(t *testing.T) {
			l.edit(t, test.manager, test.ref, test.pointer, test.value)
			l.findsAndRestores(t, test.want)
		})
	}
	role := kube.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "gathered"}
	for _, ref := range []kube.Ref{webService, webLogin, role, crd("widgets.example.com")} {
		l.remove(t, ref)
		l.findsAndRestores(t, ref.Name+" is missing")
	}

	l.edit(t, byHand, webSettings, "/immutable", "true")
	frozen := l.drifted(t)
	require.Len(t, frozen, 1)
	assert.ErrorContains(t, l.release.Restore(t.Context(), l.cluster.Client, frozen[0]), "delete the object")
	l.remove(t, webSettings)
	l.findsAndRestores(t, "settings is missing")
}

func (l *driftLab) commandsSeeAndUndoDrift(t *testing.T) {
	inFlux := func(apiVersion, kind, name string) kube.Ref {
		return kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: "flux-system", Name: name}
	}
	l.remove(t, inIngress("apps/v1", "Deployment", "traefik"))
	l.remove(t, kube.Ref{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass", Name: "traefik"})
	l.remove(t, crd("httproutes.gateway.networking.k8s.io"))
	l.edit(t, byHand, webLogin, "/stringData", "{password: "+plantedByHand+"}")
	l.edit(t, byHand, webDeployment, webContainer+"/env/3/value", plantedByHand)
	l.edit(t, byHand, inFlux("v1", "Secret", "extra"), "/stringData", "{key: "+plantedByHand+"}")
	repository := inFlux("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system")
	l.edit(t, "flux", repository, "/spec/ref/branch", "hotfix")

	health := string(l.Fail("status"))
	assert.Regexp(t, `(?m)^release +BAD .* Deployment ingress/traefik is missing\n.*up --refresh`, health)
	assert.Regexp(t, `(?m)^release +BAD .* Secret ingress/login was edited: data.password`, health)
	assert.Regexp(t, `(?m)^objects +BAD +IngressClass traefik is missing`, health)
	assert.Regexp(t, `(?m)^objects +BAD +CustomResourceDefinition httproutes`, health)

	report := l.Fail("preview", "--fail-on", "drift")
	for _, want := range []string{
		"delete Deployment ingress/traefik", "update Secret ingress/login", "data.password", "containers[0].env[3].value",
		"update GitRepository", "update Secret gitops-secret-extra",
	} {
		assert.Contains(t, report, want)
	}
	assert.NotContains(t, report, "refuse")

	assert.Contains(t, l.Run("up", "--refresh"), "Put back Deployment ingress/traefik of release ingress/traefik.")
	l.Run("status")
	l.Run("preview", "--fail-on", "drift,change")
}

func (l *driftLab) onlyARefreshTakesFields(t *testing.T) {
	repository := kube.Ref{
		APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "GitRepository", Namespace: "flux-system", Name: "flux-system",
	}
	l.edit(t, byHand, repository, "/spec/ref/branch", "hotfix")
	l.Run("refresh")
	assert.Equal(t, []string{"update GitRepository gitops-repository"}, l.Run("up").Steps())

	l.edit(t, "other-team", repository, "/spec/ref/branch", "hotfix")
	l.Run("refresh")
	const conflict = `another writer owns: spec.ref.branch of "other-team"`
	refused := l.Fail("up")
	assert.Contains(t, refused, conflict)
	assert.Contains(t, refused, "nothing was changed")
	assert.Contains(t, l.Fail("up", "--skip-preview"), "field conflict")
	assert.Contains(t, l.Run("up", "--refresh"), conflict)
}

func (l *driftLab) anotherReleasesObjectStays(t *testing.T) {
	const mark = "/metadata/annotations/meta.helm.sh~1release-name"
	l.edit(t, "helm", webSettings, mark, "theirs")
	findings, err := l.release.Inspect(t.Context(), l.cluster.Client)
	require.NoError(t, err)
	l.edit(t, "helm", webSettings, mark, "traefik")
	assert.Empty(t, findings.Drifted)
	require.Len(t, findings.Unread, 1)
	assert.ErrorContains(t, findings.Unread[0].Cause, "belongs to release ingress/theirs")
}

// injectSidecars serves a webhook that rewrites the image of a new Deployment, and adds a container and an argument.
func (l *driftLab) injectSidecars(t *testing.T) {
	t.Helper()
	const patch = `[{"op": "add", "path": "` + webContainer + `/image", "value": "mirror/web:1"},
		{"op": "add", "path": "` + webContainer + `/args/-", "value": "--injected"},
		{"op": "add", "path": "` + webPod + `/containers/0", "value": {"name": "sidecar", "image": "sidecar:1"}}]`
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{
			UID:       review.Request.UID,
			Allowed:   true,
			Patch:     []byte(patch),
			PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(server.Close)
	l.addWebhook(t, "CREATE", server)
}

// addWebhook has the API server call a server on one operation on the web Deployment.
func (l *driftLab) addWebhook(t *testing.T, operation string, server *httptest.Server) {
	t.Helper()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	l.cluster.ApplyYAML(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: test}
webhooks:
  - name: test.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {injected: "yes"}}
    rules: [{operations: [%s], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]
    clientConfig: {url: %q, caBundle: %s}`, operation, server.URL, base64.StdEncoding.EncodeToString(authority)))
}

func (l *driftLab) ownedFieldsAreQuiet(t *testing.T) {
	l.RestartAPIServer("disable-admission-plugins")
	l.injectSidecars(t)
	harness.Eventually(t, "the webhook to be called", func(ctx context.Context) error {
		l.remove(t, webDeployment)
		l.findsAndRestores(t, "web is missing")
		live, err := l.cluster.Get(ctx, webDeployment)
		if err == nil && !strings.Contains(fmt.Sprint(live), "sidecar:1") {
			return errors.New("the Deployment has no sidecar")
		}
		return err
	})

	l.cluster.ApplyYAML(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
  metadata: {name: web, namespace: ingress},
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	l.edit(t, "kubectl", webDeployment, "/spec/replicas", "3")
	l.edit(t, "kubectl-rollout", webDeployment, "/spec/template/metadata/annotations", "{restartedAt: noon}")
	l.edit(t, "kubectl-label", webService, "/metadata/labels/team", "blue")
	l.edit(t, "kubectl-patch", webHook, "/webhooks/0/clientConfig/caBundle", "Y2E=")
	l.edit(t, "istio-operator", webService, "/spec/selector/revision", "stable")
	l.edit(t, "certgen", webLogin, "/data/ca", "Y2E=")
	l.remove(t, inIngress("batch/v1", "Job", "once"))
	l.remove(t, inIngress("v1", "ConfigMap", "hook"))
	assert.Empty(t, l.drifted(t))

	l.edit(t, byHand, webDeployment, webPod+"/hostNetwork", "true")
	l.findsAndRestores(t, "spec.hostNetwork")
	live, err := l.cluster.Get(t.Context(), webDeployment)
	require.NoError(t, err)
	for _, kept := range []string{"replicas:3", "sidecar:1", "restartedAt"} {
		assert.Contains(t, fmt.Sprint(live.Object["spec"]), kept)
	}

	const fluxLabel = "/metadata/labels/helm.toolkit.fluxcd.io~1name"
	l.edit(t, "helm-controller", webService, fluxLabel, "traefik")
	l.remove(t, webSettings)
	findings, err := l.release.Inspect(t.Context(), l.cluster.Client)
	require.NoError(t, err)
	assert.Equal(t, drift.Findings{TakenOver: true}, findings)
	l.edit(t, byHand, webService, fluxLabel, "")
	l.findsAndRestores(t, "settings is missing")
}

func (l *driftLab) uncheckedIsNotFine(t *testing.T) {
	// With this webhook, the API server cannot say what a write to the Deployment would do.
	broken := httptest.NewTLSServer(http.NotFoundHandler())
	defer broken.Close()
	l.addWebhook(t, "UPDATE", broken)
	record := kube.Ref{APIVersion: "v1", Kind: "Secret", Namespace: "flux-system", Name: "sh.helm.release.v1.flux.v1"}
	l.edit(t, byHand, record, "/metadata/labels/status", "failed")
	assert.Contains(t, l.Fail("preview", "--fail-on", "drift"), "Not checked for drift: Deployment ingress/web")
	health := string(l.Fail("status"))
	assert.Regexp(t, `(?m)^release +BAD +Deployment ingress/web .* cannot be read`, health)
	assert.Regexp(t, `(?m)^release +BAD +release flux-system/flux is failed at revision 1`, health)

	l.remove(t, kube.Ref{APIVersion: webHook.APIVersion, Kind: "MutatingWebhookConfiguration", Name: "test"})
	assert.Equal(t, []string{"update Release gitops-flux"}, l.Run("up", "--refresh").Steps())

	l.edit(t, byHand, corefile, "/data/Corefile", `".:53 {\n    hosts /etc/coredns/NodeHosts\n}\n"`)
	assert.Contains(t, l.Fail("up"), "already uses the hosts plugin")
}
