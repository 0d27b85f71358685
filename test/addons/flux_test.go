//go:build addons

package addons

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/harness"
)

// buildFlux comes before t.Parallel, so that compiling does not eat into other tests' deadlines.
func buildFlux(t *testing.T) {
	t.Helper()
	for _, program := range []harness.Program{harness.SourceController, harness.KustomizeController, harness.SOPS} {
		program.Path(t)
	}
}

// fluxCRDs returns the CRDs of the controllers that the tests run.
func fluxCRDs(t *testing.T) string {
	t.Helper()
	var all string
	for _, module := range []string{harness.SourceController.Package, harness.KustomizeController.Package} {
		all += harness.ReadFiles(t, filepath.Join(harness.ModuleDir(t, "flux", module), "config", "crd", "bases", "*.yaml"))
	}
	return all
}

// startFlux runs the real controllers beside the sandbox, in which their pods cannot run.
func startFlux(t *testing.T, project *harness.Project) {
	t.Helper()
	storage := harness.Loopback(harness.FreePort(t))
	env := []string{"KUBECONFIG=" + project.KubeconfigFile(), "RUNTIME_NAMESPACE=flux-system"}
	quiet := []string{"--metrics-addr=0", "--health-addr=0", "--min-retry-delay=200ms", "--max-retry-delay=2s"}
	harness.Start(t, env, harness.SourceController.Path(t),
		append(quiet, "--storage-path="+t.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)...)
	harness.Start(t, env, harness.KustomizeController.Path(t), quiet...)
}

