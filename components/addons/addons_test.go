package addons_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/slipway-platform/slipway/components/addons"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/protocol"
)

type files map[string]string

// folder writes the files into the test's working folder, and returns the settings of one add-on named app.
func folder(t *testing.T, contents files) map[string]config.Addon {
	t.Chdir(t.TempDir())
	for name, text := range contents {
		path := filepath.Join("app", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return map[string]config.Addon{"app": {Path: "app"}}
}

func program(settings map[string]config.Addon, edits ...func(*addons.Args)) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		var balancer struct {
			pulumi.CustomResourceState

			Address pulumi.StringOutput `pulumi:"address"`
		}
		if err := ctx.RegisterResource("test:index:Balancer", "balancer", nil, &balancer); err != nil {
			return err
		}
		args := &addons.Args{
			Settings: settings,
			Cluster: cluster.Info{
				Kubeconfig: pulumi.String("{}"),
				Facts:      map[string]string{"SLIPWAY_CLUSTER_NAME": "test"},
			},
			Facts: []pulumi.StringMap{{
				"SLIPWAY_DOMAIN":          pulumi.String("example.com"),
				"SLIPWAY_INGRESS_CLASS":   pulumi.String("edge"),
				"SLIPWAY_INGRESS_ADDRESS": balancer.Address,
				"SLIPWAY_ISSUER":          pulumi.String("local-ca").ToStringOutput(),
			}},
			Variables:  map[string]string{"COUNT": "3"},
			IngressURL: pulumi.String("https://127.0.0.1:8443"),
		}
		for _, edit := range edits {
			edit(args)
		}
		_, err := addons.New(ctx, "addons", args, inside)
		return err
	}
}

func manifest(apiVersion, kind, metadata string, more ...string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n",
		apiVersion, kind, metadata, strings.Join(more, "\n"))
}

// kindsBefore lists the kinds of the resources that one depends on.
func kindsBefore(dependent plan.Resource) []string {
	var kinds []string
	for _, urn := range dependent.DependsOn {
		kinds = append(kinds, resource.URN(urn).Type().Name().String())
	}
	return kinds
}

func TestTheExample(t *testing.T) {
	hello := map[string]config.Addon{"hello": {Path: "../../examples/hello", URL: "HTTPS://Hello.${SLIPWAY_DOMAIN}"}}
	r := plantest.Run(t, program(hello))
	r.AssertWellFormed()
	route := plantest.Inputs[networkingv1.Ingress](r, "Ingress", "addons-hello/hello")
	assert.Equal(t, "edge", *route.Spec.IngressClassName)
	assert.Equal(t, "hello.example.com", route.Spec.Rules[0].Host)
	assert.NotContains(t, r.JSON(), "config.kubernetes.io")
	assert.Equal(t, []protocol.Workload{{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "hello", Name: "hello"}},
		plantest.Inputs[protocol.Workloads](r, "Workloads", "addons-hello").Workloads)
	assert.Equal(t,
		protocol.Answer{URL: "https://hello.example.com", IngressURL: "https://127.0.0.1:8443", TimeoutSeconds: 300},
		plantest.Inputs[protocol.Answer](r, "Answer", "addons-hello"))
	assert.Equal(t, []string{"Workloads"}, kindsBefore(r.Get("Answer", "addons-hello")))

	r = plantest.Run(t, program(hello, func(args *addons.Args) { args.Cluster.Simulated = true }))
	assert.Empty(t, r.OfKind("Answer"))
	assert.Contains(t, r.Warnings[0], "https://hello.example.com is not requested")
}

func TestWithoutAddonsNothingIsRegistered(t *testing.T) {
	assert.Empty(t, plantest.Run(t, program(nil)).OfKind("Addons"))
}

func TestOrder(t *testing.T) {
	r := plantest.Run(t, program(folder(t, files{"all.yaml": "" +
		manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: a") +
		manifest("example.com/v1", "Widget", "name: a, namespace: shop") +
		manifest("apps/v1", "Deployment", "name: a, namespace: shop") +
		manifest("v1", "ConfigMap", "name: a, namespace: shop") +
		manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: widgets.example.com",
			"spec: {group: example.com, names: {kind: Widget}}") +
		manifest("v1", "Namespace", "name: shop"),
	})))
	for kind, want := range map[string][]string{
		"Namespace":                      nil,
		"ConfigMap":                      {"Namespace"},
		"Deployment":                     {"Namespace", "ConfigMap"},
		"Widget":                         {"Namespace", "CustomResourceDefinition", "Deployment"},
		"ValidatingWebhookConfiguration": {"Widget"},
	} {
		assert.ElementsMatch(t, want, kindsBefore(r.OfKind(kind)[0]), kind)
	}
}

