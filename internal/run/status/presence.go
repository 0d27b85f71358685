package status

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/drift"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	checkObjects = "objects"
	// parallelReads limits the requests of one check.
	parallelReads = 16
)

// presence checks that the objects among some resources exist, such as an IngressClass or a Gateway.
func (c *cluster) presence(resources []apitype.ResourceV3) Check {
	var refs []kube.Ref
	for _, resource := range resources {
		if resource.Type == protocol.CRDBundleType {
			bundle, err := engine.Outputs[struct{ Objects []kube.Ref }](resource)
			if err != nil {
				return always(unreadableState(err))
			}
			refs = append(refs, bundle.Objects...)
		}
		isPatch := strings.HasSuffix(string(resource.Type), "Patch")
		if !c.isInThisCluster(resource) || resource.External || isPatch {
			continue
		}
		content, err := engine.Outputs[map[string]any](resource)
		if err != nil {
			return always(unreadableState(err))
		}
		recorded := &unstructured.Unstructured{Object: content}
		if recorded.GetName() != "" && !drift.Expires(recorded) {
			refs = append(refs, kube.RefTo(recorded))
		}
	}
	return func(ctx context.Context) []Line { return c.findAll(ctx, refs) }
}

func (c *cluster) findAll(ctx context.Context, refs []kube.Ref) []Line {
	lines := make([]Line, len(refs))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, ref := range refs {
		reads.Go(func() error {
			lines[i] = c.findOne(ctx, ref)
			return nil
		})
	}
	_ = reads.Wait() // Each failure is a line.

	faults := slices.DeleteFunc(lines, func(line Line) bool { return line.OK })
	if len(faults) > 0 || len(refs) == 0 {
		return faults
	}
	return []Line{good(checkObjects, "all other objects of the stack exist")}
}

func (c *cluster) findOne(ctx context.Context, ref kube.Ref) Line {
	live, err := c.client.Get(ctx, ref)
	switch {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return missing(checkObjects, ref)
	case err != nil:
		return c.unreadable(checkObjects, ref.String(), err)
	case live.GetDeletionTimestamp() != nil:
		return bad(checkObjects, ref.String()+" is being deleted",
			"See what holds it, with "+kubectl("describe", ref)+". Once it is gone, run `slipway up --refresh`.")
	}
	return good(checkObjects, ref.String()+" exists")
}