func sopsEncrypt(t *testing.T, recipient, text string) string {
	t.Helper()
	dir := t.TempDir()
	harness.WriteFiles(t, dir, map[string]string{"secret.yaml": text})
	cmd := exec.CommandContext(t.Context(), harness.SOPS.Path(t),
		"encrypt", "--age", recipient, "--encrypted-regex", "^stringData$", "secret.yaml")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir}
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func TestFluxAppliesTheExampleAndASOPSSecret(t *testing.T) {
	buildFlux(t)
	t.Parallel()
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	git, charts := harness.NewGitServer(t), harness.StandInCharts(t)
	example := os.DirFS(filepath.Join(harness.Root, "examples", "hello"))
	require.NoError(t, os.CopyFS(filepath.Join(git.Dir, "apps", "hello"), example))
	git.Commit(map[string]string{"apps/secret.yaml": sopsEncrypt(t, identity.Recipient().String(),
		"apiVersion: v1\nkind: Secret\nmetadata: {name: sealed, namespace: default}\nstringData: {word: planted in Git}\n")})
	harness.WriteFiles(t, charts.Dir, map[string]string{"flux2/crds/all.yaml": fluxCRDs(t)})

	stack := func(gitOps string) string {
		return fmt.Sprintf(`slipway:cluster: {provider: sandbox, name: laptop, gatewayAPI: %s}
slipway:gitops: {url: %q, knownHosts: %q, path: apps, sops: {ageKey: %s}, %s}`,
			charts.GatewayAPI, git.URL, git.KnownHosts, harness.Secret(identity.String()), gitOps) + charts.Config()
	}
	project := harness.NewProject(t, "sandbox", stack(""))
	project.Run("up")
	startFlux(t, project)
	deployKey := project.Output("deployKey")

	project.Configure(stack("wait: true, timeout: 20s"))
	refused := project.Fail("up")
	assert.Regexp(t, "GitRepository flux-system/flux-system: GitOperationFailed: .*unable to authenticate", refused)
	assert.Contains(t, refused, "must know this deploy key: "+deployKey)

	git.Authorize(deployKey)
	project.Configure(stack("wait: true"))
	project.Run("up")
	client, ctx := project.Client(), t.Context()
	secret, err := client.CoreV1().Secrets("default").Get(ctx, "sealed", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "planted in Git", string(secret.Data["word"]))
	assert.Contains(t, harness.RunningPods(t, client, "hello", 1)[0].Spec.Containers[0].Args, "--name=Hello from laptop")
	ingress, err := client.NetworkingV1().Ingresses("hello").Get(ctx, "hello", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "hello.slipway.localhost", ingress.Spec.Rules[0].Host)
	assert.Equal(t, "traefik", *ingress.Spec.IngressClassName)
	project.Run("refresh")
	project.Run("up").AssertEmpty(t)
	project.AssertNoLeak(identity.String())

	project.Configure(stack("enabled: false"))
	project.Run("up")
	assert.False(t, project.Objects().Has("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", "flux-system"))
	namespace, err := client.CoreV1().Namespaces().Get(ctx, "hello", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Nil(t, namespace.DeletionTimestamp, "the workloads must stay")
}

// bootstrapFolder is a flux-system folder as `flux bootstrap` writes it, with a Secret of the user's own.
func bootstrapFolder(t *testing.T, url, image, encryptedSecret string) map[string]string {
	t.Helper()
	components := "{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}\n" + fluxCRDs(t)
	for _, name := range []string{"source-controller", "kustomize-controller"} {
		components += fmt.Sprintf(`
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: manager, image: %q}]}}`, name, image)
	}
	const app = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: default}\n"
	return map[string]string{
		"cluster/app.yaml":                         app,
		"cluster/flux-system/kustomization.yaml":   "resources: [gotk-components.yaml, gotk-sync.yaml, own.yaml]",
		"cluster/flux-system/own.yaml":             encryptedSecret,
		"cluster/flux-system/gotk-components.yaml": "---\n" + components,
		"cluster/flux-system/gotk-sync.yaml": fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: %q, interval: 2s, ref: {branch: main}, secretRef: {name: flux-system}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  path: ./cluster
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  decryption: {provider: sops, secretRef: {name: sops}}`, url),
	}
}

func TestBootstrappedFolderHasOneOwner(t *testing.T) {
	buildFlux(t)
	t.Parallel()
	git := harness.NewGitServer(t)
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	encrypted := sopsEncrypt(t, identity.Recipient().String(),
		"apiVersion: v1\nkind: Secret\nmetadata: {name: webhook, namespace: flux-system}\nstringData: {token: planted}\n")
	folder := bootstrapFolder(t, git.URL, "flux:1", encrypted)
	git.Commit(folder)
	const section = "slipway:gitops: {kustomizationPath: cluster/flux-system, knownHosts: %q, sops: {ageKey: %s}, %s}"
	stack := func(gitOps string) string {
		return harness.BareSandbox + fmt.Sprintf(section, git.KnownHosts, harness.Secret(identity.String()), gitOps)
	}
	project := harness.NewProject(t, "sandbox", stack(""))
	harness.WriteFiles(t, project.Dir, folder)
	project.Run("up")
	git.Authorize(project.Output("deployKey"))
	startFlux(t, project)

	// Flux upgrades itself from Git, while this checkout lags.
	git.Commit(bootstrapFolder(t, git.URL, "flux:2", encrypted))
	client, cluster := project.Client(), project.Objects()
	upgraded := func(ctx context.Context) error {
		deployment, err := client.AppsV1().Deployments("flux-system").Get(ctx, "source-controller", metav1.GetOptions{})
		if err == nil && !strings.HasSuffix(deployment.Spec.Template.Spec.Containers[0].Image, ":2") {
			return errors.New("it has the old image")
		}
		return err
	}
	harness.Eventually(t, "Flux to upgrade itself", upgraded)
	project.Configure(stack("wait: true, timeout: 2m"))
	project.Run("up")
	require.NoError(t, upgraded(t.Context()))
	webhook, err := client.CoreV1().Secrets("flux-system").Get(t.Context(), "webhook", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "planted", string(webhook.Data["token"]), "Flux applies what only it can decrypt")
	project.Run("up").AssertEmpty(t)

	project.Configure(stack("enabled: false"))
	project.Run("up")
	assert.False(t, cluster.Has("apps/v1", "Deployment", "flux-system", "kustomize-controller"))
	assert.True(t, cluster.Has("v1", "ConfigMap", "default", "app"), "the workloads must stay")
}
