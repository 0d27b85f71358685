package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

func TestOnlyALostLabelOrTaintIsDrift(t *testing.T) {
	want := config.Node{
		Labels: map[string]string{"gpu": ""},
		Taints: []config.Taint{{Key: "gpu", Value: "a100", Effect: "NoSchedule"}},
	}
	const taint = "{key: gpu, value: a100, effect: NoSchedule}"
	for live, intact := range map[string]bool{
		`{metadata: {labels: {gpu: "", more: x}}, spec: {taints: [{key: more}, ` + taint + `]}}`:         true,
		`{metadata: {labels: {more: x}}, spec: {taints: [` + taint + `]}}`:                               false,
		`{metadata: {labels: {gpu: ""}}}`:                                                                false,
		`{metadata: {labels: {gpu: ""}}, spec: {taints: [{key: gpu, value: h100, effect: NoSchedule}]}}`: false,
	} {
		var node corev1.Node
		require.NoError(t, yaml.Unmarshal([]byte(live), &node))
		assert.Equal(t, intact, hasLabelsAndTaints(node, want), live)
	}
}
