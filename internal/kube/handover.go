package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
)

// pluginManagerPrefix starts the name under which Pulumi's Kubernetes plugin writes fields. The rest of the name is
// drawn anew each time that the plugin creates a resource.
const pluginManagerPrefix = "pulumi-kubernetes"

func isPluginEntry(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, pluginManagerPrefix)
}

// PluginManager returns the name under which Pulumi's Kubernetes plugin has written an object, or nothing.
func PluginManager(object *unstructured.Unstructured) string {
	var widest metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if isPluginEntry(entry) && (widest.Manager == "" || entry.FieldsV1.Size() > widest.FieldsV1.Size()) {
			widest = entry
		}
	}
	return widest.Manager
}

// HandOver prepares an object that Pulumi's Kubernetes plugin wrote in an earlier run for being created again. The
// plugin will write it under another name, and would then conflict with itself at every field that differs.
//
// found must be the stack's own. If it is being deleted, HandOver waits until it is gone.
func (c *Client) HandOver(ctx context.Context, found, desired *unstructured.Unstructured) error {
	ref := RefTo(found)
	if found.GetDeletionTimestamp() != nil {
		return c.AwaitGone(ctx, ref)
	}
	manager := PluginManager(found)
	if manager == "" {
		return nil
	}
	api, err := c.Resource(ref)
	if err != nil {
		return err
	}
	// Only the earlier manager can remove the fields that it set and that are not wanted any more. If the API server
	// refuses the object, it will refuse the plugin too, whose error is cleared of secrets.
	_, _ = api.Apply(ctx, ref.Name, desired, metav1.ApplyOptions{FieldManager: manager})

	// That edit can start a rollout, whose controller writes the object many times in the next seconds.
	patient := retry.DefaultBackoff
	patient.Steps = 60
	patient.Duration = 250 * time.Millisecond
	patient.Factor = 1
	err = retry.RetryOnConflict(patient, func() error {
		object, err := api.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(object.GetManagedFields(), isPluginEntry)
		object.SetManagedFields(append(others, tokenEntry(manager, ref)))
		_, err = api.Update(ctx, object, metav1.UpdateOptions{FieldManager: manager})
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("taking over %s from an earlier run: %w", ref, err)
	}
	return nil
}

// tokenEntry gives a manager only a field that no object has. That still shows who made the object. And the API
// server gives every field of an object without entries to a manager of its own, which would conflict as well.
func tokenEntry(manager string, ref Ref) metav1.ManagedFieldsEntry {
	fields := json.RawMessage(`{"f:metadata":{"f:annotations":{"f:slipway/handed-over":{}}}}`)
	return metav1.ManagedFieldsEntry{
		Manager:    manager,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: ref.APIVersion,
		FieldsType: "FieldsV1",
		FieldsV1:   &metav1.FieldsV1{Raw: fields},
	}
}
