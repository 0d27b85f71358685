// Package flux holds the resources that install Flux from a kustomize folder and wait for its sync.
package flux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// applier is the controller that applies Git, and its name as a field manager.
const applier = "kustomize-controller"

// InstallOutputs lists Flux's Deployments.
type InstallOutputs struct {
	Controllers []kube.Ref `json:"controllers"`
}

// Install implements [lifecycle.Resource]. It applies the folder only where Flux does not run: from then on Flux
// follows the folder in Git, and a checkout that lags must not undo that.
type Install struct {
	lifecycle.Passive[protocol.FluxInstall, InstallOutputs]
}

type installation = lifecycle.Instance[protocol.FluxInstall, InstallOutputs]

// Create installs Flux, unless it runs already.
func (i Install) Create(ctx context.Context, _ string, in protocol.FluxInstall) (string, InstallOutputs, error) {
	out, err := i.Update(ctx, installation{}, in)
	return "flux", out, err
}

// Inspect asks to install again if the controller that would restore the others is gone.
func (Install) Inspect(ctx context.Context, current installation, next protocol.FluxInstall) (lifecycle.Change, error) {
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return lifecycle.Change{}, err
	}
	if i := slices.IndexFunc(current.Outputs.Controllers, isApplier); i >= 0 {
		_, err := client.Get(ctx, current.Outputs.Controllers[i])
		if apierrors.IsNotFound(err) {
			return lifecycle.Change{Property: "controllers"}, nil
		}
		if err != nil {
			lifecycle.NotChecked(ctx, "Flux's controllers", err)
		}
	}
	return lifecycle.Change{}, nil
}

// Update applies the folder unless Flux runs already, and waits for the controllers.
func (Install) Update(ctx context.Context, _ installation, next protocol.FluxInstall) (InstallOutputs, error) {
	var out InstallOutputs
	objects, err := manifests.Kustomize(next.Path)
	if err != nil {
		return out, fmt.Errorf("gitops.kustomizationPath: %w", err)
	}
	// Flux decrypts these, and applies them with its first sync.
	objects = slices.DeleteFunc(objects, manifests.NeedsDecryption)
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return out, err
	}
	running := true
	for _, object := range objects {
		isController := object.GetKind() == "Deployment" && object.GetLabels()["app.kubernetes.io/part-of"] == "flux"
		if isController {
			out.Controllers = append(out.Controllers, kube.RefTo(object))
		}
		if isController || object.GetKind() == "GitRepository" || object.GetKind() == "Kustomization" {
			_, err := client.Get(ctx, kube.RefTo(object))
			running = running && err == nil
		}
	}
	if !running {
		// The field manager is Flux's own, so that Flux later changes and removes fields as if it had set them.
		if err := client.Apply(ctx, objects, metav1.ApplyOptions{FieldManager: applier, Force: true}); err != nil {
			return out, err
		}
	}
	for _, ref := range out.Controllers {
		if err := client.AwaitCondition(ctx, ref, "Available", seconds(next.TimeoutSeconds)); err != nil {
			return out, client.Explain(ctx, ref.Namespace, err)
		}
	}
	return out, nil
}

// Delete removes the controllers alone. Flux's objects stay, because deleting a Kustomization deletes its workloads.
func (Install) Delete(ctx context.Context, current installation) error {
	client, err := kube.Connect(current.Inputs.Kubeconfig)
	if err != nil {
		return err
	}
	// The applier must be gone before the others are deleted, or it would bring them back.
	refs := slices.Clone(current.Outputs.Controllers)
	if i := slices.IndexFunc(refs, isApplier); i > 0 {
		refs[0], refs[i] = refs[i], refs[0]
	}
	for _, ref := range refs {
		if err := deleteAndWait(ctx, client, ref, seconds(current.Inputs.TimeoutSeconds)); err != nil {
			return err
		}
	}
	return nil
}

// deleteAndWait deletes a Deployment, and returns once its pods are gone too.
func deleteAndWait(ctx context.Context, client *kube.Client, ref kube.Ref, limit time.Duration) error {
	foreground := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
	return wait.For(ctx, ref.String()+" to go", limit, func(ctx context.Context) error {
		api, err := client.Resource(ref)
		if err != nil {
			return err
		}
		err = api.Delete(ctx, ref.Name, foreground)
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		default:
			return errors.New("its pods are still ending")
		}
	})
}

func isApplier(ref kube.Ref) bool { return ref.Name == applier }

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