func TestVariables(t *testing.T) {
	r := plantest.Run(t, program(folder(t, files{"all.yaml": "" +
		manifest("example.com/v1", "Widget", `name: "w-${SLIPWAY_CLUSTER_NAME}"`, `spec:
  count: ${COUNT}
  tier: ${TIER:=dev}
  script: echo $${HOME} $HOME
  hosts: [fixed, "${SLIPWAY_INGRESS_ADDRESS//./-}.example.com"]`) +
		manifest("example.com/v1", "Widget", "name: issued", `spec: {issuer: "${SLIPWAY_ISSUER:0:5}"}`) +
		manifest("example.com/v1", "Widget", "name: raw, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}",
			`spec: {script: "${HOME}"}`) +
		manifest("v1", "Secret", "name: s", `stringData: {host: "${SLIPWAY_INGRESS_ADDRESS}"}`),
	})))
	assert.Equal(t, map[string]any{
		"count":  3.0,
		"tier":   "dev",
		"script": "echo ${HOME} $HOME",
		"hosts":  []any{"fixed", plan.Unknown},
	}, r.Get("Widget", "addons-default/w-test").Inputs["spec"])
	assert.Equal(t, plan.Unknown, r.Get("Secret", "addons-default/s").Inputs["stringData"])
	assert.Equal(t, "local", r.Spec("Widget", "addons-default/issued", "issuer"))
	assert.Equal(t, "${HOME}", r.Spec("Widget", "addons-default/raw", "script"))
}

func TestSecretsStaySecret(t *testing.T) {
	r := plantest.Run(t, program(folder(t, files{
		"kustomization.yaml": "{resources: [saved.yaml], secretGenerator: [{name: made, literals: [a=planted]}]}",
		"saved.yaml": manifest("v1", "Secret",
			"name: saved, annotations: {kubectl.kubernetes.io/last-applied-configuration: planted}",
			"stringData: {a: planted}", "data: {b: cGxhbnRlZA==}"),
	})))
	assert.Len(t, r.OfKind("Secret"), 2)
	assert.NotRegexp(t, "planted|cGxhbnRlZA", r.JSON())
}

func TestWhatFluxWouldNotPruneIsKept(t *testing.T) {
	r := plantest.Run(t, program(folder(t, files{"all.yaml": manifest("v1", "Namespace", "name: gone") +
		manifest("v1", "Namespace", "name: kept, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"),
	})))
	assert.True(t, r.Get("Namespace", "addons-kept").Options.RetainOnDelete)
	assert.False(t, r.Get("Namespace", "addons-gone").Options.RetainOnDelete)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	a := manifest("v1", "ConfigMap", "name: a", "data:\n  text: |\n    one\n    two")
	b := manifest("v1", "ConfigMap", "name: b")
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	clean := plantest.Run(t, program(folder(t, files{"all.yaml": a + b}))).JSON()
	for name, contents := range map[string]files{
		"from Windows":     {"A.YAML": windows(a), "sub/b.yml": windows(b)},
		"empty documents":  {"all.yaml": "# ${UNSET}\n" + a + "---\n# none\n" + b + "---", "empty.yaml": ""},
		"with other files": {"all.yaml": a + b, "README.md": "a: b", ".sops.yaml": "a: b", ".github/ci.yaml": "a: b"},
		"a list": {"all.yaml": a +
			"---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]}"},
		"saved from a cluster": {"all.yaml": a +
			manifest("v1", "ConfigMap", `name: b, namespace: default, uid: x, resourceVersion: "1"`, "status: {}")},
		"a base below": {
			"b.yaml": b, "base/a.yaml": a, "base/no.yaml": "[", "base/Kustomization": "resources: [a.yaml]",
		},
		"a kustomization": {
			"kustomization.yml": windows("bases: [base]\nresources:\n- b.yaml\n-\n"), "b.yaml": b,
			"base/kustomization.yaml": windows("resources: [../a.yaml]\n"), "a.yaml": a,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, clean, plantest.Run(t, program(folder(t, contents))).JSON())
		})
	}
}

