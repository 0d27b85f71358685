package gitops_test

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

const sshURL, httpsURL = "git@github.com:team/fleet.git", "https://example.com/fleet"

func program(args gitops.Args, names ...string) plantest.Program {
	return func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		for _, name := range names {
			if _, err := gitops.New(ctx, name, &args, inside); err != nil {
				return err
			}
		}
		return nil
	}
}

func run(t *testing.T, settings config.GitOps) plantest.Result {
	t.Helper()
	r := plantest.Run(t, program(gitops.Args{Settings: settings}, "git"))
	r.AssertWellFormed()
	return r
}

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestWhatFluxFollows(t *testing.T) {
	r := run(t, config.GitOps{URL: sshURL})
	assert.Equal(t, "ssh://git@github.com/team/fleet.git", r.Spec("GitRepository", "git-repository", "url"))
	assert.Equal(t, map[string]any{"branch": "main"}, r.Spec("GitRepository", "git-repository", "ref"))
	assert.Equal(t, true, r.Spec("Kustomization", "git-kustomization", "prune"))
	assert.Equal(t, "Orphan", r.Spec("Kustomization", "git-kustomization", "deletionPolicy"))
	assert.Contains(t, r.Get("Kustomization", "git-kustomization").DependsOn, r.Get("Release", "git-flux").URN)

	r = run(t, config.GitOps{
		URL:      httpsURL,
		Semver:   "1.x",
		Path:     "clusters/prod",
		Interval: 5 * time.Minute,
		Prune:    new(false),
	})
	assert.Equal(t, map[string]any{"semver": "1.x"}, r.Spec("GitRepository", "git-repository", "ref"))
	assert.Nil(t, r.Spec("GitRepository", "git-repository", "secretRef"))
	spec := r.Get("Kustomization", "git-kustomization").Inputs["spec"]
	assert.Subset(t, spec, map[string]any{"path": "./clusters/prod", "interval": "5m0s", "prune": false})
}

func TestCredentials(t *testing.T) {
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32)), "")
	require.NoError(t, err)
	key := string(pem.EncodeToMemory(block))
	fromWindows := "\ufeff" + strings.ReplaceAll(key, "\n", "\r\n")
	for name, test := range map[string]struct {
		settings           config.GitOps
		generated, secrets int
	}{
		"generated key": {settings: config.GitOps{URL: sshURL}, generated: 1, secrets: 1},
		"given key":     {settings: config.GitOps{URL: sshURL, DeployKey: config.Secret(key)}, secrets: 1},
		"key in a file": {settings: config.GitOps{URL: sshURL, DeployKeyFile: file(t, fromWindows)}, secrets: 1},
		"token":         {settings: config.GitOps{URL: httpsURL, Token: "planted"}, secrets: 1},
		"SOPS and extra": {
			settings: config.GitOps{
				URL:     httpsURL,
				SOPS:    config.SOPS{AgeKey: "AGE-SECRET-KEY-planted"},
				Secrets: map[string]config.ExtraSecret{"a": {Files: map[string]string{"k": file(t, "planted\xff")}}},
			},
			secrets: 2,
		},
	} {
		r := run(t, test.settings)
		assert.Len(t, r.OfKind("SSH"), test.generated, name)
		require.Len(t, r.OfKind("Secret"), test.secrets, name)
		for _, secret := range r.OfKind("Secret") {
			assert.Equal(t, plan.Secret, secret.Inputs["data"], name)
			assert.Contains(t, r.Get("GitRepository", "git-repository").DependsOn, secret.URN, name)
		}
		assert.NotContains(t, r.JSON(), "planted", name)
	}
}

func TestVariables(t *testing.T) {
	r := plantest.Run(t, program(gitops.Args{
		Settings: config.GitOps{URL: httpsURL, Variables: map[string]string{"TIER": "prod: $x"}},
		Cluster:  cluster.Info{Facts: map[string]string{"SLIPWAY_PROVIDER": "kind"}},
		Facts:    []pulumi.StringMap{nil, {"SLIPWAY_DOMAIN": pulumi.String("a.io")}},
	}, "one", "two"))
	want := map[string]any{"TIER": "prod: $x", "SLIPWAY_PROVIDER": "kind", "SLIPWAY_DOMAIN": "a.io"}
	assert.Equal(t, want, r.Get("ConfigMap", "two-variables").Inputs["data"])
}

func TestAPlanNeedsNoKeyFile(t *testing.T) {
	r := run(t, config.GitOps{URL: sshURL, DeployKeyFile: "absent"})
	assert.Contains(t, r.Warnings[0], `gitops.deployKeyFile: "absent" does not exist here`)
}

func TestBadArgs(t *testing.T) {
	reachable := cluster.Info{Kubeconfig: pulumi.String("{}")}
	for message, args := range map[string]gitops.Args{
		"give the file without .pub": {
			Settings: config.GitOps{URL: sshURL, DeployKeyFile: file(t, "ssh-ed25519 planted")},
		},
		"is not an age private key": {
			Settings: config.GitOps{URL: sshURL, SOPS: config.SOPS{AgeKeyFile: file(t, "age1planted")}},
		},
		"set Args.Cluster.Kubeconfig": {
			Settings: config.GitOps{URL: sshURL, Wait: true},
		},
		"is not a flux-system folder": {
			Settings: config.GitOps{KustomizationPath: "../../examples/hello"},
			Cluster:  reachable,
		},
		"gitops.url: does not apply with kustomizationPath": {
			Settings: config.GitOps{KustomizationPath: "flux-system"},
			URL:      pulumi.String(httpsURL),
		},
	} {
		_, err := plantest.Try(program(args, "git"))
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "planted")
	}
}

func TestAURLForSettingsThatAreOffIsWarnedOf(t *testing.T) {
	args := gitops.Args{Settings: config.GitOps{Enabled: new(false)}, URL: pulumi.String(httpsURL)}
	r := plantest.Run(t, program(args, "git"))
	assert.Empty(t, r.OfKind("Release"))
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "set Settings.Enabled to nil")
}

func TestKeysThatTheOtherSideCannotUseAreWarnedOf(t *testing.T) {
	keyFile := func(key crypto.PrivateKey) string {
		block, err := ssh.MarshalPrivateKey(key, "")
		require.NoError(t, err)
		return file(t, string(pem.EncodeToMemory(block)))
	}
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	azure := func(deployKeyFile string) config.GitOps {
		return config.GitOps{
			URL:           "git@ssh.dev.azure.com:v3/team/project/fleet",
			KnownHosts:    strings.ReplaceAll(config.GitOps{}.HostKeys(), "github.com", "ssh.dev.azure.com"),
			DeployKeyFile: deployKeyFile,
		}
	}
	postQuantum := config.GitOps{URL: httpsURL, SOPS: config.SOPS{AgeKeyFile: file(t, "AGE-SECRET-KEY-PQ-1")}}
	newerFlux := postQuantum
	newerFlux.Chart.Version = "2.19.0"
	for name, test := range map[string]struct {
		settings config.GitOps
		want     string
	}{
		"Azure with a generated key": {azure(""), "takes only RSA"},
		"Azure with Ed25519":         {azure(keyFile(ed25519.NewKeyFromSeed(make([]byte, 32)))), "takes only RSA"},
		"Azure with RSA":             {azure(keyFile(rsaKey)), ""},
		"GitHub":                     {config.GitOps{URL: sshURL}, ""},
		"post-quantum":               {postQuantum, "only from version 2.9"},
		"post-quantum, newer chart":  {newerFlux, ""},
	} {
		assertWarning(t, run(t, test.settings), test.want, name)
	}
}
