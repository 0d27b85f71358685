package status

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// cluster is what the checks of one run share.
type cluster struct {
	client    *kube.Client
	resources []apitype.ResourceV3
	// provider is the URN of the cluster's Kubernetes provider.
	provider string

	probed   sync.Once
	server   kube.Server
	probeErr error
}

// Cluster returns the checks that a state with decrypted secrets calls for. They serve one Run, since they share
// one answer to whether the API is up.
func Cluster(resources []apitype.ResourceV3) []Check {
	c := &cluster{resources: slices.DeleteFunc(slices.Clone(resources), func(r apitype.ResourceV3) bool { return r.Delete })}
	if err := c.connect(); err != nil {
		return []Check{saying(bad(checkAPI, err.Error(), "Run `slipway up`."))}
	}
	checks := []Check{c.api, c.whileUp(c.nodes)}
	for _, find := range []finder{c.addOn, c.ingress, c.issuer, c.tunnel, c.flux, c.certificate} {
		for _, r := range c.resources {
			if check := find(r); check != nil {
				checks = append(checks, c.whileUp(check))
			}
		}
	}
	return append(checks, c.servedCertificate, c.clientCertificate)
}

// finder returns the check of a resource, or nil if it is not of the finder's sort.
type finder func(apitype.ResourceV3) Check

func (c *cluster) connect() error {
	provider, found := engine.ClusterProvider(c.resources)
	if !found {
		return errors.New("the stack has no cluster yet")
	}
	in, err := engine.Inputs[protocol.InCluster](provider)
	if err != nil {
		return err
	}
	if c.client, err = kube.Connect(in.Kubeconfig); err != nil {
		return errors.New("the kubeconfig in the state is not valid") // the error may quote it
	}
	c.provider = string(provider.URN)
	return nil
}

// find returns the first resource of a type.
func (c *cluster) find(token string) (apitype.ResourceV3, bool) {
	for _, r := range c.resources {
		if string(r.Type) == token {
			return r, true
		}
	}
	return apitype.ResourceV3{}, false
}

// has tells whether the state holds one of some types.
func (c *cluster) has(tokens ...string) bool {
	return slices.ContainsFunc(c.resources, func(r apitype.ResourceV3) bool { return slices.Contains(tokens, string(r.Type)) })
}

// is tells whether a resource is in this cluster and has one of some Kubernetes types, such as apps/v1:Deployment.
func (c *cluster) is(r apitype.ResourceV3, types ...string) bool {
	return strings.HasPrefix(r.Provider, c.provider+"::") && slices.Contains(types, strings.TrimPrefix(string(r.Type), "kubernetes:"))
}

func childOf(r apitype.ResourceV3, component string) bool {
	return r.Parent != "" && string(r.Parent.Type()) == "slipway:index:"+component
}

// onObject makes a check of the live object that a resource stands for.
func (c *cluster) onObject(check string, r apitype.ResourceV3, judge func(context.Context, object) Line) Check {
	// The outputs have the name and namespace that the object got, even where the inputs leave them open.
	in, inErr := engine.Inputs[object](r)
	out, outErr := engine.Outputs[object](r)
	if err := cmp.Or(inErr, outErr); err != nil {
		return saying(unreadableState(err))
	}
	return func(ctx context.Context) []Line {
		return []Line{c.look(ctx, check, cmp.Or(out.ref(), in.ref()), judge)}
	}
}

func saying(line Line) Check { return func(context.Context) []Line { return []Line{line} } }

func unreadableState(err error) Line {
	return bad("state", err.Error(), "Use the Slipway that last ran `up` on this stack, or run `slipway up`.")
}
