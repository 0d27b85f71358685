//go:build upcloud

package test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/standin/hosts"
	"github.com/slipway-platform/slipway/test/upcloud/fake"
	"github.com/slipway-platform/slipway/test/upcloud/official"
)

func TestOfficialPluginDoesWhatThePlanSays(t *testing.T) {
	t.Parallel()
	plugin, err := official.Find()
	require.NoError(t, err)
	runSeries(t, plugin.String(), startOfficial, allSeries())
}

type officialCloud struct{ *fake.API }

func startOfficial(t *testing.T) (testCloud, *hosts.World, []string) {
	world := hosts.New(t)
	api, env := official.Start(t, fake.Options{
		DNSName: func(balancer, access string) string {
			name := balancer + "-" + access + ".upcloudlb.example"
			world.AddBalancer(name)
			return name
		},
		OnServer: func(verb fake.Verb, s fake.Server) {
			switch verb {
			case fake.Create:
				world.Add(s.Hostname, s.SSHKeys, strings.Fields(s.PrivateAddress+" "+s.PublicAddress)...)
			case fake.Start:
				world.Boot(s.Hostname)
			default:
				world.Stop(s.Hostname, verb == fake.Delete)
			}
		},
	})
	return officialCloud{api}, world, env
}

func (c officialCloud) calls(t *testing.T, resources []apitype.ResourceV3) []string {
	names := map[string]string{}
	for _, r := range resources {
		names[r.Type.Name().String()+" "+string(r.ID)] = kindAndName(r.URN)
	}
	var calls []string
	for _, change := range c.Changes() {
		subject := change.Kind + " " + change.ID
		name, known := names[subject]
		switch {
		case known:
			calls = append(calls, string(change.Verb)+" "+name)
		case change.Kind != "Storage": // a root disk is a part of its server
			calls = append(calls, string(change.Verb)+" "+subject)
		}
	}
	for _, r := range c.Requests() {
		assert.False(t, r.Method == http.MethodPatch && r.Body == "{}", "%s is empty", r)
	}
	return calls
}

func (c officialCloud) count(kind string) int {
	return len(slices.DeleteFunc(c.Inventory(), func(entry string) bool {
		return entry == "Storage "+podVolume || (kind != "" && !strings.HasPrefix(entry, kind+" "))
	}))
}

func (c officialCloud) ruleCount(hostname string) int {
	s, _ := c.Server(hostname)
	return len(s.Rules)
}

func (c officialCloud) attachVolume(hostname string) { c.AttachVolume(hostname, podVolume) }

func (c officialCloud) hasVolume(hostname string) bool {
	s, _ := c.Server(hostname)
	return slices.Contains(s.Disks, podVolume)
}

// loseServers fails the polls for the servers that are ordered from now on.
func (c officialCloud) loseServers(lose bool) {
	older := map[string]bool{}
	for _, s := range c.Servers() {
		older["/server/"+s.UUID] = true
	}
	poll := regexp.MustCompile(`^GET /server/[^/]+$`)
	ordered := false
	c.FailWhen(func(r fake.Request) bool {
		if r.String() == "POST /server" {
			ordered = true
		}
		return lose && ordered && poll.MatchString(r.String()) && !older[r.Path]
	})
}
