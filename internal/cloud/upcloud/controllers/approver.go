package controllers

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	approverName  = "kubelet-csr-approver"
	approverImage = "ghcr.io/postfinance/kubelet-csr-approver:v1.2.14"
	approverPort  = 8081
	// maxArgument is Linux's limit on one argument of a program, with its final zero byte.
	maxArgument = 128 << 10
)

// Approver approves the kubelets' serving certificates for the given names, and for addresses in the networks.
// A change to either starts a new pod, which looks again at every pending request.
func Approver(t Target, nodeNames []string, networks pulumi.StringArrayInput) (pulumi.Resource, error) {
	names, err := namesArgument(nodeNames)
	if err != nil {
		return nil, err
	}
	scope := t.scope()
	account, err := scope.Account(approverName, "slipway:"+approverName, nil, rbacv1.PolicyRuleArray{
		workload.Rule("certificates.k8s.io", "certificatesigningrequests", "get list watch"),
		workload.Rule("certificates.k8s.io", "certificatesigningrequests/approval", "update"),
		workload.RuleFor("certificates.k8s.io", "signers", "approve", "kubernetes.io/kubelet-serving"),
	})
	if err != nil {
		return nil, err
	}
	c := t.container("approver", approverImage, append(arguments(
		"--bypass-dns-resolution",
		// A new node asks a moment before it is on the list, and a denial is final.
		"--skip-deny-step",
		"--metrics-bind-address=0",
		fmt.Sprintf("--health-probe-bind-address=:%d", approverPort),
		names,
	), networks.ToStringArrayOutput().ApplyT(networksArgument).(pulumi.StringOutput)))
	c.Ports = corev1.ContainerPortArray{workload.Port("health", approverPort, "TCP")}
	c.ReadinessProbe, c.LivenessProbe = workload.Probe("/healthz", "health", 3), workload.Probe("/healthz", "health", 6)
	return appsv1.NewDeployment(t.Ctx, scope.Name(approverName), &appsv1.DeploymentArgs{
		Metadata: scope.Meta(approverName, t.waiting()),
		Spec: &appsv1.DeploymentSpecArgs{
			// Requests can wait for a new pod. An old and a new one need no leader, as neither denies.
			Replicas: pulumi.Int(1),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(selector(approverName)),
			Template: template(approverName, nil, t.onControlPlane(approverName, corev1.ContainerArray{c})),
		},
	}, scope.Parent, pulumi.DependsOn(account))
}

// namesArgument sorts the names, so that their order restarts nothing.
func namesArgument(names []string) (string, error) {
	if len(names) == 0 {
		return "", errors.New("the certificate approver needs the name of at least one node")
	}
	quoted := slices.Sorted(slices.Values(names))
	for i, name := range quoted {
		quoted[i] = regexp.QuoteMeta(name)
	}
	argument := "--provider-regex=^(?:" + strings.Join(quoted, "|") + ")$"
	if len(argument) >= maxArgument {
		return "", fmt.Errorf("the names of the %d nodes are too long for the certificate approver, which takes %d KiB; shorten them", len(names), maxArgument>>10)
	}
	return argument, nil
}

// networksArgument refuses what would make the approver exit at start.
func networksArgument(networks []string) (string, error) {
	if len(networks) == 0 {
		return "", errors.New("the certificate approver needs at least one network")
	}
	for _, network := range networks {
		if _, err := netip.ParsePrefix(network); err != nil {
			return "", fmt.Errorf("a network of the certificate approver is not a CIDR: %w", err)
		}
	}
	return "--provider-ip-prefixes=" + strings.Join(slices.Compact(slices.Sorted(slices.Values(networks))), ","), nil
}
