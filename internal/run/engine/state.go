package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// Resources lists what the state holds, with secrets decrypted.
func (s *Stack) Resources(ctx context.Context) ([]apitype.ResourceV3, error) {
	export, err := s.Export(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the state: %s", Cause(err))
	}
	var state apitype.DeploymentV3
	err = json.Unmarshal(export.Deployment, &state)
	return state.Resources, err
}

// Kubeconfig reads it from the cluster's provider. The stack's outputs would lack it after a failed first run,
// which is when it is needed most.
func (s *Stack) Kubeconfig(ctx context.Context) (string, error) {
	resources, err := s.Resources(ctx)
	if err != nil {
		return "", err
	}
	provider, found := ClusterProvider(resources)
	if !found {
		return "", fmt.Errorf("stack %q has no cluster yet; run `up` first", s.Name())
	}
	in, err := Inputs[protocol.InCluster](provider)
	return in.Kubeconfig, err
}

// ClusterProvider finds the Kubernetes provider of the stack's Cluster.
func ClusterProvider(resources []apitype.ResourceV3) (apitype.ResourceV3, bool) {
	for _, r := range resources {
		if r.Type == "pulumi:providers:kubernetes" && !r.Delete && r.Parent != "" && r.Parent.Type() == "slipway:index:Cluster" {
			return r, true
		}
	}
	return apitype.ResourceV3{}, false
}
