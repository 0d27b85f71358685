package foresee

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// chartsTimeout bounds the checks of all releases.
const chartsTimeout = 5 * time.Minute

// release is an install or an upgrade, with what is known of its cluster.
type release struct {
	chart.Change
	// client is nil if the cluster cannot be asked.
	client *kube.Client
	apis   kube.APIs
}

// chartChecker checks the releases of one update.
type chartChecker struct {
	renderer *renderer
	releases []release
	survey   *hook.Survey
	// newAPIs lists what the update adds to the cluster. It renders every chart again, so it is called only at need.
	newAPIs func() []string
}

// checkCharts adds what it finds to the notes.
func checkCharts(ctx context.Context, options Options, noted *notes, seen *outline) {
	changes := noted.releases.Changes()
	if len(changes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, chartsTimeout, fmt.Errorf("it took over %s", chartsTimeout))
	defer cancel()
	renderer, err := startRenderer(ctx, options.Stack.TempDir(), options.Say)
	if err != nil {
		for _, change := range changes {
			noted.checks.Record(change.URN, err)
		}
		return
	}
	defer renderer.close()

	checker := &chartChecker{renderer: renderer, survey: &noted.checks, releases: make([]release, len(changes))}
	checker.newAPIs = sync.OnceValue(func() []string { return slices.Concat(seen.newAPIs, checker.chartAPIs(ctx)) })
	var running sync.WaitGroup
	for i, change := range changes {
		running.Go(func() { checker.releases[i] = checker.inCluster(ctx, change) })
	}
	running.Wait()
	for _, release := range checker.releases {
		running.Go(func() { checker.check(ctx, release) })
	}
	running.Wait()
}

// inCluster asks a release's cluster what it serves. Without an answer, the chart gets the stack's version.
func (c *chartChecker) inCluster(ctx context.Context, change chart.Change) release {
	client, err := hook.Connect(ctx, change.Kubeconfig)
	var apis kube.APIs
	if err == nil {
		apis, err = client.APIs()
	}
	if err == nil {
		return release{Change: change, client: client, apis: apis}
	}
	c.survey.Record(change.URN, err)
	if change.Minor != "" {
		// The patch is not known, and a late one suits every chart that takes the minor.
		apis.Version = "v" + change.Minor + ".99"
	}
	return release{Change: change, apis: apis}
}

func (r release) renderOptions() renderOptions {
	return renderOptions{
		Path:        filepath.Dir(r.Chart),
		Chart:       filepath.Base(r.Chart),
		Release:     r.Name,
		Namespace:   cmp.Or(r.Namespace, "default"),
		Values:      plainValues(r.Values, ""),
		KubeVersion: r.apis.Version,
		APIVersions: r.apis.Served,
		SkipCRDs:    true,
	}
}

// chartAPIs lists what the CRDs of all the charts serve.
func (c *chartChecker) chartAPIs(ctx context.Context) []string {
	var apis []string
	for _, release := range c.releases {
		options := release.renderOptions()
		options.SkipCRDs = false
		// The release's own check reports a failure.
		objects, _ := c.renderer.render(ctx, options)
		for _, object := range objects {
			if object.GetKind() == kindCRD {
				apis = append(apis, apisOf(object.Object)...)
			}
		}
	}
	return apis
}

func (c *chartChecker) check(ctx context.Context, release release) {
	if release.apis.Version == "" {
		// inCluster has recorded why nothing is known.
		return
	}
	objects, err := c.render(ctx, release)
	if err != nil {
		c.survey.Record(release.URN, err)
		return
	}
	if release.client == nil {
		return
	}
	if release.Namespace == "" || release.Values.ContainsUnknowns() {
		c.survey.Record(release.URN, errValuesUnknown)
		return
	}
	served, unserved := release.splitByServed(objects)
	c.survey.Record(release.URN, c.checkServed(release, unserved))
	c.survey.Record(release.URN, release.checkOwners(ctx, served))
	c.survey.Record(release.URN, release.checkValid(ctx, served))
}

var errValuesUnknown = errors.New("some of its values come from resources that are still to be made")

// render returns a [hook.Refusal] only if Helm would refuse the release in the update too.
func (c *chartChecker) render(ctx context.Context, release release) ([]*unstructured.Unstructured, error) {
	options := release.renderOptions()
	objects, err := c.renderer.render(ctx, options)
	if _, isRejected := errors.AsType[rejection](err); isRejected {
		// A template may insist on a CRD that the update brings first.
		options.APIVersions = slices.Concat(options.APIVersions, c.newAPIs())
		objects, err = c.renderer.render(ctx, options)
	}
	if err == nil {
		return objects, nil
	}
	reason := withoutSecrets(err.Error(), release.Values)
	if _, isRejected := errors.AsType[rejection](err); !isRejected || release.mayPassLater(err.Error()) {
		return nil, errors.New("its chart could not be rendered: " + reason)
	}
	if release.Values.ContainsUnknowns() && !c.failsWhateverIsUnknown(ctx, release, options, err) {
		return nil, errValuesUnknown
	}
	return nil, hook.Refusef("the chart of release %s refuses to be installed like this; correct its values "+
		"or its version: %s", release.Name, reason)
}

// failsWhateverIsUnknown tells whether each line of a failure stays when the unknown values are filled in.
func (c *chartChecker) failsWhateverIsUnknown(
	ctx context.Context, release release, options renderOptions, failure error,
) bool {
	options.Values = plainValues(release.Values, "unknown")
	_, err := c.renderer.render(ctx, options)
	if err == nil {
		return false
	}
	for line := range strings.Lines(failure.Error()) {
		if !strings.Contains(err.Error(), strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}

// mayPassLater tells whether a failure may come from what only the update has: a newer cluster, or a look into it.
func (r release) mayPassLater(failure string) bool {
	isOtherMinor := r.Minor != "" && !strings.HasPrefix(r.apis.Version, "v"+r.Minor+".")
	if strings.Contains(failure, "chart requires kubeVersion") {
		return isOtherMinor
	}
	return failedTemplateLooksUp(r.Chart, failure)
}

// checkServed refuses objects of kinds that the cluster will not know.
func (c *chartChecker) checkServed(release release, unserved []*unstructured.Unstructured) error {
	var kinds []string
	for _, object := range unserved {
		if !slices.Contains(c.newAPIs(), object.GetAPIVersion()) {
			kinds = append(kinds, object.GetKind()+" of "+object.GetAPIVersion())
		}
	}
	switch {
	case len(kinds) == 0:
		return nil
	case len(c.releases) > 1:
		// An operator may make its CRDs as it starts.
		return fmt.Errorf("it fails unless another release brings the CRD for %s", listSome(kinds))
	}
	return hook.Refusef("release %s needs %s, which the cluster does not serve; "+
		"install that CRD first, or turn the chart's value off", release.Name, listSome(kinds))
}
