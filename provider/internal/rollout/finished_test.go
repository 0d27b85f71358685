package rollout

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlyThePresentSpecCounts(t *testing.T) {
	pods := func(all, updated, available int) string {
		return fmt.Sprintf("observedGeneration: 2, replicas: %d, updatedReplicas: %d, availableReplicas: %d",
			all, updated, available)
	}
	for _, test := range []struct{ kind, spec, status, want string }{
		{"Deployment", "replicas: 1", pods(1, 1, 1), ""},
		{"Deployment", "replicas: 0", pods(0, 0, 0), ""},
		{"Deployment", "replicas: 1", "observedGeneration: 1, availableReplicas: 1", "has not seen the latest edit"},
		{"Deployment", "replicas: 1", pods(2, 1, 1), "1 of 2 pods up to date"},
		{"StatefulSet", "replicas: 2", pods(1, 1, 1), "1 of 2 pods ready"},
		{"StatefulSet", "replicas: 1, updateStrategy: {type: OnDelete}", pods(1, 0, 1), ""},
		{
			"DaemonSet", "",
			"observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1",
			"1 of 2 pods ready",
		},
		{"Job", "", "", "has not completed"},
		{"Job", "", `conditions: [{type: Complete, status: "True"}]`, ""},
		{"Job", "", `conditions: [{type: Failed, status: "True", message: too often}]`, "Job a failed: too often"},
		{"Pod", "", `conditions: [{type: Ready, status: "False"}]`, "is not ready"},
		{"Pod", "", "phase: Succeeded", ""},
	} {
		text := fmt.Sprintf("{kind: %s, metadata: {name: a, generation: 2}, spec: {%s}, status: {%s}}",
			test.kind, test.spec, test.status)
		data, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		workload := &unstructured.Unstructured{}
		require.NoError(t, workload.UnmarshalJSON(data))
		if test.want == "" {
			require.NoError(t, finished(workload), text)
		} else {
			require.ErrorContains(t, finished(workload), test.want, text)
		}
	}
}
