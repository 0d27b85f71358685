package test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
)

func withAddons(addons string) string {
	return `
slipway:cluster: {provider: sandbox}
slipway:certManager: {enabled: false}
slipway:ingress: {controller: nginx}
slipway:addons: {` + addons + "}"
}

func copyHello(t *testing.T, p *harness.Project) {
	example := os.DirFS(filepath.Join(harness.Root, "examples/hello"))
	require.NoError(t, os.CopyFS(filepath.Join(p.Dir, "hello"), example))
}

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true,
       schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta1, served: true, storage: false, schema: *any}`

func widget(version string) string {
	return "{apiVersion: example.com/" + version + `, kind: Widget, metadata: {name: w},
  spec: {empty: {}, size: 3, at: ["${SLIPWAY_INGRESS_ADDRESS}"]}}`
}

func helloSecret(password string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: hello},
  stringData: {password: ` + password + "}}"
}

func idlePod(cpu string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: idle},
  spec: {containers: [{name: idle, image: example.com/idle:1, resources: {requests: {cpu: ` + cpu + `}}}]}}`
}

func TestTheLifeOfAddons(t *testing.T) {
	t.Parallel()
	const hello = `hello: {path: hello, url: "https://hello.${SLIPWAY_DOMAIN}"}`
	p := harness.NewProject(t, "sandbox", withAddons(hello+", extra: {path: extra}"))
	copyHello(t, p)
	p.WriteFile("extra/a.yaml", widget("v1beta1"))
	p.WriteFile("extra/b.yaml", helloSecret("planted-first"))
	p.WriteFile("extra/z/crd.yaml", widgetCRD)
	assert.Contains(t, p.Run("up"), "https://hello.slipway.localhost is not requested: no container runs")
	client := p.Client()
	cluster := p.Objects()
	harness.RunningPods(t, client, "hello", 1)
	route, err := client.NetworkingV1().Ingresses("hello").Get(t.Context(), "hello", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "hello.slipway.localhost", route.Spec.Rules[0].Host)
	widgetRef := kube.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "w"}
	first, err := cluster.Get(t.Context(), widgetRef)
	require.NoError(t, err)
	assert.Equal(t, "map[at:["+p.Output("ingressAddress")+"] empty:map[] size:3]", fmt.Sprint(first.Object["spec"]))

	// Edits and drift update in place, and the add-on's new name changes nothing.
	p.Configure(withAddons(hello + ", renamed: {path: extra}"))
	p.WriteFile("extra/a.yaml", widget("v1"))
	p.WriteFile("extra/b.yaml", helloSecret("planted-second"))
	_, err = client.NetworkingV1().Ingresses("hello").Patch(t.Context(), "hello", types.MergePatchType,
		[]byte(`{"spec":{"ingressClassName":"other"}}`), metav1.PatchOptions{FieldManager: "kubectl"})
	require.NoError(t, err)
	assert.Contains(t, p.Run("preview"), "update Secret addons-hello/db")
	assert.Equal(t, []string{
		"update Ingress addons-hello/hello",
		"update Secret addons-hello/db",
		"update Widget addons-default/w",
	}, p.Run("up", "--refresh").Steps())
	second, err := cluster.Get(t.Context(), widgetRef)
	require.NoError(t, err)
	assert.Equal(t, first.GetUID(), second.GetUID())
	secret, err := client.CoreV1().Secrets("hello").Get(t.Context(), "db", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "planted-second", string(secret.Data["password"]))

	// Somebody else's object is refused, and a pod that does not start is named.
	cluster.ApplyYAML("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: default}}")
	p.Configure(withAddons(hello + ", renamed: {path: extra}, bad: {path: bad, timeout: 3s}"))
	p.WriteFile("bad/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}")
	assert.Contains(t, p.Fail("up"), "ConfigMap default/theirs is already in the cluster")
	p.WriteFile("bad/a.yaml", idlePod("9999"))
	out := p.Fail("up")
	assert.Contains(t, out, "waited 3s for the pods of add-on bad")
	assert.Regexp(t, "pod default/idle cannot be scheduled: .*Insufficient cpu", out)

	require.NoError(t, os.Remove(filepath.Join(p.Dir, "hello/ingress.yaml")))
	require.NoError(t, os.Remove(filepath.Join(p.Dir, "hello/kustomization.yaml")))
	p.WriteFile("hello/kustomization.yml", "{namespace: hello, resources: [app.yaml]}")
	p.Configure(withAddons(hello))
	p.Run("up")
	assert.False(t, cluster.Has("networking.k8s.io/v1", "Ingress", "hello", "hello"))
	assert.False(t, cluster.Has("v1", "Secret", "hello", "db"))
	assert.False(t, cluster.HasCRD("widgets.example.com"))
	assert.True(t, cluster.Has("apps/v1", "Deployment", "hello", "hello"))
	assert.True(t, cluster.Has("v1", "ConfigMap", "default", "theirs"))

	require.NoError(t, os.RemoveAll(filepath.Join(p.Dir, "extra")))
	p.AssertNoLeak("planted-first", "planted-second")
}

func TestAReplacementWaitsUntilTheOldObjectIsGone(t *testing.T) {
	t.Parallel()
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once, finalizers: [example.com/slow]},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: "example.com/once:%d"}]}}}}`
	p := harness.NewProject(t, "sandbox", harness.BareSandbox+"\nslipway:addons: {jobs: {path: jobs}}")
	p.WriteFile("jobs/job.yaml", fmt.Sprintf(job, 1))
	p.Run("up")
	jobs := p.Client().BatchV1().Jobs("default")

	p.WriteFile("jobs/job.yaml", fmt.Sprintf(job, 2))
	ended := make(chan error, 1)
	go func() {
		_, err := p.Try("up")
		ended <- err
	}()
	harness.Eventually(t, "the old Job to be held by its finalizer", func(ctx context.Context) error {
		old, err := jobs.Get(ctx, "once", metav1.GetOptions{})
		if err == nil && (old.DeletionTimestamp == nil || time.Since(old.DeletionTimestamp.Time) < 3*time.Second) {
			return errors.New("it has not been for three seconds")
		}
		return err
	})
	_, err := jobs.Patch(t.Context(), "once", types.MergePatchType,
		[]byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	require.NoError(t, err)

	err = <-ended
	require.NoError(t, err, p.Transcript.String())
	replaced, err := jobs.Get(t.Context(), "once", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "example.com/once:2", replaced.Spec.Template.Spec.Containers[0].Image)
}

