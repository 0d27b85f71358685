package rollout

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// finished returns nil if a workload's present spec is rolled out. Ready pods of an earlier spec do not count.
func finished(workload *unstructured.Unstructured) error {
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return n
	}
	ref := kube.RefTo(workload)
	want, ready := number("spec", "replicas"), number("status", "availableReplicas")
	all, updated := number("status", "replicas"), number("status", "updatedReplicas")
	switch ref.Kind {
	case "Job":
		return jobFinished(workload)
	case "Pod":
		return podFinished(workload)
	case "DaemonSet":
		want, ready = number("status", "desiredNumberScheduled"), number("status", "numberAvailable")
		all, updated = want, number("status", "updatedNumberScheduled")
	}
	// These settings keep old pods on purpose.
	strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "updateStrategy", "type")
	paused, _, _ := unstructured.NestedBool(workload.Object, "spec", "paused")
	mayBeOld := number("spec", "updateStrategy", "rollingUpdate", "partition")
	if strategy == "OnDelete" || paused {
		mayBeOld = all
	}
	switch {
	case number("status", "observedGeneration") < workload.GetGeneration():
		return fmt.Errorf("%s: its controller has not seen the latest edit", ref)
	case all-updated > mayBeOld:
		return fmt.Errorf("%s has %d of %d pods up to date", ref, updated, all)
	case ready < want:
		return fmt.Errorf("%s has %d of %d pods ready", ref, ready, want)
	}
	return nil
}

func jobFinished(job *unstructured.Unstructured) error {
	if message, failed := trueCondition(job, "Failed"); failed {
		return wait.Stop(fmt.Errorf("%s failed: %s", kube.RefTo(job), message))
	}
	_, complete := trueCondition(job, "Complete")
	_, suspended := trueCondition(job, "Suspended")
	if !complete && !suspended {
		return fmt.Errorf("%s has not completed", kube.RefTo(job))
	}
	return nil
}

func podFinished(pod *unstructured.Unstructured) error {
	phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
	if _, ready := trueCondition(pod, "Ready"); !ready && phase != "Succeeded" {
		return fmt.Errorf("%s is not ready", kube.RefTo(pod))
	}
	return nil
}

func trueCondition(object *unstructured.Unstructured, name string) (message string, found bool) {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == name && condition["status"] == "True" {
			return fmt.Sprint(condition["message"]), true
		}
	}
	return "", false
}
