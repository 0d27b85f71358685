package drift

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/kube"
)

// parallelReads limits the requests for one release.
const parallelReads = 8

// Findings is how a release stands in the cluster.
type Findings struct {
	// Missing tells that Helm has no record of the release.
	Missing bool
	// Unfinished is set if the last revision failed or is pending, and reads like "is failed at revision 3". No
	// manifest then says what should be there, so no object is listed.
	Unfinished string
	// TakenOver tells that the release is Flux's, so that its objects are not compared.
	TakenOver bool
	// Drifted are in the order in which Helm installs them.
	Drifted []Object
	Unread  []Unread
}

// Unread is an object that could not be compared.
type Unread struct {
	kube.Ref
	Cause error
}

// Inspect compares the release's objects with its stored manifest, and changes nothing. With an error, nothing is
// known about them.
func (r Release) Inspect(ctx context.Context, client *kube.Client) (Findings, error) {
	stored, err := chart.ReadStored(ctx, client, r.Namespace, r.Name)
	if err != nil {
		return Findings{}, err
	}
	if stored.Revision == 0 {
		return Findings{Missing: true}, nil
	}
	findings := Findings{TakenOver: true}
	if !r.meantForFlux || !stored.HasForeign {
		findings, err = r.inspectObjects(ctx, client, stored)
	}
	if err != nil || stored.Finished {
		return findings, err
	}
	unfinished := fmt.Sprintf("is %s at revision %d", stored.Status, stored.Revision)
	return Findings{Unfinished: unfinished, TakenOver: findings.TakenOver}, nil
}

func (r Release) inspectObjects(ctx context.Context, client *kube.Client, stored chart.Stored) (Findings, error) {
	wanted, err := r.wantedObjects(stored)
	if err != nil {
		return Findings{}, err
	}
	objects := make([]Object, len(wanted))
	failures := make([]error, len(wanted))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i := range wanted {
		reads.Go(func() error {
			objects[i], failures[i] = r.compare(ctx, client, wanted[i])
			return nil
		})
	}
	_ = reads.Wait() // Each failure is kept with its object.

	var findings Findings
	for i, object := range objects {
		switch {
		case errors.Is(failures[i], errTakenOver):
			return Findings{TakenOver: true}, nil
		case failures[i] != nil:
			findings.Unread = append(findings.Unread, Unread{Ref: object.Ref, Cause: failures[i]})
		case object.hasDrifted():
			findings.Drifted = append(findings.Drifted, object)
		}
	}
	return findings, nil
}
