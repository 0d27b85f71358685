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

// flux may find one object twice: as a resource, and through the resource that waits for its sync. The report shows
// equal lines once.
func (c *cluster) flux(resource apitype.ResourceV3) Check {
	switch {
	case c.isObject(resource, sourceAPI+":GitRepository", kustomizeAPI+":Kustomization"):
		return c.objectCheck(checkFlux, resource, c.judgeFluxObject)
	case resource.Type == protocol.FluxSyncType:
		sync, err := engine.Inputs[protocol.FluxSync](resource)
		if err != nil {
			return always(unreadableState(err))
		}
		return func(ctx context.Context) []Line { return c.fluxSync(ctx, sync) }
	case resource.Type == protocol.FluxInstallType:
		installed, err := engine.Outputs[struct{ Controllers []kube.Ref }](resource)
		if err != nil {
			return always(unreadableState(err))
		}
		return func(ctx context.Context) []Line { return c.fluxFromFolder(ctx, installed.Controllers) }
	}
	return nil
}

func (c *cluster) fluxSync(ctx context.Context, sync protocol.FluxSync) []Line {
	var lines []Line
	for _, ref := range fluxObjects(sync.Namespace, sync.Repository, sync.Kustomization) {
		lines = append(lines, c.getAndJudge(ctx, checkFlux, ref, c.judgeFluxObject))
	}
	return lines
}

// fluxFromFolder checks a Flux that was installed from a folder. Unless the stack waits for the sync, the state does
// not name what Flux follows, so every GitRepository and Kustomization in the controllers' namespace is checked.
func (c *cluster) fluxFromFolder(ctx context.Context, controllers []kube.Ref) []Line {
	var lines []Line
	for _, ref := range controllers {
		lines = append(lines, c.getAndJudge(ctx, checkAddOn, ref, c.judgeWorkload))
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
		return append(lines, bad(checkFlux, namespace+" has no GitRepository or Kustomization",
			"Apply gitops.kustomizationPath with `kubectl apply -k`."))
	}
	for _, live := range objects {
		lines = append(lines, c.judgeFluxObject(ctx, live))
	}
	return lines
}

func (c *cluster) judgeFluxObject(ctx context.Context, live object) Line {
	judge := c.unlessSimulated(checkFlux, judgeSync)
	return judge(ctx, live)
}

func judgeSync(_ context.Context, live object) Line {
	ref := live.ref()
	if live.Spec.Suspend {
		resume := kubectl("patch", ref, `--type=merge -p '{"spec":{"suspend":false}}'`)
		return bad(checkFlux, ref.String()+" is suspended", "Resume it: "+resume+".")
	}
	why := live.whyNotReady()
	switch {
	case why != "" && live.Kind == "GitRepository":
		return bad(checkFlux, ref.String()+" "+why, "Check that source-controller runs, the URL and branch, "+
			"and that the repository accepts the token or `slipway output deployKey`.")
	case why != "" && !isReapplying(live):
		return bad(checkFlux, ref.String()+" "+why,
			"Mend its source first, then what the message names in Git; see "+kubectl("describe", ref)+".")
	case live.Status.LastAppliedRevision != "":
		return good(checkFlux, ref.String()+" has applied "+live.Status.LastAppliedRevision)
	}
	return good(checkFlux, ref.String()+" is ready")
}

// isReapplying tells that Flux is applying the same revision again, during which the object is not Ready.
func isReapplying(live object) bool {
	ready := meta.FindStatusCondition(live.Status.Conditions, "Ready")
	if ready == nil || ready.Reason != "Progressing" {
		return false
	}
	applied := live.Status.LastAppliedRevision
	return applied != "" && applied == live.Status.LastAttemptedRevision
}