func TestPlansOfAddons(t *testing.T) {
	t.Parallel()
	c := harness.NewProject(t, "sandbox", withAddons("hello: {path: hello}, data: {path: data}"))
	c.Env = append(c.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	copyHello(t, c)
	c.WriteFile("data/crd.yaml", widgetCRD)
	c.WriteFile("data/secret.yaml", helloSecret("planted-first"))
	c.WriteFile("data/claim.yaml",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db}, spec: {storageClassName: a}}")
	c.Shell("git init -q -b main")
	c.Commit()
	assert.Contains(t, c.Run("plan", "--base", "HEAD"), "No resource changes.")

	c.Configure(withAddons("data: {path: data}"))
	c.WriteFile("data/secret.yaml", helloSecret("planted-second"))
	c.Shell("rm data/crd.yaml; sed -i.old 's/Name: a/Name: b/' data/claim.yaml")
	out := c.Run("plan", "--base", "HEAD")
	for _, want := range []string{
		"update Secret addons-hello/db",
		"delete Deployment addons-hello/hello",
		"Namespaces are deleted, with everything in them: hello",
		"CRDs are deleted",
		"Disks are replaced by empty ones",
	} {
		assert.Contains(t, out, want)
	}
	assert.NotContains(t, out, "planted")

	c.Configure(withAddons("data: {path: dta}"))
	assert.Contains(t, c.Fail("validate"), `addons.data.path: "dta" does not exist`)
}
