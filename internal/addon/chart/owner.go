package chart

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// stackAnnotation on a release's record names the stack that wrote it. Without it, another stack's release would pass
// for what a killed run of this one has left. It is not among the inputs, since a new input would upgrade each release.
const stackAnnotation = "slipway/stack"

func (h *releaseHooks) stack() string { return h.ctx.Project() + "/" + h.ctx.Stack() }

// registerSigning returns the hook that follows an install or an upgrade.
func (h *releaseHooks) registerSigning(name string) (*pulumi.ResourceHook, error) {
	return h.ctx.RegisterResourceHook(name+"-sign", func(*pulumi.ResourceHookArgs) error {
		// The release works without the name, so an interrupt here must not fail it.
		_ = hook.Run(h.ctx, h.kubeconfig, h.inNamespace(h.sign))
		return nil
	}, nil)
}

// sign writes the stack's name on the last record.
func (h *releaseHooks) sign(ctx context.Context, client *kube.Client, namespace string) error {
	records, err := history(ctx, client, namespace, h.release.Name)
	if err != nil || len(records) == 0 {
		return err
	}
	last := records[len(records)-1].DeepCopy()
	metav1.SetMetaDataAnnotation(&last.ObjectMeta, stackAnnotation, h.stack())
	_, err = client.Secrets(namespace).Update(ctx, last, metav1.UpdateOptions{})
	return err
}

// refuseOtherStacks keeps an install from taking over a release that another stack has signed.
func (h *releaseHooks) refuseOtherStacks(records []record, namespace string) error {
	for _, signed := range records {
		owner := signed.Annotations[stackAnnotation]
		if owner == "" || owner == h.stack() {
			continue
		}
		refusal := hook.Refusef("the Helm release %s is already in namespace %s, and belongs to the stack %s; "+
			"turn this add-on off in one of the two stacks", h.release.Name, namespace, owner)
		// The stack may have been renamed.
		refusal.UnlessReplaced = true
		return refusal
	}
	return nil
}
