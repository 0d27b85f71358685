package status

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const recreate = "Run `slipway up --refresh`, which creates it again."

// object has the fields that the checks read, of all kinds that they read.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas  int                `json:"replicas"`
		Suspend   bool               `json:"suspend"`
		Type      corev1.ServiceType `json:"type"`
		ClusterIP string             `json:"clusterIP"`
	} `json:"spec"`
	Status struct {
		Conditions             []metav1.Condition        `json:"conditions"`
		AvailableReplicas      int                       `json:"availableReplicas"`
		DesiredNumberScheduled int                       `json:"desiredNumberScheduled"`
		NumberAvailable        int                       `json:"numberAvailable"`
		LoadBalancer           corev1.LoadBalancerStatus `json:"loadBalancer"`
		NotBefore              metav1.Time               `json:"notBefore"`
		NotAfter               metav1.Time               `json:"notAfter"`
		LastAppliedRevision    string                    `json:"lastAppliedRevision"`
		LastAttemptedRevision  string                    `json:"lastAttemptedRevision"`
	} `json:"status"`
}

func (o object) ref() kube.Ref {
	return kube.Ref{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// notReady completes a sentence that starts with the object, or is empty.
func (o object) notReady() string {
	switch ready := meta.FindStatusCondition(o.Status.Conditions, "Ready"); {
	case ready == nil:
		return "has not been looked at by its controller"
	case ready.Status != metav1.ConditionTrue:
		return strings.TrimSuffix(fmt.Sprintf("is not ready: %s: %s", ready.Reason, ready.Message), ": ")
	case ready.ObservedGeneration != 0 && ready.ObservedGeneration < o.Generation:
		return "has an edit that its controller has not seen"
	}
	return ""
}

// simulated wraps the judge of an object that needs a controller. A sandbox runs none, so there silence is no fault.
func (c *cluster) simulated(check string, judge func(context.Context, object) Line) func(context.Context, object) Line {
	return func(ctx context.Context, o object) Line {
		if c.has(protocol.SandboxCluster) && len(o.Status.Conditions) == 0 && !o.Spec.Suspend {
			return good(check, o.ref().String()+" is there; no controller runs in the sandbox")
		}
		return judge(ctx, o)
	}
}

// endpoint goes without discovery, which heeds no context. The plurals of the kinds read here are regular.
func (c *cluster) endpoint(ref kube.Ref) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	return c.client.Dynamic.Resource(resource).Namespace(ref.Namespace)
}

// look reads an object and judges it, if it is there.
func (c *cluster) look(ctx context.Context, check string, ref kube.Ref, judge func(context.Context, object) Line) Line {
	live, err := c.endpoint(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return bad(check, ref.String()+" is missing", recreate)
	}
	var o object
	if err == nil {
		err = convert(live, &o)
	}
	if err != nil {
		return c.unreadable(check, ref.String(), err)
	}
	return judge(ctx, o)
}

// list reads a namespace's objects of some kinds. The references have no name.
func (c *cluster) list(ctx context.Context, kinds ...kube.Ref) ([]object, error) {
	var all []object
	for _, kind := range kinds {
		list, err := c.endpoint(kind).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) { // its CRD is gone
			continue
		} else if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			var o object
			if err := convert(&item, &o); err != nil {
				return nil, err
			}
			all = append(all, o)
		}
	}
	return all, nil
}

// convert fails as the API would, so that a strange object does not pass for a silent server.
func convert(from runtime.Unstructured, to *object) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(from.UnstructuredContent(), to); err != nil {
		return apierrors.NewInternalError(err)
	}
	return nil
}

// kubectl writes a command on an object, in backquotes.
func kubectl(verb string, ref kube.Ref, more ...string) string {
	words := []string{"kubectl", verb, strings.ToLower(ref.Kind) + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return "`" + strings.Join(append(words, more...), " ") + "`"
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }
