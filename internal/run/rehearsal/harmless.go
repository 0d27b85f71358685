package rehearsal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/project"
)

var errNoSandbox = errors.New("this program cannot be rehearsed, because a sandbox can stand in only for a " +
	"Cluster component whose settings come from slipway:cluster")

// checkHarmless refuses a program that would touch anything but the sandbox.
func checkHarmless(program pulumi.RunFunc, rehearsed *project.Config) error {
	planned, err := rehearsed.Plan(program)
	if err != nil {
		return err
	}
	isSandbox := func(candidate plan.Resource) bool { return candidate.Type == protocol.SandboxCluster }
	if !slices.ContainsFunc(planned.Resources, isSandbox) {
		return errNoSandbox
	}
	for _, candidate := range planned.Resources {
		if !staysInSandbox(candidate) {
			return fmt.Errorf("%s %q would be created for real; in main.go, leave it out when cfg.Cluster.Rehearsal is set",
				candidate.Type, candidate.Name)
		}
	}
	return nil
}

func staysInSandbox(planned plan.Resource) bool {
	switch {
	case strings.HasPrefix(planned.Type, "slipway:cluster:"):
		return planned.Type == protocol.SandboxCluster
	case strings.HasPrefix(planned.Type, "slipway:kubeadm:"):
		return false
	case planned.Options.Component:
		return true
	case planned.Type == engine.KubernetesProviderType:
		parent := resource.URN(planned.Options.Parent)
		return parent != "" && parent.Type() == engine.ClusterComponentType
	}
	return strings.HasPrefix(planned.Type, "kubernetes:") || strings.HasPrefix(planned.Type, "slipway:")
}
