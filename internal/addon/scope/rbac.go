package scope

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Account creates a ServiceAccount with rights in its namespace and in the whole cluster, and returns what a
// pod that uses it must wait for. clusterName names the ClusterRole, and must be unique in the cluster.
func (s *Scope) Account(name, clusterName string, local, global rbacv1.PolicyRuleArray) ([]pulumi.Resource, error) {
	account, err := corev1.NewServiceAccount(s.Ctx, s.Name(name), &corev1.ServiceAccountArgs{
		Metadata: s.Meta(name),
	}, s.Parent)
	if err != nil {
		return nil, err
	}
	subjects := rbacv1.SubjectArray{&rbacv1.SubjectArgs{
		Kind:      pulumi.String("ServiceAccount"),
		Name:      pulumi.String(name),
		Namespace: s.Namespace,
	}}
	clusterRole, err := rbacv1.NewClusterRole(s.Ctx, s.Name(name), &rbacv1.ClusterRoleArgs{
		Metadata: s.ClusterMeta(clusterName),
		Rules:    global,
	}, s.Parent)
	if err != nil {
		return nil, err
	}
	// Each binding comes after its role, since only an administrator may bind a role that does not exist yet.
	clusterBinding, err := rbacv1.NewClusterRoleBinding(s.Ctx, s.Name(name), &rbacv1.ClusterRoleBindingArgs{
		Metadata: s.ClusterMeta(clusterName),
		RoleRef:  roleRef("ClusterRole", clusterName),
		Subjects: subjects,
	}, s.Parent, pulumi.DependsOn([]pulumi.Resource{clusterRole}))
	if err != nil {
		return nil, err
	}
	if len(local) == 0 {
		return []pulumi.Resource{account, clusterBinding}, nil
	}
	role, err := rbacv1.NewRole(s.Ctx, s.Name(name), &rbacv1.RoleArgs{Metadata: s.Meta(name), Rules: local}, s.Parent)
	if err != nil {
		return nil, err
	}
	binding, err := rbacv1.NewRoleBinding(s.Ctx, s.Name(name), &rbacv1.RoleBindingArgs{
		Metadata: s.Meta(name),
		RoleRef:  roleRef("Role", name),
		Subjects: subjects,
	}, s.Parent, pulumi.DependsOn([]pulumi.Resource{role}))
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{account, binding, clusterBinding}, nil
}

func roleRef(kind, name string) *rbacv1.RoleRefArgs {
	return &rbacv1.RoleRefArgs{
		ApiGroup: pulumi.String("rbac.authorization.k8s.io"),
		Kind:     pulumi.String(kind),
		Name:     pulumi.String(name),
	}
}
