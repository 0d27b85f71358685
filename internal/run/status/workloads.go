package status

import (
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/drift"
)

const (
	checkAddOn  = "add-on"
	checkTunnel = "tunnel"
)

func (c *cluster) addOn(resource apitype.ResourceV3) Check {
	isWorkload := c.isObject(resource, "apps/v1:Deployment", "apps/v1:DaemonSet", "apps/v1:StatefulSet")
	if !isWorkload || isChildOf(resource, "Tunnel") {
		return nil
	}
	return c.objectCheck(checkAddOn, resource, c.judgeWorkload)
}

// workloadsOf judges each live workload of a release.
func (c *cluster) workloadsOf(ctx context.Context, release drift.Release) []Line {
	var lines []Line
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		workloads, err := c.list(ctx, kube.Ref{APIVersion: "apps/v1", Kind: kind, Namespace: release.Namespace})
		if err != nil {
			return append(lines, c.unreadable(checkAddOn, release.String(), err))
		}
		for _, workload := range workloads {
			if workload.Annotations["meta.helm.sh/release-name"] == release.Name {
				lines = append(lines, c.judgeWorkload(ctx, workload))
			}
		}
	}
	return lines
}

// tunnel goes by readiness, since a connector is ready only while it is connected to Cloudflare.
func (c *cluster) tunnel(resource apitype.ResourceV3) Check {
	if !c.isObject(resource, "apps/v1:Deployment") || !isChildOf(resource, "Tunnel") {
		return nil
	}
	return c.objectCheck(checkTunnel, resource, func(ctx context.Context, connectors object) Line {
		line := c.judgeWorkload(ctx, connectors)
		line.Check = checkTunnel
		if !line.OK && connectors.Spec.Replicas > 0 {
			line.Next += " If they run, check the tunnel's token or credentials, " +
				"and that they can reach Cloudflare on port 7844."
		}
		return line
	})
}

func (c *cluster) judgeWorkload(ctx context.Context, workload object) Line {
	ref := workload.ref()
	desired, available := workload.Spec.Replicas, workload.Status.AvailableReplicas
	if workload.Kind == "DaemonSet" {
		desired, available = workload.Status.DesiredNumberScheduled, workload.Status.NumberAvailable
	} else if desired == 0 {
		next := "Scale it up again: " + kubectl("scale", ref, "--replicas=N") + "."
		return bad(checkAddOn, ref.String()+" is scaled to zero", next)
	}

	detail := fmt.Sprintf("%s has %d of %d pods ready", ref, available, desired)
	progressing := meta.FindStatusCondition(workload.Status.Conditions, "Progressing")
	isStuck := progressing != nil && progressing.Reason == "ProgressDeadlineExceeded"
	if available >= desired && !isStuck {
		return good(checkAddOn, detail)
	}
	if isStuck {
		detail += ", and its rollout is stuck"
	}
	next := "Read the pods' events and logs: `kubectl events -n " + ref.Namespace + "` and " + kubectl("logs", ref) + "."
	return bad(checkAddOn, detail+": "+c.firstPodProblem(ctx, ref), next)
}

// firstPodProblem says what is wrong with the first pod that is named after a workload, if that can be found out.
func (c *cluster) firstPodProblem(ctx context.Context, workload kube.Ref) string {
	// The workload's line is bad in any case, so a failure here only costs a detail.
	problems, _ := c.client.PodProblems(ctx, workload.Namespace)
	for _, problem := range problems {
		if strings.Contains(problem, " "+workload.Namespace+"/"+workload.Name) {
			return problem
		}
	}
	return "no pod says why"
}
