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

func (c *cluster) ingress(resource apitype.ResourceV3) Check {
	if !c.isObject(resource, "core/v1:Service") || !isChildOf(resource, "Ingress") {
		return nil
	}
	// The component has other Services too, such as one for metrics.
	inputs, err := engine.Inputs[object](resource)
	if err == nil && inputs.Name != "ingress" {
		return nil
	}
	published := c.publishedAddress(resource)
	judge := func(_ context.Context, service object) Line { return judgeIngressAddress(service, published) }
	return c.objectCheck(checkIngress, resource, judge)
}

// publishedAddress returns the address that the Ingress component gave out, which DNS is likely to name.
func (c *cluster) publishedAddress(service apitype.ResourceV3) string {
	for _, resource := range c.resources {
		if resource.URN == service.Parent {
			address, _ := resource.Outputs["address"].(string)
			return address
		}
	}
	return ""
}

func judgeIngressAddress(service object, published string) Line {
	ref := service.ref()
	var addresses []string
	switch service.Spec.Type {
	case corev1.ServiceTypeNodePort:
		return good(checkIngress, fmt.Sprintf("%s is at %s", ref, cmp.Or(published, "each node's address")))
	case corev1.ServiceTypeLoadBalancer:
		for _, assigned := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, cmp.Or(assigned.IP, assigned.Hostname))
		}
	default:
		addresses = []string{service.Spec.ClusterIP}
	}

	if len(addresses) == 0 {
		return bad(checkIngress, ref.String()+" has no address: no load balancer has given it one",
			"Check MetalLB or the cloud controller, and read "+kubectl("describe", ref)+".")
	}
	if published != "" && !slices.Contains(addresses, published) {
		return bad(checkIngress, fmt.Sprintf("%s has moved from %s to %s", ref, published, addresses[0]),
			"Point DNS at the new address, and run `slipway up --refresh`.")
	}
	return good(checkIngress, fmt.Sprintf("%s is at %s", ref, cmp.Or(published, addresses[0])))
}
