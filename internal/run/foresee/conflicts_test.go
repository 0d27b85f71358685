package foresee

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
)

func TestOnlyFieldsThatAnUpdateWouldStopAtAreListed(t *testing.T) {
	for name, test := range map[string]struct {
		kind, message string
		want          []string
	}{
		"an edit by kubectl": {
			kind:    "Deployment",
			message: `conflict with "kubectl-edit" using apps/v1: .spec.paused`,
		},
		"a subresource is never taken back": {
			kind:    "Deployment",
			message: `conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas`,
			want:    []string{`spec.replicas of "kubectl"`},
		},
		"a patch takes nothing back": {
			kind:    "DeploymentPatch",
			message: `conflict with "kubectl": .spec.paused`,
			want:    []string{`spec.paused of "kubectl"`},
		},
		"another stack": {
			kind:    "Deployment",
			message: `conflict with "pulumi-kubernetes-0a1b2c3d": .spec.paused`,
			want:    []string{`spec.paused of "pulumi-kubernetes-0a1b2c3d"`},
		},
		"several writers": {
			kind: "Deployment",
			message: "conflicts with \"kubectl-set\" using apps/v1:\n- .spec.paused\n" +
				"conflicts with \"kustomize-controller\":\n- .spec.minReadySeconds\n- .spec.replicas",
			want: []string{`spec.minReadySeconds, spec.replicas of "kustomize-controller"`},
		},
	} {
		urn := resource.URN("urn:pulumi:dev::shop::kubernetes:apps/v1:" + test.kind + "::web")
		failed := diagnostic{urn: urn, message: "Apply failed with conflicts: " + test.message}
		assert.Equal(t, test.want, failed.fieldsOfOthers(), name)
	}
}
