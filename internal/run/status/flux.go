package status

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	checkFlux    = "Flux"
	sourceAPI    = "source.toolkit.fluxcd.io/v1"
	kustomizeAPI = "kustomize.toolkit.fluxcd.io/v1"
)

// fluxObjects names a GitRepository and a Kustomization.
func fluxObjects(namespace, repository, kustomization string) []kube.Ref {
	return []kube.Ref{
		{APIVersion: sourceAPI, Kind: "GitRepository", Namespace: namespace, Name: repository},
		{APIVersion: kustomizeAPI, Kind: "Kustomization", Namespace: namespace, Name: kustomization},
	}
}

// flux may reach an object both as a resource and through the wait for its sync. Run shows it once.
func (c *cluster) flux(r apitype.ResourceV3) Check {
	switch {
	case c.is(r, sourceAPI+":GitRepository", kustomizeAPI+":Kustomization"):
		return c.onObject(checkFlux, r, c.synced)
	case r.Type == protocol.FluxSyncType:
		in, err := engine.Inputs[protocol.FluxSync](r)
		if err != nil {
			return saying(unreadableState(err))
		}
		return func(ctx context.Context) (lines []Line) {
			for _, ref := range fluxObjects(in.Namespace, in.Repository, in.Kustomization) {
				lines = append(lines, c.look(ctx, checkFlux, ref, c.synced))
			}
			return lines
		}
	case r.Type == protocol.FluxInstallType:
		out, err := engine.Outputs[struct{ Controllers []kube.Ref }](r)
		if err != nil {
			return saying(unreadableState(err))
		}
		return func(ctx context.Context) []Line { return c.fluxFolder(ctx, out.Controllers) }
	}
	return nil
}

// fluxFolder checks a Flux that came from a folder. Unless the stack waits for the sync, the state does not name
// what it follows, so all beside the controllers counts.
func (c *cluster) fluxFolder(ctx context.Context, controllers []kube.Ref) (lines []Line) {
	for _, ref := range controllers {
		lines = append(lines, c.look(ctx, checkAddOn, ref, c.workload))
	}
	if len(controllers) == 0 || c.has(protocol.FluxSyncType) {
		return lines
	}
	namespace := controllers[0].Namespace
	objects, err := c.list(ctx, fluxObjects(namespace, "", "")...)
	if err != nil {
		return append(lines, c.unreadable(checkFlux, "Flux's objects", err))
	}
	if len(objects) == 0 {
		return append(lines, bad(checkFlux, namespace+" has no GitRepository or Kustomization", "Apply gitops.kustomizationPath with `kubectl apply -k`."))
	}
	for _, o := range objects {
		lines = append(lines, c.synced(ctx, o))
	}
	return lines
}

func (c *cluster) synced(ctx context.Context, o object) Line {
	return c.simulated(checkFlux, judgeSync)(ctx, o)
}

func judgeSync(_ context.Context, o object) Line {
	ref, revision := o.ref(), o.Status.LastAppliedRevision
	if o.Spec.Suspend {
		return bad(checkFlux, ref.String()+" is suspended", "Resume it: "+kubectl("patch", ref, `--type=merge -p '{"spec":{"suspend":false}}'`)+".")
	}
	// Flux withdraws Ready for a moment each time that it applies the same revision again.
	ready := meta.FindStatusCondition(o.Status.Conditions, "Ready")
	again := ready != nil && ready.Reason == "Progressing" && revision != "" && revision == o.Status.LastAttemptedRevision
	switch why := o.notReady(); {
	case why != "" && o.Kind == "GitRepository":
		return bad(checkFlux, ref.String()+" "+why,
			"Check that source-controller runs, the URL and branch, and that the repository accepts the token or `slipway output deployKey`.")
	case why != "" && !again:
		return bad(checkFlux, ref.String()+" "+why, "Mend its source first, then what the message names in Git; see "+kubectl("describe", ref)+".")
	case revision != "":
		return good(checkFlux, ref.String()+" has applied "+revision)
	}
	return good(checkFlux, ref.String()+" is ready")
}
