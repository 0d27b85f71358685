package hook

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/kube"
)

// Check looks at the cluster on behalf of one resource, and changes nothing. It returns a [Refusal] for what it finds,
// and any other error if it could not look.
type Check func(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error

// Refusal is why a resource must not be created or updated.
type Refusal struct {
	Reason string
	// UnlessReplaced tells that what is in the way may be the resource's own. A replacement deletes that first, but its
	// preview still finds it.
	UnlessReplaced bool
}

func (r Refusal) Error() string { return r.Reason }

// Refusef returns a [Refusal].
func Refusef(format string, args ...any) Refusal {
	return Refusal{Reason: fmt.Sprintf(format, args...)}
}

// RegisterCheck makes a check into a hook that runs in previews too.
func RegisterCheck(
	program *pulumi.Context, name string, kubeconfig pulumi.StringInput, check Check,
) ([]*pulumi.ResourceHook, error) {
	connect := sync.OnceValues(func() (*kube.Client, error) { return Connect(program.Context(), kubeconfig) })
	run := func(args *pulumi.ResourceHookArgs) error {
		client, err := connect()
		if err != nil {
			return err
		}
		if args.NewInputs["metadata"].ContainsUnknowns() {
			return errNameUnknown
		}
		ctx, cancel := context.WithTimeout(program.Context(), timeout)
		defer cancel()
		return check(ctx, client, args)
	}
	callback := run
	if program.DryRun() {
		callback = inPreview(SurveyOf(program), run)
	}
	registered, err := program.RegisterResourceHook(name, callback, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	return []*pulumi.ResourceHook{registered}, nil
}

var errNameUnknown = errors.New("a name comes from a resource that is still to be made")

// inPreview hands a check's result to the survey. Without one, as under plain Pulumi, only a certain refusal fails the
// preview.
func inPreview(survey *Survey, run pulumi.ResourceHookFunction) pulumi.ResourceHookFunction {
	return func(args *pulumi.ResourceHookArgs) error {
		err := run(args)
		if survey != nil {
			survey.Record(resource.URN(args.URN), err)
			return nil
		}
		if refusal, isRefusal := errors.AsType[Refusal](err); isRefusal && !refusal.UnlessReplaced {
			return err
		}
		return nil
	}
}

// Object returns the Kubernetes object that a hook's resource asks for, with its secrets revealed.
func Object(args *pulumi.ResourceHookArgs) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: args.NewInputs.MapRepl(nil, reveal)}
}

func reveal(value resource.PropertyValue) (any, bool) {
	if !value.IsSecret() {
		return nil, false
	}
	return value.SecretValue().Element.MapRepl(nil, reveal), true
}
