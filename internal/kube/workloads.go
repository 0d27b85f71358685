package kube

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Workloads lists the Deployments and DaemonSets of a Helm release.
func (c *Client) Workloads(ctx context.Context, namespace, release string) ([]unstructured.Unstructured, error) {
	var found []unstructured.Unstructured
	for _, kind := range []string{"Deployment", "DaemonSet"} {
		api, err := c.Resource(Ref{APIVersion: "apps/v1", Kind: kind, Namespace: namespace})
		if err != nil {
			return nil, err
		}
		list, err := api.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if object.GetAnnotations()["meta.helm.sh/release-name"] == release {
				found = append(found, object)
			}
		}
	}
	return found, nil
}

// rolledOut returns nil if all pods of a Deployment or DaemonSet are ready.
func rolledOut(workload *unstructured.Unstructured) error {
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return n
	}
	want, have := number("spec", "replicas"), number("status", "availableReplicas")
	if workload.GetKind() == "DaemonSet" {
		want, have = number("status", "desiredNumberScheduled"), number("status", "numberAvailable")
	}
	if have < want || number("status", "observedGeneration") < workload.GetGeneration() {
		return fmt.Errorf("%s has %d of %d pods ready", RefTo(workload), have, want)
	}
	return nil
}

// ReleaseRolledOut returns nil if all pods of a Helm release are ready.
func (c *Client) ReleaseRolledOut(ctx context.Context, namespace, release string) error {
	workloads, err := c.Workloads(ctx, namespace, release)
	if err != nil {
		return err
	}
	var pending []error
	for _, workload := range workloads {
		pending = append(pending, rolledOut(&workload))
	}
	return errors.Join(pending...)
}
