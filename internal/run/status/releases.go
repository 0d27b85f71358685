package status

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/run/drift"
)

const (
	checkRelease = "release"
	putBack      = "Run `slipway up --refresh`, which puts it back."
)

// release checks a Helm release's workloads, its last revision, and that its objects are as its manifest has them.
func (c *cluster) release(resource apitype.ResourceV3) Check {
	if !c.isObject(resource, "helm.sh/v3:Release") {
		return nil
	}
	release, err := drift.ReleaseOf(resource)
	if err != nil {
		return always(unreadableState(err))
	}
	return func(ctx context.Context) []Line {
		workloads := c.workloadsOf(ctx, release)
		findings, err := release.Inspect(ctx, c.client)
		if err != nil {
			return append(workloads, c.unreadable(checkRelease, release.String(), err))
		}
		if findings.TakenOver && len(workloads) == 0 && resource.RetainOnDelete {
			workloads = []Line{bad(checkAddOn, "the workloads of "+release.String()+" are missing", askFlux)}
		}
		return append(workloads, c.judgeRelease(release, findings)...)
	}
}

const askFlux = "It is Flux's: see `flux get helmreleases -A`, and run `flux reconcile helmrelease --force` on it."

func (c *cluster) judgeRelease(release drift.Release, findings drift.Findings) []Line {
	name := release.String()
	switch {
	case findings.Missing:
		return []Line{bad(checkRelease, name+" is missing", "Run `slipway up --refresh`, which installs it again.")}
	case findings.Unfinished != "" && findings.TakenOver:
		return []Line{bad(checkRelease, name+" "+findings.Unfinished, askFlux)}
	case findings.Unfinished != "":
		next := fmt.Sprintf("Unless a run is under way, read `helm history -n %s %s`, and run `slipway up --refresh`.",
			release.Namespace, release.Name)
		return []Line{bad(checkRelease, name+" "+findings.Unfinished+", so its objects were not checked", next)}
	case findings.TakenOver:
		return []Line{good(checkRelease, name+" belongs to Flux, so its objects are not compared")}
	}

	var lines []Line
	for _, object := range findings.Drifted {
		next := putBack
		if object.Obstacle != nil {
			next = "It cannot be changed back in place. Run " + kubectl("delete", object.Ref) +
				", and then `slipway up --refresh`."
		}
		lines = append(lines, bad(checkRelease, name+": "+object.String(), next))
	}
	for _, unread := range findings.Unread {
		lines = append(lines, c.unreadable(checkRelease, unread.String()+" of "+name, unread.Cause))
	}
	if len(lines) == 0 {
		return []Line{good(checkRelease, name+" has all its objects as installed")}
	}
	return lines
}
