package bench

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/test/harness"
)

var token = base64.StdEncoding.EncodeToString([]byte(`{"a":"a","t":"00000000-0000-4000-8000-000000000001","s":"YQ=="}`))

// namespaceDelay is how long Kubernetes waits before it empties a deleted namespace. Without a pause that long,
// one tool's leftover timer would speed up the next one's delete.
const namespaceDelay = 5 * time.Second

// contender deploys the objects, and waits until they are ready or gone.
type contender struct {
	name           string
	apply, destroy func()
}

// BenchmarkSideBySide deploys Ingress (nginx) and Tunnel on one sandbox, with each tool in turn.
func BenchmarkSideBySide(b *testing.B) {
	threeWorkers := strings.Replace(harness.BareSandbox, "sandbox}", "sandbox, pools: {apps: {count: 3}}}", 1)
	host := harness.NewProject(b, "sandbox", threeWorkers)
	host.Run("up")
	kubeconfig, client := host.KubeconfigFile(), host.Client()
	stack := fmt.Sprintf(`slipway:cluster:
  provider: existing
  existing: {kubeconfig: %q, context: kwok-sandbox, nodes: 3}
slipway:certManager: {enabled: false}
slipway:ingress: {controller: nginx}
slipway:tunnel: {token: %s}`, kubeconfig, harness.Secret(token))
	slipway, empty := harness.NewProject(b, "bench", stack), harness.NewProject(b, "bench", stack)
	empty.Binary = harness.Binary + "-empty"
	require.NoError(b, harness.Build(b.Context(), "./test/standin/empty", empty.Binary))
	objects := objectsOf(b, slipway)
	contenders := []contender{
		pulumi("slipway", slipway),
		openTofu(b, host, kubeconfig, objects),
		kubectl(b, host, kubeconfig, objects),
		pulumi("empty", empty),
	}

	readyPods := func() int32 {
		var count int32
		list, err := client.AppsV1().Deployments("").List(b.Context(), metav1.ListOptions{})
		require.NoError(b, err)
		for _, deployment := range list.Items {
			count += deployment.Status.ReadyReplicas
		}
		return count
	}
	times := map[string][]float64{}
	for range samples {
		for _, tool := range contenders {
			times[tool.name+"-apply"] = append(times[tool.name+"-apply"], seconds(tool.apply))
			require.Equal(b, tool.name != "empty", readyPods() > 0, tool.name)
			times[tool.name+"-noop"] = append(times[tool.name+"-noop"], seconds(tool.apply))
			times[tool.name+"-destroy"] = append(times[tool.name+"-destroy"], seconds(tool.destroy))
			require.False(b, host.Objects().Has("v1", "Namespace", "", "ingress"), tool.name)
			time.Sleep(namespaceDelay)
		}
	}
	for name, values := range times {
		b.ReportMetric(median(values), name+"-s")
	}
	for _, phase := range []string{"apply", "noop", "destroy"} {
		b.ReportMetric(median(times["slipway-"+phase])/median(times["tofu-"+phase]), "slipway/tofu-"+phase)
	}
	b.ReportMetric(float64(len(objects)), "objects")
}

// objectsOf lists the Kubernetes objects of a plan, with the token in place of its placeholder.
func objectsOf(b *testing.B, project *harness.Project) []plan.Resource {
	out, err := project.Stdout("plan", "--format", "json")
	require.NoError(b, err)
	var all plan.Plan
	require.NoError(b, json.Unmarshal([]byte(out), &all))
	var objects []plan.Resource
	for _, resource := range all.Resources {
		if strings.HasPrefix(resource.Type, "kubernetes:") {
			if resource.Kind() == "Secret" {
				resource.Inputs["stringData"] = map[string]any{"token": token}
			}
			objects = append(objects, resource)
		}
	}
	return objects
}

func pulumi(name string, project *harness.Project) contender {
	return contender{
		name:    name,
		apply:   func() { project.Run("up", "--yes", "--skip-preview") },
		destroy: func() { project.Run("destroy", "--yes") },
	}
}

func run(b *testing.B, project *harness.Project, program string, args ...string) string {
	out, err := project.Exec(program, args...)
	require.NoError(b, err, out)
	return string(out)
}

func kubectl(b *testing.B, project *harness.Project, kubeconfig string, objects []plan.Resource) contender {
	var namespaces, rest string
	for _, resource := range objects {
		data, err := json.Marshal(resource.Inputs)
		require.NoError(b, err)
		if resource.Kind() == "Namespace" {
			namespaces += string(data)
		} else {
			rest += string(data)
		}
	}
	file := project.WriteFile("objects.json", namespaces+rest)
	program := filepath.Join(harness.Sandbox.Kubernetes, "kubectl")
	do := func(args ...string) {
		run(b, project, program, append(args, "--kubeconfig", kubeconfig, "--cache-dir", project.Mkdir("cache"))...)
	}
	return contender{
		name: "kubectl",
		apply: func() {
			do("apply", "--server-side", "-f", file)
			do("wait", "--for", "condition=Available", "deployment", "--all", "--all-namespaces")
		},
		destroy: func() { do("delete", "-f", file) },
	}
}