func TestBadFolders(t *testing.T) {
	const k = "kustomization.yaml"
	good := manifest("v1", "ConfigMap", "name: a")
	secret := func(more string) files { return files{"s.yaml": manifest("v1", "Secret", "name: s", more)} }
	for want, contents := range map[string]files{
		`"app" does not exist`:                            nil,
		`"app" holds no manifests`:                        {"README.md": ""},
		`holds no manifests; put`:                         {"a.yaml": "# none"},
		"app/s.yaml is not valid YAML near line":          secret("stringData: {a: planted: [}"),
		"app/values.yaml: document 1 is not a Kubernetes": {"values.yaml": "password: planted"},
		`app/s.yaml: Secret "s": a field cannot be decod`: secret("data: {a: planted!}"),
		`app/s.yaml: Secret "s": stringData`:              secret("stringData: {a: [planted]}"),
		"encrypted with SOPS":                             secret(`stringData: {a: "ENC[AES256_GCM,data:planted]"}`),
		"variables that are not set: A, B; set them":      secret(`stringData: {a: "planted${B}${A}${B}"}`),
		"expression is malformed":                         secret(`stringData: {a: "planted${"}`),
		"one of its keys has a variable":                  secret(`stringData: {"${SLIPWAY_ISSUER}": planted}`),
		"its name or one of its keys":                     {"a.yaml": manifest("v1", "Pod", `name: "${SLIPWAY_ISSUER}"`)},
		"metadata.labels":                                 {"a.yaml": manifest("v1", "Pod", "name: a, labels: {a: 1}")},
		`"Shop" is not a valid namespace`:                 {"a.yaml": manifest("v1", "Pod", "name: a, namespace: Shop")},
		"apiVersion or kind is misspelt":                  {"a.yaml": manifest("v1", "pod", "name: a")},
		`quote a name such as "no"`:                       {"a.yaml": manifest("v1", "Pod", "name: no")},
		"./b.yaml":                                        {"a.yaml": good, "b.yaml": good},
		`app/kustomization.yaml lists "b.yaml"`:           {k: "resources: [b.yaml]"},
		`app/kustomization.yaml: invalid Kustomization`:   {k: "resource: [b.yaml]"},
		"app/base has no kustomization.yaml":              {k: "resources: [base]", "base/a.yaml": good},
		"cycle detected":                                  {k: "resources: [base]", "base/" + k: "resources: [..]"},
		`"127.0.0.1:1/a.yaml" is remote`:                  {k: "resources: [https://u:planted@127.0.0.1:1/a.yaml]"},
		`app/base/kustomization.yaml: "127.0.0.1:a/b" is`: {"base/" + k: "resources: [git@127.0.0.1:a/b]"},
		`"http://127.0.0.1:1/p" is remote`:                {k: "patches: [{path: http://127.0.0.1:1/p}]"},
		"app/a.yaml is larger than the limit":             {"a.yaml": good + strings.Repeat("#", config.MaxFileBytes)},
		"past the limit of 500 objects":                   {"a.yaml": strings.Repeat(good, 501)},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := plantest.Try(program(folder(t, contents)))
			require.ErrorContains(t, err, "addons.app.path: ")
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "planted")
		})
	}
}

func TestMisspeltFieldsAreRefused(t *testing.T) {
	for field, text := range map[string]string{
		"spec.replica": manifest("apps/v1", "Deployment", "name: a", "spec: {replica: 2}"),
		"spec.ingress[0].form": manifest("networking.k8s.io/v1", "NetworkPolicy", "name: a",
			"spec: {ingress: [{form: [{podSelector: {}}]}]}"),
		"spec.containers[0].securitycontext": manifest("v1", "Pod", "name: a",
			`spec: {containers: [{name: a, image: "${SLIPWAY_ISSUER}", securitycontext: {runAsNonRoot: true}}]}`),
		"stringdata":         manifest("v1", "Secret", "name: a", "stringdata: {a: planted}"),
		"metadata.Namespace": manifest("v1", "ConfigMap", "name: a, Namespace: shop"),
		"metadata.label":     manifest("example.com/v1", "Widget", "name: a, label: {a: b}", "spec: {any: thing}"),
	} {
		t.Run(field, func(t *testing.T) {
			_, err := plantest.Try(program(folder(t, files{"a.yaml": text})))
			require.ErrorContains(t, err, "addons.app.path: app/a.yaml: ")
			require.ErrorContains(t, err, `"a": unknown field "`+field+`"; check`)
			assert.NotContains(t, err.Error(), "planted")
		})
	}
}

func TestBadSettings(t *testing.T) {
	folder(t, files{"a.yaml": manifest("v1", "ConfigMap", "name: a")})
	for want, settings := range map[string]map[string]config.Addon{
		"addons.a.path: is required":                  {"a": {}},
		`the key "My App" is not a valid name`:        {"My App": {Path: "app"}},
		`addons.a.path: "app/a.yaml" is a file`:       {"a": {Path: "app/a.yaml"}},
		"default/a is also in app/a.yaml of add-on a": {"a": {Path: "app"}, "b": {Path: "./app/"}},
		"is not an HTTPS URL":                         {"a": {Path: "app", URL: "a.example.com"}},
		"holds a login":                               {"a": {Path: "app", URL: "https://u:p@a.example.com"}},
		"has no valid host name":                      {"a": {Path: "app", URL: "https://*.example.com"}},
		"needs DOMAIN, which is not set":              {"a": {Path: "app", URL: "https://a.${DOMAIN}"}},
	} {
		_, err := plantest.Try(program(settings))
		require.ErrorContains(t, err, want)
	}
}
