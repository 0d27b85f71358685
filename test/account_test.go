package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

func TestNothingIsBoughtOnAFaultyAccount(t *testing.T) {
	t.Parallel()
	stack := cloudStack{upcloud: "template: Ubuntu", apps: "plan: PREMIUM-4xCPU-8G"}
	p := newMachinesProject(t, stack.String())
	p.Account.Edit(func(s *account.Settings) {
		s.Permissions = nil
		s.Prices = account.RecordedPrices()
	})

	out, err := p.Stdout("preview", "--format", "json")
	require.ErrorContains(t, err, "`up` would refuse this")
	previewed := decodeReport(t, out)
	assert.True(t, previewed.Cost.AccountPrices)
	_, unpriced, found := strings.Cut(out, `"unpriced"`)
	require.True(t, found)
	assert.NotContains(t, unpriced, "1xCPU-1GB", "the bastion has a price")
	plain, err := p.Exec(p.Binary, "plain-up", p.Stack)
	assert.Error(t, err)
	up := p.Fail("up", "--yes")
	for command, said := range map[string]string{
		"preview":   messages(previewed, risk.Refusal),
		"up":        string(up),
		"pulumi up": string(plain),
	} {
		for _, failure := range []string{
			`upcloud.clusterCredentials: "cluster" has no right to all servers`,
			`upcloud.pools.apps.plan: UpCloud has no server plan "PREMIUM-4xCPU-8G"; ` +
				`use another, such as: PREMIUM-4xCPU-8GB`,
			`upcloud.template: UpCloud has no template "Ubuntu"; use one of: ` + account.Ubuntu,
		} {
			assert.Contains(t, said, failure, command)
		}
	}

	// The stack file's token wins over the environment's, as it does for the plugin.
	p.Configure(cloudStack{rest: "upcloud:token: " + harness.Secret("planted-revoked-token")}.String())
	assert.Contains(t, p.Fail("up", "--yes"), "upcloud:token: the login failed")
	assert.Empty(t, p.Events())
	assert.NotContains(t, p.Transcript.String(), "planted-")
}

func TestPlainPulumiBuysNoDuplicate(t *testing.T) {
	t.Parallel()
	p := newMachinesProject(t, "")
	p.apply(cloudStack{})
	p.Pulumi("state", "delete", "--yes", "--target-dependents", p.urn("Server", "machines-apps-2"))
	out, err := p.Exec(p.Binary, "plain-up", p.Stack)
	assert.Error(t, err)
	assert.Contains(t, out, `not in its state: server "slipway-prod-apps-2"`)
	assert.Empty(t, p.Events())
}

func TestCredentialsThatAreInputsAreCheckedToo(t *testing.T) {
	t.Parallel()
	files := overlay{}
	files.insert(t, "main.go", "\t\t\tNetworkOnly:", `ClusterCredentials: &machines.Credentials{
		Username: pulumi.Sprintf("cluster"),
		Password: pulumi.Sprintf("planted-wrong"),
	},
`)
	// Credentials cannot be given in both ways.
	files.insert(t, "main.go", "\tif cfg.UpCloud != nil {", "cfg.UpCloud.ClusterCredentials = nil\n")
	p := newCloudProject(t, cloudStack{cluster: "kubeadm: {timeout: 20s}"}.String())
	p.Binary = files.build(t)
	// If the check fails to stop the run, SSH goes to an empty simulated network and not to the real one.
	p.Env = append(p.Env, hosts.New(t).Proxy(t)...)

	// Such credentials are checked by the update's first step. The preview would stop at the charts, which it lacks.
	assert.Contains(t, p.Fail("up", "--yes", "--skip-preview"), `upcloud.clusterCredentials: "cluster" cannot log in`)
	assert.Empty(t, p.Events())
	assert.NotContains(t, p.Transcript.String(), "planted-")
}
