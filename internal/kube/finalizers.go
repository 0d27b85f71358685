package kube

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway-platform/slipway/internal/wait"
)

// DeletionTimeout is how long an object gets to go once it has been deleted. It outlasts a pod's usual grace period.
const DeletionTimeout = time.Minute

// maxHolders limits how many objects an explanation lists.
const maxHolders = 10

// remainingKind matches a resource and its group where a Namespace's condition lists what remains in it.
var remainingKind = regexp.MustCompile(`([a-z0-9-]+)\.(\S*) has \d+ resource instances`)

// IsGone tells whether the error of [Client.Get] means that there is no such object.
func IsGone(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// AwaitGone waits for the end of an object that is being deleted. Its error names what holds the object.
func (c *Client) AwaitGone(ctx context.Context, ref Ref) error {
	return wait.For(ctx, "the deletion of "+ref.String()+" to end", DeletionTimeout, func(ctx context.Context) error {
		object, err := c.Get(ctx, ref)
		if IsGone(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return errors.New(c.Holders(ctx, object))
	})
}

// Holders says what keeps an object that is being deleted from going.
func (c *Client) Holders(ctx context.Context, object *unstructured.Unstructured) string {
	var holders []string
	if len(object.GetFinalizers()) > 0 {
		holders = append(holders, describeFinalizers(object))
	}
	if object.GetKind() == "Namespace" {
		holders = append(holders, c.holdersIn(ctx, object)...)
	}
	if len(holders) == 0 {
		return "nothing says what holds it"
	}
	if more := len(holders) - maxHolders; more > 0 {
		holders = append(holders[:maxHolders], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(holders, "; ")
}

// holdersIn names the objects with finalizers in a namespace. Where it finds none, it quotes the namespace's own
// conditions, which give only counts, but also tell of an API that does not answer.
func (c *Client) holdersIn(ctx context.Context, namespace *unstructured.Unstructured) []string {
	var messages, holders []string
	conditions, _, _ := unstructured.NestedSlice(namespace.Object, "status", "conditions")
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		if message, _ := condition["message"].(string); condition["status"] == "True" {
			messages = append(messages, message)
		}
	}
	for _, match := range remainingKind.FindAllStringSubmatch(strings.Join(messages, " "), -1) {
		resource, err := c.mapper.ResourceFor(schema.GroupVersionResource{Resource: match[1], Group: match[2]})
		if err != nil {
			continue
		}
		list, err := c.Dynamic.Resource(resource).Namespace(namespace.GetName()).List(ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		for _, object := range list.Items {
			if len(object.GetFinalizers()) > 0 {
				holders = append(holders, describeFinalizers(&object))
			}
		}
	}
	if len(holders) == 0 {
		return messages
	}
	return holders
}

func describeFinalizers(object *unstructured.Unstructured) string {
	return fmt.Sprintf("%s has the finalizer %s", RefTo(object), strings.Join(object.GetFinalizers(), " and "))
}
