package test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlainUpBringsNewScriptsToDeployedHosts(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{nodes: []string{"c1", "w1"}}
	p.apply(stack)

	// An earlier release left its own script on the host, and no upkeep input in the state.
	const renew = "/usr/local/sbin/slipway-renew"
	p.PutFile("c1", renew, "an earlier release's")
	state := regexp.MustCompile(`,\s*"upkeep": "\w+"`).ReplaceAllString(p.Pulumi("stack", "export"), "")
	p.Pulumi("stack", "import", "--file", p.WriteFile("state.json", state))

	log := p.apply(stack)
	assert.Contains(t, p.Files("c1")[renew], "kubeadm certs renew")
	assert.ElementsMatch(t, []string{"c1 upkeep", "w1 upkeep"}, only(log, "upkeep"))
	assert.Equal(t, log, only(log, "keys|upkeep|prepare|download"), "nothing is drained or restarted")
}
