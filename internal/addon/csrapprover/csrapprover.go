// Package csrapprover installs kubelet-csr-approver, which approves the kubelets' serving certificates. Without those
// certificates, logs, exec and metrics do not work on a cluster that kubeadm built.
package csrapprover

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

	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

const (
	approverName  = "kubelet-csr-approver"
	approverImage = "ghcr.io/postfinance/kubelet-csr-approver:v1.2.14"
	approverPort  = 8081
	// maxArgument is Linux's limit on one argument of a program, with its final zero byte.
	maxArgument = 128 << 10
)

// Install runs an approver that accepts the given node names, and addresses in the given networks. A change to
// either starts a new pod, which looks again at every pending request.
func Install(target kubesystem.Target, nodeNames []string, networks pulumi.StringArrayInput) (pulumi.Resource, error) {
	allowedNames, err := namesArgument(nodeNames)
	if err != nil {
		return nil, err
	}
	allowedNetworks := networks.ToStringArrayOutput().ApplyT(networksArgument).(pulumi.StringOutput)

	scope := target.Scope()
	account, err := scope.Account(approverName, "slipway:"+approverName, nil, rbacv1.PolicyRuleArray{
		workload.Rule("certificates.k8s.io", "certificatesigningrequests", "get list watch"),
		workload.Rule("certificates.k8s.io", "certificatesigningrequests/approval", "update"),
		workload.RuleFor("certificates.k8s.io", "signers", "approve", "kubernetes.io/kubelet-serving"),
	})
	if err != nil {
		return nil, err
	}

	container := target.Container("approver", approverImage)
	container.Args = pulumi.StringArray{
		pulumi.String("--bypass-dns-resolution"),
		// A new node asks a moment before it is on the list, and a denial is final.
		pulumi.String("--skip-deny-step"),
		pulumi.String("--metrics-bind-address=0"),
		pulumi.String(fmt.Sprintf("--health-probe-bind-address=:%d", approverPort)),
		pulumi.String(allowedNames),
		allowedNetworks,
	}
	container.Ports = corev1.ContainerPortArray{workload.Port("health", approverPort, "TCP")}
	container.ReadinessProbe = workload.Probe("/healthz", "health", 3)
	container.LivenessProbe = workload.Probe("/healthz", "health", 6)
	pod := target.OnControlPlane(approverName, corev1.ContainerArray{container})

	return appsv1.NewDeployment(target.Ctx, scope.Name(approverName), &appsv1.DeploymentArgs{
		Metadata: scope.Meta(approverName, target.WaitAnnotation()),
		Spec: &appsv1.DeploymentSpecArgs{
			// Requests can wait for a new pod. An old and a new pod need no leader, because neither denies.
			Replicas: pulumi.Int(1),
			Strategy: workload.SurgeFirst(),
			Selector: workload.Selector(kubesystem.Labels(approverName)),
			Template: kubesystem.Template(approverName, nil, pod),
		},
	}, scope.Parent, pulumi.DependsOn(account))
}

// namesArgument sorts the names, so that a change of their order restarts nothing.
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
		return "", fmt.Errorf(
			"the names of the %d nodes are too long for the certificate approver, which takes %d KiB; shorten them",
			len(names), maxArgument>>10)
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
	sorted := slices.Sorted(slices.Values(networks))
	return "--provider-ip-prefixes=" + strings.Join(slices.Compact(sorted), ","), nil
}
