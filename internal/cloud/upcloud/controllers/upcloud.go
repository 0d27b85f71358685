package controllers

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// UpCloud is what UpCloud's controllers need to know.
type UpCloud struct {
	ClusterName, Zone, LoadBalancerPlan string
	// ClusterID marks the cluster's load balancers. If it changes, they are no longer found by their labels.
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

func (u UpCloud) newCredentials(scope *scope.Scope, name, usernameVariable, passwordVariable string) (credentials, error) {
	secret, err := corev1.NewSecret(scope.Ctx, scope.Name(name), &corev1.SecretArgs{
		Metadata:   scope.Meta(name),
		StringData: pulumi.StringMap{"username": u.Username, "password": u.Password},
	}, scope.Parent)
	if err != nil {
		return credentials{}, err
	}
	variable := func(name, key string) *corev1.EnvVarArgs {
		return &corev1.EnvVarArgs{Name: pulumi.String(name), ValueFrom: &corev1.EnvVarSourceArgs{
			SecretKeyRef: &corev1.SecretKeySelectorArgs{Name: secret.Metadata.Name(), Key: pulumi.String(key)},
		}}
	}
	return credentials{
		env: corev1.EnvVarArray{variable(usernameVariable, "username"), variable(passwordVariable, "password")},
		// Not a checksum: whoever may read pods could test guesses of the password against it.
		annotations: pulumi.StringMap{"slipway/secret-version": secret.Metadata.ResourceVersion().Elem()},
	}, nil
}
