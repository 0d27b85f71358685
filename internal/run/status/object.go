package status

import (
	"context"
	"fmt"
	"strings"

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

// whyNotReady completes a sentence that starts with the object. It is empty if the object is ready.
func (o object) whyNotReady() string {
	ready := meta.FindStatusCondition(o.Status.Conditions, "Ready")
	switch {
	case ready == nil:
		return "has not been looked at by its controller"
	case ready.Status != metav1.ConditionTrue:
		return strings.TrimSuffix(fmt.Sprintf("is not ready: %s: %s", ready.Reason, ready.Message), ": ")
	case ready.ObservedGeneration != 0 && ready.ObservedGeneration < o.Generation:
		return "has an edit that its controller has not seen"
	}
	return ""
}

// judgeFunc says whether a live object is well.
type judgeFunc func(ctx context.Context, live object) Line

// unlessSimulated wraps the judge of an object that needs a controller. A sandbox runs no controllers, so there an
// object without a status is no fault.
func (c *cluster) unlessSimulated(check string, judge judgeFunc) judgeFunc {
	return func(ctx context.Context, live object) Line {
		if c.has(protocol.SandboxCluster) && len(live.Status.Conditions) == 0 && !live.Spec.Suspend {
			return good(check, live.ref().String()+" is there; no controller runs in the sandbox")
		}
		return judge(ctx, live)
	}
}

// clientFor guesses the kind's plural, because discovery heeds no context. The kinds read here have regular plurals.
func (c *cluster) clientFor(ref kube.Ref) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	return c.client.Dynamic.Resource(plural).Namespace(ref.Namespace)
}

// getAndJudge reads an object and judges it, if it is there.
func (c *cluster) getAndJudge(ctx context.Context, check string, ref kube.Ref, judge judgeFunc) Line {
	content, err := c.clientFor(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return missing(check, ref)
	}
	if err != nil {
		return c.unreadable(check, ref.String(), err)
	}
	live, err := toObject(content)
	if err != nil {
		return c.unreadable(check, ref.String(), err)
	}
	return judge(ctx, live)
}

func missing(check string, ref kube.Ref) Line {
	return bad(check, ref.String()+" is missing", "Run `slipway up --refresh`, which creates it again.")
}

// list reads a namespace's objects of some kinds. The references have no name.
func (c *cluster) list(ctx context.Context, kinds ...kube.Ref) ([]object, error) {
	var all []object
	for _, kind := range kinds {
		list, err := c.clientFor(kind).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			// The kind's CRD is gone.
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			live, err := toObject(&item)
			if err != nil {
				return nil, err
			}
			all = append(all, live)
		}
	}
	return all, nil
}

func toObject(content runtime.Unstructured) (object, error) {
	var live object
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.UnstructuredContent(), &live); err != nil {
		return object{}, err
	}
	return live, nil
}

// kubectl returns a command on an object, in backquotes.
func kubectl(verb string, ref kube.Ref, flags ...string) string {
	words := []string{"kubectl", verb, strings.ToLower(ref.Kind) + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	words = append(words, flags...)
	return "`" + strings.Join(words, " ") + "`"
}
