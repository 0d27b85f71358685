package coredns

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"

	"github.com/slipway-platform/slipway/internal/kube"
)

const budgetName = "slipway-coredns"

func budgetsOf(client *kube.Client) dynamic.ResourceInterface {
	resource := policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
	return client.Dynamic.Resource(resource).Namespace(metav1.NamespaceSystem)
}

// findBudget tells whether Slipway's disruption budget exists, and whether it should. It should not if the user has
// one of their own, since a pod that has two cannot be evicted at all.
func findBudget(ctx context.Context, client *kube.Client, redundant bool) (exists, needed bool, err error) {
	list, err := budgetsOf(client).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, false, err
	}
	needed = redundant
	for _, item := range list.Items {
		if item.GetName() == budgetName {
			exists = true
		} else if coversCoreDNS(item) {
			needed = false
		}
	}
	return exists, needed, nil
}

func setBudget(ctx context.Context, client *kube.Client, redundant bool) error {
	exists, needed, err := findBudget(ctx, client, redundant)
	if err != nil || exists == needed {
		return err
	}
	budgets := budgetsOf(client)
	if exists {
		return budgets.Delete(ctx, budgetName, metav1.DeleteOptions{})
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Name: budgetName},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: podLabels},
			MaxUnavailable: new(intstr.FromInt32(1)),
			// A pod that serves nobody must not keep a broken node from being repaired.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	})
	if err != nil {
		return err
	}
	_, err = budgets.Create(ctx, &unstructured.Unstructured{Object: object}, metav1.CreateOptions{})
	return err
}

func coversCoreDNS(item unstructured.Unstructured) bool {
	var budget policyv1.PodDisruptionBudget
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &budget); err != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(podLabels))
}
