package status

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const runUp = "Run `slipway up`."

// cluster is what the checks of one run share.
type cluster struct {
	client    *kube.Client
	resources []apitype.ResourceV3
	// provider is the URN of the cluster's Kubernetes provider.
	provider string

	// These hold the one answer to whether the API is up. Only the method probe reads them.
	probeOnce sync.Once
	server    kube.Server
	probeErr  error
}

// checkMaker returns the check of a resource in the state, or nil if the resource is not of its sort.
type checkMaker func(apitype.ResourceV3) Check

// Cluster returns the checks that ask the Kubernetes API, for a state with decrypted secrets. They serve one Run,
// since they share one answer to whether the API is up.
func Cluster(state []apitype.ResourceV3) []Check {
	c := &cluster{}
	for _, resource := range state {
		if !resource.Delete {
			c.resources = append(c.resources, resource)
		}
	}
	if err := c.connect(); err != nil {
		return []Check{always(bad(checkAPI, err.Error(), runUp))}
	}

	checks := []Check{c.api, c.ifAPIIsUp(c.nodes)}
	makers := []checkMaker{c.addOn, c.release, c.ingress, c.issuer, c.tunnel, c.flux, c.certificate}
	others := c.resources
	for _, makeCheck := range makers {
		var left []apitype.ResourceV3
		for _, resource := range others {
			if check := makeCheck(resource); check != nil {
				checks = append(checks, c.ifAPIIsUp(check))
			} else {
				left = append(left, resource)
			}
		}
		others = left
	}
	return append(checks, c.ifAPIIsUp(c.presence(others)), c.servedCertificate, c.clientCertificate)
}

func (c *cluster) connect() error {
	provider, found := engine.ClusterProvider(c.resources)
	if !found {
		return engine.WhyNoCluster(c.resources)
	}
	kubeconfig, err := engine.KubeconfigOf(provider)
	if err != nil {
		return err
	}
	c.client, err = kube.Connect(kubeconfig)
	if err != nil {
		return engine.ErrInvalidKubeconfig
	}
	c.provider = string(provider.URN)
	return nil
}

// find returns the first resource of a type.
func (c *cluster) find(resourceType string) (apitype.ResourceV3, bool) {
	for _, resource := range c.resources {
		if string(resource.Type) == resourceType {
			return resource, true
		}
	}
	return apitype.ResourceV3{}, false
}

// has tells whether the state holds a resource of one of the types.
func (c *cluster) has(resourceTypes ...string) bool {
	return slices.ContainsFunc(c.resources, func(resource apitype.ResourceV3) bool {
		return slices.Contains(resourceTypes, string(resource.Type))
	})
}

// isObject tells whether a resource is an object in this cluster, of one of some kinds such as apps/v1:Deployment.
func (c *cluster) isObject(resource apitype.ResourceV3, kinds ...string) bool {
	kind := strings.TrimPrefix(string(resource.Type), "kubernetes:")
	return c.isInThisCluster(resource) && slices.Contains(kinds, kind)
}

func (c *cluster) isInThisCluster(resource apitype.ResourceV3) bool {
	return strings.HasPrefix(resource.Provider, c.provider+"::")
}

// isChildOf tells whether a resource's parent is one of Slipway's components, such as Ingress.
func isChildOf(resource apitype.ResourceV3, component string) bool {
	return resource.Parent != "" && string(resource.Parent.Type()) == "slipway:index:"+component
}

// objectCheck makes a check of the live object that a resource stands for.
func (c *cluster) objectCheck(check string, resource apitype.ResourceV3, judge judgeFunc) Check {
	inputs, err := engine.Inputs[object](resource)
	if err != nil {
		return always(unreadableState(err))
	}
	outputs, err := engine.Outputs[object](resource)
	if err != nil {
		return always(unreadableState(err))
	}
	// The outputs have the name and namespace that the object got, even where the inputs leave them open.
	ref := cmp.Or(outputs.ref(), inputs.ref())
	return func(ctx context.Context) []Line { return []Line{c.getAndJudge(ctx, check, ref, judge)} }
}

func unreadableState(err error) Line {
	return bad("state", err.Error(), "Use the Slipway that last ran `up` on this stack, or run `slipway up`.")
}
