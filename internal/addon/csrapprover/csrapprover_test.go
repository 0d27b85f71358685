package csrapprover

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func TestApproverNeverDenies(t *testing.T) {
	result := plantest.Run(t, func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		parent := &pulumi.ResourceState{}
		if err := ctx.RegisterComponentResource("slipway:index:Networking", "net", parent, inside); err != nil {
			return err
		}
		target := kubesystem.Target{
			Ctx:    ctx,
			Name:   "net",
			Parent: parent,
			Charts: config.Charts{Mirror: "mirror.example.com"},
		}
		_, err := Install(target, []string{"w-1"}, pulumi.ToStringArray([]string{"192.0.2.7/32", "10.0.0.0/24"}))
		return err
	})
	result.AssertWellFormed()

	deployment := plantest.Inputs[appsv1.Deployment](result, "Deployment", "net-"+approverName)
	assert.Equal(t, workload.NoWait(), deployment.Annotations, "there is no network plugin")
	container := deployment.Spec.Template.Spec.Containers[0]
	assert.Regexp(t, "^mirror.example.com/", container.Image)
	assert.Subset(t, container.Args, []string{
		"--skip-deny-step",
		"--bypass-dns-resolution",
		"--provider-regex=^(?:w-1)$",
		"--provider-ip-prefixes=10.0.0.0/24,192.0.2.7/32",
	})
}

func TestApproverMatchesWholeNames(t *testing.T) {
	names := []string{"w-1", "a.example.com"}
	for i := range 1000 {
		names = append(names, fmt.Sprintf("%063d", i))
	}
	argument, err := namesArgument(names)
	require.NoError(t, err)
	pattern := regexp.MustCompile(strings.TrimPrefix(argument, "--provider-regex="))
	for _, name := range names {
		assert.True(t, pattern.MatchString(name), name)
	}
	for _, name := range []string{"", "w-10", "xw-1", "a-example.com", "a.example.com.other"} {
		assert.False(t, pattern.MatchString(name), name)
	}
}

func TestApproverRefusesWhatItCouldNotStartWith(t *testing.T) {
	_, err := namesArgument(nil)
	assert.ErrorContains(t, err, "at least one node")
	_, err = namesArgument([]string{strings.Repeat("a", maxArgument)})
	assert.ErrorContains(t, err, "too long")
	_, err = networksArgument(nil)
	assert.ErrorContains(t, err, "at least one network")
	_, err = networksArgument([]string{"10.0.0.1"})
	assert.ErrorContains(t, err, "not a CIDR")
}
