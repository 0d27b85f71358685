package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/test/standin/hosts"
	"github.com/slipway-platform/slipway/test/standin/upcloud"
)

// The official plugin goes through the same series, so the stand-in cannot drift from it unnoticed.
func TestThePlanAgreesWithTheStandIn(t *testing.T) {
	t.Parallel()
	runSeries(t, "The stand-in of UpCloud's plugin", startStandIn, allSeries())
}

type standInCloud struct{ *upcloud.Cloud }

func startStandIn(t *testing.T) (testCloud, *hosts.World, []string) {
	cloud, env := upcloud.Start(t)
	return standInCloud{cloud}, hostServers(t, cloud, 0).World, env
}

func (c standInCloud) calls(*testing.T, []apitype.ResourceV3) []string { return c.Events() }
func (c standInCloud) count(kind string) int                           { return len(c.Objects(kind)) }

func (c standInCloud) loseServers(lose bool) {
	c.LoseCreated("")
	if lose {
		c.LoseCreated("Server")
	}
}

func (c standInCloud) server(hostname string) upcloud.Object {
	return c.Objects("Server")["machines-"+strings.TrimPrefix(hostname, hostPrefix)]
}

func (c standInCloud) ruleCount(hostname string) int {
	for _, rules := range c.Objects("ServerFirewallRules") {
		if rules.Props["serverId"] == c.server(hostname).ID {
			return len(rules.Props["firewallRules"].([]any))
		}
	}
	return 0
}

func (c standInCloud) attachVolume(hostname string) {
	c.AttachVolume(c.server(hostname).ID, podVolume)
}

func (c standInCloud) hasVolume(hostname string) bool {
	devices, _ := c.server(hostname).Props["storageDevices"].([]any)
	isVolume := func(device any) bool { return strings.Contains(fmt.Sprint(device), podVolume) }
	return slices.ContainsFunc(devices, isVolume)
}
