package test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
	"github.com/slipway-platform/slipway/test/standin/upcloud"
)

// testCloud is UpCloud as a test sees it: the stand-in, or the official plugin on the fake of the API.
type testCloud interface {
	// calls returns and forgets what was changed, in order, as "stop Server machines-apps-1" and the like. The
	// resources tell what the cloud's IDs stand for.
	calls(t *testing.T, resources []apitype.ResourceV3) []string
	// count returns the number of objects of a kind, or of all kinds if it is empty. Pods' volumes do not count.
	count(kind string) int
	ruleCount(hostname string) int
	hasVolume(hostname string) bool
	attachVolume(hostname string)
	// loseServers makes the create of a server fail after the cloud has made it.
	loseServers(lose bool)

	Serve(kubeconfig string)
	DeleteServer(hostname string)
	StopServer(hostname string)
	MoveServer(hostname string)
	LabelServer(hostname, key, value string)
	KeepRules(hostname string, count int)
}

// cloudStarter starts a cloud with a simulated host behind each server.
type cloudStarter func(t *testing.T) (cloud testCloud, world *hosts.World, env []string)

// series is a stack, and what happens to it in turn.
type series struct {
	// prepare returns the first config.
	prepare func(t *testing.T, d *deployment) string
	edits   []edit
}

// edit is one step of a series. Actions read as "restart Server machines-apps-1".
type edit struct {
	// patch is laid over the config so far. What the plugin then does must be exactly what `plan` said.
	patch string
	// want lists some of those actions. If it is empty, the plugin must do nothing.
	want []string
	// refusal, if set, is a part of the message with which both `plan` and `up` must refuse the patch.
	refusal string

	// accident names a step that has no patch. Instead, before changes the cloud in a way that `plan` cannot see, and
	// want lists all the actions.
	accident string
	before   func(t *testing.T, d *deployment)
	// command is `up` by default.
	command string

	// outputs are what the state must hold afterwards, by kind, name and path.
	outputs map[string]any
	after   func(t *testing.T, d *deployment)
}

// deployment is the stack of a series that is being run.
type deployment struct {
	*harness.Project
	cloud  testCloud
	world  *hosts.World
	config string
	state  []apitype.ResourceV3
	// calls are the changes that the last command made in the cloud.
	calls []string
}

// runSeries runs them all side by side, since the official plugin mostly sleeps.
func runSeries(t *testing.T, plugin string, start cloudStarter, all map[string]series) {
	var edits, accidents atomic.Int32
	t.Cleanup(func() {
		harness.Say(fmt.Sprintf("%s: %d edits went as planned, and %d accidents as expected.",
			plugin, edits.Load(), accidents.Load()))
	})
	for name, s := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud, world, env := start(t)
			d := &deployment{Project: harness.NewProject(t, "prod", ""), cloud: cloud, world: world}
			d.Env = slices.Concat(d.Env, env)
			d.config = s.prepare(t, d)
			d.create(t)
			for _, e := range s.edits {
				counter := &edits
				if e.accident != "" {
					counter = &accidents
				}
				passed := t.Run(e.name(), func(t *testing.T) { d.runEdit(t, e) })
				if passed {
					counter.Add(1)
				}
			}
			assert.Empty(t, d.run(t, "up --refresh"), "the last edit has settled")
			d.run(t, "destroy")
			assert.Zero(t, cloud.count(""), "what is left")
		})
	}
}

func (e edit) name() string {
	name := strings.ReplaceAll(e.accident+e.patch, "/", "_")
	return name[:min(len(name), 80)]
}

func (d *deployment) create(t *testing.T) {
	d.Configure(d.config)
	planned, _ := d.plan(t)
	assert.Equal(t, planned, d.run(t, "up"))
}

func (d *deployment) runEdit(t *testing.T, e edit) {
	if e.before != nil {
		e.before(t, d)
	}
	switch {
	case e.accident != "":
		assert.ElementsMatch(t, e.want, d.run(t, e.command))
	case e.refusal != "":
		d.refuse(t, e)
	default:
		d.apply(t, e)
	}
	for place, want := range e.outputs {
		assert.Equal(t, want, d.output(place), place)
	}
	if e.after != nil {
		e.after(t, d)
	}
}

