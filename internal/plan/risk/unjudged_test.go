package risk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func inComponent(component string, r plan.Resource) plan.Resource {
	r.URN = "slipway:index:" + component + "$" + r.URN
	return r
}

// explainedBy gives an update edits of keys, which alone would have the effect.
func explainedBy(set, effect *change.Set, edits ...edit.Edit) *change.Set {
	set.Keys = change.Keys{Edits: edits, Effect: effect}
	return set
}

func TestNotJudged(t *testing.T) {
	own := plantest.Resource("kubernetes:apps/v1:Deployment", "web", "")
	ours := inComponent("Ingress", own)
	addon := inComponent("Addons", own)
	droplet := inComponent("Cluster", plantest.Resource(plantest.ForeignServer, "x", ""))
	scaled := func(r plan.Resource) *change.Set { return withField(r, "spec.replicas", 2.0, 3.0) }
	drifted := live(scaled(ours))
	drifted.Drift = withField(ours, "spec.replicas", 3.0, 2.0).Changes
	driftedElsewhere := live(scaled(ours))
	driftedElsewhere.Drift = withField(ours, "spec.paused", nil, true).Changes
	putBack := live(update(change.Create, ours, ours))
	putBack.Changes[0].Object = "Deployment ingress/web"
	inDoubt := live(scaled(ours))
	inDoubt.Keys.Doubt = "There is no history."
	const (
		unexplained = "No edit of a slipway: key explains these changes: Deployment web."
		usersOwn    = "These come from your own code or manifests: Deployment web."
	)

	tests := map[string]struct {
		set  *change.Set
		want []string
	}{
		"what a key does":       {set: explainedBy(scaled(ours), scaled(ours))},
		"what the program does": {set: scaled(ours), want: []string{unexplained}},
		"another field of a resource that a key changes": {
			set:  explainedBy(withField(ours, "spec.paused", nil, true), scaled(ours)),
			want: []string{unexplained},
		},
		"a value that a failed update has left": {
			set:  explainedBy(live(withField(ours, "spec.replicas", 9.0, 3.0)), scaled(ours)),
			want: []string{unexplained},
		},
		"an address for which the plan has a symbol": {
			set: explainedBy(
				live(withField(ours, "spec.host", "192.0.2.1", "a")),
				withField(ours, "spec.host", "[address of Server a]", "a"),
			),
		},
		"a checksum of such an address": {
			set: explainedBy(live(withField(ours, "name", "0a", "0b")), withField(ours, "name", "1a", "1b")),
		},
		"a deletion where a key only edits": {
			set:  explainedBy(deletion(ours), scaled(ours)),
			want: []string{unexplained},
		},
		"the user's resource that follows a key": {set: explainedBy(scaled(own), scaled(own)), want: []string{usersOwn}},
		"an add-on's object that follows a key":  {set: explainedBy(scaled(addon), scaled(addon)), want: []string{usersOwn}},
		"an unknown type that follows a key": {
			set:  explainedBy(scaled(droplet), scaled(droplet)),
			want: []string{"Slipway does not know the types of these: Droplet x."},
		},
		"a label": {set: withField(own, "metadata.labels.team", "a", "b")},
		"a label that a controller reads": {
			set:  withField(own, `metadata.labels["istio.io/rev"]`, "a", "b"),
			want: []string{usersOwn},
		},
		"a loss that is a risk already": {set: deletion(plantest.Resource(plantest.SampleBucket, "b", ""))},
		"a wait":                        {set: scaled(plantest.Resource(protocol.RolloutType, "r", ""))},
		"undone drift":                  {set: drifted},
		"a change beside drift":         {set: driftedElsewhere, want: []string{unexplained}},
		"an object that is put back":    {set: putBack},
		"an unknown deployment":         {set: inDoubt, want: []string{"There is no history.", unexplained}},
		"a new stack":                   {set: change.New(&plan.Plan{Resources: []plan.Resource{own, ours}})},
		"a key that nobody can judge": {
			set:  explainedBy(scaled(ours), scaled(ours), edit.Edit{Key: "a", Verdict: edit.NotJudged, Unknown: "It is raw."}),
			want: []string{"It is raw."},
		},
	}
	for name, test := range tests {
		var found []string
		for _, unjudged := range risk.NotJudged(test.set) {
			found = append(found, unjudged.Message)
		}
		assert.Equal(t, test.want, found, name)
	}
}

func TestARiskIsSaidOnceUnderItsKeys(t *testing.T) {
	bucket := plantest.Resource(plantest.SampleBucket, "b", "")
	network := plantest.Resource(plantest.SampleNetwork, "n", "")
	const loss = "These are deleted, with the data in them: Bucket b."
	alsoInResources := edit.Edit{Key: "a", Risks: []edit.Risk{{Kind: risk.Data, Message: "It goes.", InResources: true}}}
	ownRisk := func(key string) edit.Edit {
		return edit.Edit{Key: key, Risks: []edit.Risk{{Kind: risk.Outage, Message: "It stops."}}}
	}

	tests := map[string]struct {
		set  *change.Set
		want []risk.Risk
	}{
		"by the resources, which have the names": {
			set:  explainedBy(deletion(bucket), deletion(bucket), alsoInResources, edit.Edit{Key: "harmless"}),
			want: []risk.Risk{{Kind: risk.Data, Message: loss, Keys: []string{"a"}}},
		},
		"under a key, even if none declares it": {
			set:  explainedBy(deletion(bucket), deletion(bucket), edit.Edit{Key: "a"}, edit.Edit{Key: "b"}),
			want: []risk.Risk{{Kind: risk.Data, Message: loss, Keys: []string{"a", "b"}}},
		},
		"for two keys": {
			set:  explainedBy(deletion(network), deletion(network), ownRisk("a"), ownRisk("b")),
			want: []risk.Risk{{Kind: risk.Outage, Message: "It stops.", Keys: []string{"a", "b"}}},
		},
		"and not for a loss that the program causes": {
			set: explainedBy(deletion(bucket), deletion(network), alsoInResources),
			want: []risk.Risk{
				{Kind: risk.Data, Message: loss},
				{Kind: risk.Data, Message: "It goes.", Keys: []string{"a"}},
			},
		},
	}
	for name, test := range tests {
		assert.Equal(t, test.want, risk.Find(test.set), name)
	}
}
