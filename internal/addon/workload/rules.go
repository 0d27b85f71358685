package workload

import (
	"strings"

	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Rule allows verbs on resources of one API group. Both are lists separated by spaces.
func Rule(group, resources, verbs string) *rbacv1.PolicyRuleArgs {
	return &rbacv1.PolicyRuleArgs{
		ApiGroups: pulumi.ToStringArray([]string{group}),
		Resources: pulumi.ToStringArray(strings.Fields(resources)),
		Verbs:     pulumi.ToStringArray(strings.Fields(verbs)),
	}
}

// RuleFor is a Rule for the named objects alone. It cannot allow create, as a name is not known by then.
func RuleFor(group, resources, verbs string, names ...string) *rbacv1.PolicyRuleArgs {
	rule := Rule(group, resources, verbs)
	rule.ResourceNames = pulumi.ToStringArray(names)
	return rule
}
