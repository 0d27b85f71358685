package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	checkAddOn  = "add-on"
	checkTunnel = "tunnel"
)

// release is what the state holds of a Helm release.
type release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// ResourceNames are NAME or NAMESPACE/NAME, by a key such as Deployment.apps/apps/v1.
	ResourceNames map[string][]string `json:"resourceNames"`
}

func (c *cluster) addOn(r apitype.ResourceV3) Check {
	switch {
	case c.is(r, "helm.sh/v3:Release"):
		out, err := engine.Outputs[release](r)
		if err != nil {
			return saying(unreadableState(err))
		}
		if r.RetainOnDelete { // it is meant for Flux, whose values may make other workloads
			out.ResourceNames = nil
		}
		return func(ctx context.Context) []Line { return c.release(ctx, out) }
	case c.is(r, "apps/v1:Deployment", "apps/v1:DaemonSet", "apps/v1:StatefulSet") && !childOf(r, "Tunnel"):
		return c.onObject(checkAddOn, r, c.workload)
	}
	return nil
}

func (c *cluster) release(ctx context.Context, r release) []Line {
	var lines []Line
	restore := fmt.Sprintf("Have Helm create it again: `helm rollback -n %[1]s %[2]s REVISION`, with the latest of `helm history -n %[1]s %[2]s`.", r.Namespace, r.Name)
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		live, err := c.list(ctx, kube.Ref{APIVersion: "apps/v1", Kind: kind, Namespace: r.Namespace})
		if err != nil {
			return append(lines, c.unreadable(checkAddOn, "release "+r.Name, err))
		}
		for _, o := range live {
			if o.Annotations["meta.helm.sh/release-name"] == r.Name {
				lines = append(lines, c.workload(ctx, o))
			}
		}
		for _, name := range r.ResourceNames[kind+".apps/apps/v1"] {
			name = strings.TrimPrefix(name, r.Namespace+"/")
			if !strings.Contains(name, "/") && !slices.ContainsFunc(live, func(o object) bool { return o.Name == name }) {
				lines = append(lines, bad(checkAddOn, fmt.Sprintf("%s %s/%s is missing", kind, r.Namespace, name), restore))
			}
		}
	}
	if len(lines) == 0 && r.ResourceNames == nil {
		return []Line{bad(checkAddOn, fmt.Sprintf("the workloads of release %s/%s are missing", r.Namespace, r.Name), restore)}
	}
	return lines
}

// tunnel goes by readiness, since a connector is ready only while it is connected to Cloudflare.
func (c *cluster) tunnel(r apitype.ResourceV3) Check {
	if !c.is(r, "apps/v1:Deployment") || !childOf(r, "Tunnel") {
		return nil
	}
	return c.onObject(checkTunnel, r, func(ctx context.Context, o object) Line {
		line := c.workload(ctx, o)
		line.Check = checkTunnel
		if !line.OK && o.Spec.Replicas > 0 {
			line.Next += " If they run, check the tunnel's token or credentials, and that they can reach Cloudflare on port 7844."
		}
		return line
	})
}

func (c *cluster) workload(ctx context.Context, o object) Line {
	ref, want, have := o.ref(), o.Spec.Replicas, o.Status.AvailableReplicas
	if o.Kind == "DaemonSet" {
		want, have = o.Status.DesiredNumberScheduled, o.Status.NumberAvailable
	} else if want == 0 {
		return bad(checkAddOn, ref.String()+" is scaled to zero", "Scale it up again: "+kubectl("scale", ref, "--replicas=N")+".")
	}
	detail := fmt.Sprintf("%s has %d of %d pods ready", ref, have, want)
	if progress := meta.FindStatusCondition(o.Status.Conditions, "Progressing"); progress != nil && progress.Reason == "ProgressDeadlineExceeded" {
		detail += ", and its rollout is stuck"
	} else if have >= want {
		return good(checkAddOn, detail)
	}
	return bad(checkAddOn, detail+": "+cmp.Or(c.trouble(ctx, ref), "no pod says why"),
		"Read the pods' events and logs: `kubectl events -n "+ref.Namespace+"` and "+kubectl("logs", ref)+".")
}

// trouble says what ails the first pod that is named after a workload, if that can be found out.
func (c *cluster) trouble(ctx context.Context, workload kube.Ref) string {
	troubles, _ := c.client.Troubles(ctx, workload.Namespace)
	for _, trouble := range troubles {
		if strings.Contains(trouble, " "+workload.Namespace+"/"+workload.Name) {
			return trouble
		}
	}
	return ""
}
