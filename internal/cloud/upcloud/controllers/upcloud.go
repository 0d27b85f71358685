// Package controllers declares UpCloud's cloud controller manager and storage driver, which run in the kube-system
// namespace of a cluster on UpCloud's servers.
package controllers

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// UpCloud is what UpCloud's controllers need to know.
type UpCloud struct {
	ClusterName      string
	Zone             string
	LoadBalancerPlan string
	// ClusterID marks the cluster's load balancers. If it changes, their labels stop matching.
	ClusterID pulumi.StringInput
	// Username and Password are always kept secret. The storage driver takes no token.
	Username, Password pulumi.StringInput
	// APIHost and APIPort reach the Kubernetes API from a node's own network.
	APIHost pulumi.StringInput
	APIPort int
}

// credentials is what a pod needs to read the UpCloud account from a Secret.
type credentials struct {
	env corev1.EnvVarArray
	// annotations roll the pods when the Secret changes.
	annotations pulumi.StringMap
}

// newCredentials registers the Secret. Each controller expects the account in variables of other names.
func (u UpCloud) newCredentials(
	scope *scope.Scope, name, usernameVariable, passwordVariable string,
) (credentials, error) {
	secret, err := corev1.NewSecret(scope.Ctx, scope.Name(name), &corev1.SecretArgs{
		Metadata:   scope.Meta(name),
		StringData: pulumi.StringMap{"username": u.Username, "password": u.Password},
	}, scope.Parent)
	if err != nil {
		return credentials{}, err
	}
	variable := func(name, key string) *corev1.EnvVarArgs {
		return &corev1.EnvVarArgs{
			Name: pulumi.String(name),
			ValueFrom: &corev1.EnvVarSourceArgs{
				SecretKeyRef: &corev1.SecretKeySelectorArgs{Name: secret.Metadata.Name(), Key: pulumi.String(key)},
			},
		}
	}
	return credentials{
		env: corev1.EnvVarArray{variable(usernameVariable, "username"), variable(passwordVariable, "password")},
		// A checksum would let whoever may read pods test guesses of the password.
		annotations: pulumi.StringMap{"slipway/secret-version": secret.Metadata.ResourceVersion().Elem()},
	}, nil
}

func mount(volume, path string) *corev1.VolumeMountArgs {
	return &corev1.VolumeMountArgs{Name: pulumi.String(volume), MountPath: pulumi.String(path)}
}

// leaderElection allows only the named leases, because those of the scheduler and the controller manager are in the
// same namespace.
func leaderElection(leases ...string) rbacv1.PolicyRuleArray {
	return rbacv1.PolicyRuleArray{
		workload.Rule("coordination.k8s.io", "leases", "create"),
		workload.RuleFor("coordination.k8s.io", "leases", "get update", leases...),
	}
}
