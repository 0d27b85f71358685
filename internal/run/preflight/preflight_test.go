package preflight

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/project"
)

func TestThePlanTellsWhatAProgramWithoutSettingsNeeds(t *testing.T) {
	const droplet = "digitalocean:index/droplet:Droplet"
	cases := map[string]struct{ stack, resourceType, missing string }{
		"another cloud":         {stack: "prod", resourceType: droplet},
		"another cloud, on dev": {stack: "dev", resourceType: droplet, missing: "public passphrase"},
		"kind":                  {stack: "dev", resourceType: protocol.KindCluster, missing: "needs a running container"},
		"a sandbox":             {stack: "dev", resourceType: protocol.SandboxCluster, missing: "needs the ps command"},
		"UpCloud":               {stack: "prod", resourceType: "upcloud:index/server:Server", missing: "UPCLOUD_TOKEN"},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			stack := stackOnABareMachine(t, test.stack)
			program := func(ctx *pulumi.Context) error {
				inputs := pulumi.Map{"engine": pulumi.String("auto")}
				return ctx.RegisterResource(test.resourceType, "one", inputs, &pulumi.CustomResourceState{})
			}
			warn := func(message string) { t.Error(message) }

			result, err := Run(t.Context(), Options{Stack: stack, Program: program, Deploying: true, Warn: warn})
			if test.missing != "" {
				assert.ErrorContains(t, err, test.missing)
				return
			}
			require.NoError(t, err)
			assert.True(t, result.MayHave(test.resourceType))
			assert.False(t, result.MayHave(protocol.BootstrapType))
		})
	}
}

// stackOnABareMachine returns a stack with an empty file. There is a backend for it, but no program and no login.
func stackOnABareMachine(t *testing.T, name string) *project.Stack {
	t.Helper()
	dir := t.TempDir()
	for variable, value := range map[string]string{
		"PATH":                       dir,
		"PULUMI_HOME":                dir,
		"PULUMI_BACKEND_URL":         "file://" + dir,
		"PULUMI_CONFIG_PASSPHRASE":   "not the public one",
		"UPCLOUD_TOKEN":              "",
		"UPCLOUD_USERNAME":           "",
		"UPCLOUD_DEBUG_API_BASE_URL": "http://127.0.0.1:1", // It keeps the system's keyring out of the test.
	} {
		t.Setenv(variable, value)
	}
	file := filepath.Join(dir, "Pulumi."+name+".yaml")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	return &project.Stack{Project: project.Project{Dir: dir, Name: "shop"}, Name: name, File: file}
}
