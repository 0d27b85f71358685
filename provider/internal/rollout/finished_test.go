package rollout

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlyThePresentSpecCounts(t *testing.T) {
	const seen = "observedGeneration: 2, "
	for _, c := range []struct{ kind, spec, status, want string }{
		{"Deployment", "replicas: 1", seen + "replicas: 1, updatedReplicas: 1, availableReplicas: 1", ""},
		{"Deployment", "replicas: 0", seen, ""},
		{"Deployment", "replicas: 1", "replicas: 1, updatedReplicas: 1, availableReplicas: 1", "has not seen the latest edit"},
		{"Deployment", "replicas: 1", seen + "replicas: 2, updatedReplicas: 1, availableReplicas: 1", "1 of 2 pods up to date"},
		{"StatefulSet", "replicas: 2", seen + "replicas: 1, updatedReplicas: 1, availableReplicas: 1", "1 of 2 pods ready"},
		{"StatefulSet", "replicas: 1, updateStrategy: {type: OnDelete}", seen + "replicas: 1, availableReplicas: 1", ""},
		{"DaemonSet", "", seen + "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1", "1 of 2 pods ready"},
		{"Job", "", "", "has not completed"},
		{"Job", "", `conditions: [{type: Complete, status: "True"}]`, ""},
		{"Job", "", `conditions: [{type: Failed, status: "True", message: too often}]`, "Job a failed: too often"},
		{"Pod", "", `conditions: [{type: Ready, status: "False"}]`, "is not ready"},
		{"Pod", "", "phase: Succeeded", ""},
	} {
		text := "{kind: " + c.kind + ", metadata: {name: a, generation: 2}, spec: {" + c.spec + "}, status: {" + c.status + "}}"
		data, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		workload := &unstructured.Unstructured{}
		require.NoError(t, workload.UnmarshalJSON(data))
		if c.want == "" {
			require.NoError(t, finished(workload), text)
		} else {
			require.ErrorContains(t, finished(workload), c.want, text)
		}
	}
}
