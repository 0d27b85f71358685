package ingress_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func run(t *testing.T, args ingress.Args, names ...string) plantest.Result {
	t.Helper()
	return plantest.Run(t, func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		for _, name := range names {
			if _, err := ingress.New(ctx, name, &args, inside); err != nil {
				return err
			}
		}
		return nil
	})
}

var laptop = cluster.Info{
	Nodes: 1,
	Entry: &cluster.Entry{Address: pulumi.String("127.0.0.1"), HTTPSPort: 8443, OneNode: true},
}

func TestService(t *testing.T) {
	internal := config.Ingress{Service: config.IngressService{Type: "ClusterIP"}}
	for name, test := range map[string]struct {
		args     ingress.Args
		kind     corev1.ServiceType
		policy   corev1.ServiceExternalTrafficPolicy
		nodePort int32
	}{
		"load balancer": {kind: "LoadBalancer", policy: "Local"},
		"one-node entry": {
			args:     ingress.Args{Cluster: laptop},
			kind:     "NodePort",
			policy:   "Cluster",
			nodePort: config.HTTPSNodePort,
		},
		"entry not used": {
			args: ingress.Args{Cluster: laptop, Settings: internal},
			kind: "ClusterIP",
		},
		"the cluster's default": {
			args: ingress.Args{Cluster: cluster.Info{IngressServiceType: "ClusterIP"}},
			kind: "ClusterIP",
		},
	} {
		spec := plantest.Inputs[corev1.Service](run(t, test.args, "web"), "Service", "web-service").Spec
		assert.Equal(t, test.kind, spec.Type, name)
		assert.Equal(t, test.policy, spec.ExternalTrafficPolicy, name)
		assert.Equal(t, test.nodePort, spec.Ports[1].NodePort, name)
	}
}

func TestTwoInOneStack(t *testing.T) {
	r := run(t, ingress.Args{Settings: config.Ingress{Controller: config.Nginx}}, "public", "internal")
	r.AssertWellFormed()
	classes := r.OfKind("IngressClass")
	assert.NotEqual(t, classes[0].Inputs["spec"], classes[1].Inputs["spec"], "a controller must serve only its own class")

	r = run(t, ingress.Args{Cluster: cluster.Info{GatewayAPI: true}}, "public", "internal")
	r.AssertWellFormed()
	for _, path := range []string{
		"providers.kubernetesIngress.ingressClass",
		"providers.kubernetesGateway.labelSelector",
		"gatewayClass.name",
	} {
		assert.NotEqual(t, r.Value("public-traefik", path), r.Value("internal-traefik", path), path)
	}
}

func TestOff(t *testing.T) {
	r := run(t, ingress.Args{Settings: config.Ingress{Enabled: new(false)}}, "web")
	assert.Empty(t, r.OfKind("Namespace"))
	assert.Empty(t, r.Warnings)
}