func (d *deployment) apply(t *testing.T, e edit) {
	base := stackFile(t, d.config)
	d.config = edited(t, d.config, e.patch)
	d.Configure(d.config)
	planned, refusals := d.plan(t, "--base-config-file", base)
	assert.Empty(t, refusals)
	done := d.run(t, e.command)
	assert.Equal(t, planned, done, "what plan said, and what the plugin did")
	assert.Subset(t, done, e.want)
	assert.Equal(t, len(e.want) == 0, len(done) == 0, "done: %v", done)
}

func (d *deployment) refuse(t *testing.T, e edit) {
	defer d.Configure(d.config)
	d.Configure(edited(t, d.config, e.patch))
	_, refusals := d.plan(t, "--base-config-file", stackFile(t, d.config))
	assert.Contains(t, refusals, e.refusal)
	assert.Contains(t, d.fail(t), e.refusal)
	assert.Empty(t, d.calls)
}

// plan returns the predicted actions at UpCloud, sorted.
func (d *deployment) plan(t *testing.T, args ...string) (actions []string, refusals string) {
	out, err := d.Stdout(append([]string{"plan", "--format", "json"}, args...)...)
	require.NoError(t, err)
	planned := decodeReport(t, out)
	for _, c := range planned.Changes {
		if urn := resource.URN(c.URN); urn.Type().Package() == "upcloud" {
			actions = append(actions, string(c.Action)+" "+kindAndName(urn))
		}
	}
	slices.Sort(actions)
	return actions, messages(planned, risk.Refusal)
}

func kindAndName(urn resource.URN) string { return urn.Type().Name().String() + " " + urn.Name() }

// run returns the actions of a command that must succeed, sorted.
func (d *deployment) run(t *testing.T, command string) []string {
	if command == "" {
		command = "up"
	}
	before := d.state
	out, err := d.try(t, command)
	require.NoError(t, err, "%s\n%s", d.calls, diagnostics(out))
	return actionsOf(d.calls, before)
}

// fail runs an `up` that must fail.
func (d *deployment) fail(t *testing.T) string {
	out, err := d.try(t, "up")
	assert.Error(t, err)
	return diagnostics(out)
}

func (d *deployment) try(t *testing.T, command string) (harness.Output, error) {
	before := d.state
	out, err := d.Try(append(strings.Fields(command), "--yes")...)
	d.state = d.State()
	d.calls = d.cloud.calls(t, slices.Concat(before, d.state))
	return out, err
}

// diagnostics returns the end of a command's output, without the engine's progress.
func diagnostics(out harness.Output) string {
	return string(out[max(0, strings.Index(string(out), "Diagnostics:")):])
}

// actionsOf sums up the calls for each resource.
func actionsOf(calls []string, before []apitype.ResourceV3) []string {
	verbs := map[string][]string{}
	for _, call := range calls {
		verb, subject, _ := strings.Cut(call, " ")
		verbs[subject] = append(verbs[subject], verb)
	}
	for rules, server := range serversOfRules(before) {
		if slices.Contains(verbs[server], "delete") { // a server's rules go with it
			verbs[rules] = append(verbs[rules], "delete")
		}
	}
	var actions []string
	for subject, list := range verbs {
		actions = append(actions, string(actionOf(list))+" "+subject)
	}
	slices.Sort(actions)
	return actions
}

func actionOf(verbs []string) change.Action {
	created, deleted := slices.Contains(verbs, "create"), slices.Contains(verbs, "delete")
	switch {
	case created && deleted:
		return change.Replace
	case created:
		return change.Create
	case deleted:
		return change.Delete
	case slices.Contains(verbs, "stop"), slices.Contains(verbs, "restart"):
		return change.Restart
	}
	return change.Update
}

// serversOfRules maps each set of firewall rules to its server, both by kind and name.
func serversOfRules(state []apitype.ResourceV3) map[string]string {
	servers := map[string]string{}
	for _, rules := range state {
		for _, server := range state {
			if server.Type.Name() == "Server" && rules.Inputs["serverId"] == string(server.ID) {
				servers[kindAndName(rules.URN)] = kindAndName(server.URN)
			}
		}
	}
	return servers
}

// output returns a leaf of the state, such as "Server machines-apps-1 plan". It is "" if that is unset.
func (d *deployment) output(place string) any {
	for _, r := range d.state {
		path, found := strings.CutPrefix(place, kindAndName(r.URN)+" ")
		if !found {
			continue
		}
		if value := upcloud.Flatten("", r.Outputs)[path]; value != nil {
			return value
		}
		return ""
	}
	return nil
}
