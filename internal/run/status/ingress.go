package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

const checkIngress = "ingress"

func (c *cluster) ingress(r apitype.ResourceV3) Check {
	if !c.is(r, "core/v1:Service") || !childOf(r, "Ingress") {
		return nil
	}
	if in, err := engine.Inputs[object](r); err == nil && in.Name != "ingress" { // such as one for metrics
		return nil
	}
	// The address that the stack gave out, and that DNS is likely to name.
	var known string
	if i := slices.IndexFunc(c.resources, func(parent apitype.ResourceV3) bool { return parent.URN == r.Parent }); i >= 0 {
		known, _ = c.resources[i].Outputs["address"].(string)
	}
	return c.onObject(checkIngress, r, func(_ context.Context, service object) Line { return ingressAddress(service, known) })
}

func ingressAddress(service object, known string) Line {
	var addresses []string
	switch service.Spec.Type {
	case corev1.ServiceTypeNodePort:
		return good(checkIngress, fmt.Sprintf("%s is at %s", service.ref(), cmp.Or(known, "each node's address")))
	case corev1.ServiceTypeLoadBalancer:
		for _, a := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, cmp.Or(a.IP, a.Hostname))
		}
	default:
		addresses = []string{service.Spec.ClusterIP}
	}
	switch {
	case len(addresses) == 0:
		return bad(checkIngress, service.ref().String()+" has no address: no load balancer has given it one",
			"Check MetalLB or the cloud controller, and read "+kubectl("describe", service.ref())+".")
	case known != "" && !slices.Contains(addresses, known):
		return bad(checkIngress, fmt.Sprintf("%s has moved from %s to %s", service.ref(), known, addresses[0]),
			"Point DNS at the new address, and run `slipway up --refresh`.")
	}
	return good(checkIngress, fmt.Sprintf("%s is at %s", service.ref(), cmp.Or(known, addresses[0])))
}
